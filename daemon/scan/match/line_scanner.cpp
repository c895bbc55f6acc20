#include "scan/match/line_scanner.hpp"

#include <algorithm>

#include "base/secrets.hpp"
#include "scan/match/byte_search.hpp"
#include "scan/match/escapes.hpp"
#include "scan/match/json_events.hpp"
#include "scan/match/unreadable.hpp"

namespace redcause {
namespace {

std::string_view view_of(std::span<char> text) {
  return {text.data(), text.size()};
}

}  // namespace

Line LookBack::previous() {
  m_text.remove_suffix(1);
  const auto raw = m_text.substr(last_part_start(m_text));
  m_text.remove_suffix(raw.size());
  return visible_line(m_last--, raw);
}

std::string_view LookBack::nearest(LineNumber count) const {
  auto start = m_text.size();
  // Counting is far quicker than finding each line, so whole pieces go first.
  for (constexpr std::size_t piece = 512; count > 16 && start > piece; start -= piece) {
    const auto inside = count_lines(m_text.substr(start - 1 - piece, piece));
    if (inside >= count) break;
    count -= inside;
  }
  for (; count > 0 && start > 0; --count) start = last_part_start(m_text.substr(0, start - 1));
  return m_text.substr(start);
}

LineScanner::LineScanner(Matcher& matcher, Depth depth, Sink& sink, Recorder recorder, std::size_t own_reach)
    : m_matcher{matcher},
      m_prefilter{matcher.patterns().prefilter(depth)},
      m_secret_count{matcher.patterns().with_role(Role::secret).second},
      m_sink{sink},
      m_recorder{std::move(recorder)},
      m_reach{own_reach} {}

void LineScanner::feed(std::string_view bytes) {
  m_assembler.feed(bytes, [this](std::string_view lines) { gather(lines); });
  scan_gathered();
}

void LineScanner::finish() {
  m_assembler.finish([this](std::string_view lines) { gather(lines); });
  scan_gathered();
}

LookBack LineScanner::look_back() const {
  auto& workspace = m_matcher.workspace();
  workspace.resize(std::max(workspace.size(), history_room));
  const auto earlier = m_position >= history_room ? 0 : m_history.size();
  char* start = workspace.data() + history_room - earlier;
  if (earlier > 0 && !m_history_in_place) {
    m_history.copy_to(start);
    // Between blocks, other logs use the workspace too.
    m_history_in_place = m_gathered > 0;
  }
  std::string_view text{start, earlier + m_position};
  if (text.size() > m_reach) text.remove_prefix(text.find('\n', text.size() - m_reach - 1) + 1);
  return {text, m_lines};
}

void LineScanner::gather(std::string_view lines) {
  const auto rewritten = with_events_as_text(lines);
  if (rewritten) lines = *rewritten;
  const auto readable = without_stray_utf16(lines);
  if (readable) lines = *readable;
  auto& workspace = m_matcher.workspace();
  workspace.resize(std::max(workspace.size(), history_room + m_gathered + lines.size() + Prefilter::padding));
  char* block = workspace.data() + history_room;
  m_gathered = static_cast<std::size_t>(copy_without_escapes(lines, block + m_gathered) - block);
  if (m_gathered >= LineAssembler::max_block) scan_gathered();
}

void LineScanner::scan_gathered() {
  if (m_gathered == 0) return;
  const std::span block{m_matcher.workspace().data() + history_room, m_gathered};
  mask_own_secrets(block);
  scan_lines(block);
  m_history.append(view_of(block));
  m_gathered = m_position = 0;
  m_history_in_place = false;
  if (m_recorder) m_recorder(view_of(block));
}

void LineScanner::scan_lines(std::span<char> block) {
  const auto text = view_of(block);
  Hits hits = m_matcher.scratch().find(m_prefilter, text);
  const bool unfiltered = !m_prefilter.unfiltered().empty();
  for (std::size_t start = 0; start < text.size();) {
    const bool every_line = unfiltered || m_redactor.is_open() || m_sink.wants_every_line();
    if (!every_line && hits.empty()) {
      m_lines += count_lines(text.substr(start));
      break;
    }
    const auto found = find_line(text.substr(start), every_line ? 0 : hits.front().start - start);
    m_lines += found.lines_before;
    m_position = start + found.start;
    const auto first_break = start + found.first_break;
    auto end = first_break + (text[first_break] == '\r' ? 1 : 0);
    const bool one_part = text[end] == '\n';
    if (!one_part) end = text.find('\n', end);
    std::size_t inside = 0;
    while (inside < hits.size() && hits[inside].start <= end) ++inside;
    if (one_part) {
      scan_part(block.subspan(m_position, first_break - m_position), hits.first(inside));
    } else {
      scan_line(block.subspan(m_position, end - m_position), m_position, hits.first(inside));
    }
    hits = hits.subspan(inside);
    ++m_lines;
    start = end + 1;
  }
}

void LineScanner::scan_line(std::span<char> line, std::size_t offset, Hits hits) {
  while (!line.empty() && line.back() == '\r') line = line.first(line.size() - 1);
  const auto text = view_of(line);
  for (std::size_t start = 0; start <= text.size();) {
    // Progress that was overwritten matters only where a pattern may match it.
    if (m_prefilter.unfiltered().empty() && !m_redactor.is_open()) {
      const auto wanted = hits.empty() ? text.size() : hits.front().start - offset;
      start += last_part_start(text.substr(start, wanted - start), '\r');
    }
    const auto end = std::min(text.find('\r', start), text.size());
    std::size_t inside = 0;
    while (inside < hits.size() && (hits[inside].start <= offset + end || end == text.size())) ++inside;
    scan_part(line.subspan(start, end - start), hits.first(inside));
    hits = hits.subspan(inside);
    start = end + 1;
  }
}

void LineScanner::scan_part(std::span<char> part, Hits hits) {
  const auto raw = view_of(part);
  auto suspects = m_prefilter.find_suspects(hits, m_suspects);
  const bool may_hold_a_secret = m_redactor.is_open() || (!suspects.empty() && is_secret(suspects.front()));
  // Most lines with a secret's literal hold none, and are not worth cleaning.
  const auto harmless = [&](PatternIndex index) {
    return is_secret(index) && !m_matcher.compiled(index).regex.may_match_a_part_of(raw);
  };
  if (!m_redactor.is_open() && std::ranges::all_of(suspects, harmless) && !m_sink.wants_every_line()) return;

  const auto line = clean_line(m_lines + 1, raw);
  if (may_hold_a_secret) {
    m_places.clear();
    for (const auto& hit : hits) m_places.push_back(&m_matcher.workspace()[history_room + hit.start]);
    const auto places = m_prefilter.unfiltered().empty() ? Redactor::Places{m_places} : std::nullopt;
    const std::span secrets{suspects.begin(), std::ranges::lower_bound(suspects, m_secret_count)};
    // The asterisks may complete another pattern's literal, as they will when the stored log is scanned.
    if (m_redactor.redact(m_matcher, part, line, secrets, places))
      suspects = m_prefilter.find_suspects(m_matcher.line_scratch().find(m_prefilter, raw), m_suspects);
    while (!suspects.empty() && is_secret(suspects.front())) suspects = suspects.subspan(1);
  }
  m_sink.on_line(line, suspects);
}

}  // namespace redcause
