#include "match/line_scanner.hpp"

#include <algorithm>
#include <cstring>

#include "match/escapes.hpp"

namespace redcause {
namespace {

constexpr auto npos = std::string_view::npos;

/// Where the last line of `text` starts; unlike rfind, memrchr is vectorised.
std::size_t last_line_start(std::string_view text) {
  const auto* end = static_cast<const char*>(memrchr(text.data(), '\n', text.size()));
  return end == nullptr ? 0 : static_cast<std::size_t>(end - text.data()) + 1;
}

std::string_view view_of(std::span<char> text) {
  return {text.data(), text.size()};
}

}  // namespace

Line LookBack::previous() {
  m_text.remove_suffix(1);
  const auto raw = m_text.substr(last_line_start(m_text));
  m_text.remove_suffix(raw.size());
  return visible_line(m_last--, raw);
}

LineScanner::LineScanner(Matcher& matcher, Depth depth, Sink& sink, Recorder recorder)
    : m_matcher{matcher},
      m_prefilter{matcher.patterns().prefilter(depth)},
      m_sink{sink},
      m_recorder{std::move(recorder)} {}

void LineScanner::feed(std::string_view bytes) {
  m_assembler.feed(bytes, [this](std::string_view block) { scan_block(block); });
}

void LineScanner::finish() {
  m_assembler.finish([this](std::string_view block) { scan_block(block); });
}

LookBack LineScanner::look_back() const {
  auto text = m_behind;
  if (text.size() > reach) text.remove_prefix(text.find('\n', text.size() - reach - 1) + 1);
  return {text, m_lines};
}

void LineScanner::scan_block(std::string_view raw) {
  auto& workspace = m_matcher.workspace();
  if (workspace.size() < m_history.size() + raw.size()) workspace.resize(m_history.size() + raw.size());
  char* start = std::ranges::copy(m_history, workspace.data()).out;
  const std::span block{start, copy_without_escapes(raw, start)};
  m_behind = {workspace.data(), start};
  scan_lines(block);
  m_history = look_back().text();
  m_behind = m_history;
  if (m_recorder) m_recorder(view_of(block));
}

void LineScanner::scan_lines(std::span<char> block) {
  const auto text = view_of(block);
  Hits hits = m_matcher.scratch().find(m_prefilter, text);
  const bool unfiltered = !m_prefilter.unfiltered().empty();
  const char* const origin = m_behind.data();
  for (std::size_t start = 0; start < text.size();) {
    if (!unfiltered && m_open_secret == nullptr && !m_sink.wants_every_line()) {
      const auto next = hits.empty() ? text.size() : last_line_start(text.substr(0, hits.front().end - 1));
      m_lines += count_lines(text.substr(start, next - start));
      start = next;
      if (hits.empty()) break;
    }
    const auto end = text.find('\n', start);
    std::size_t inside = 0;
    while (inside < hits.size() && hits[inside].end <= end + 1) ++inside;
    m_behind = {origin, text.data() + start};
    scan_line(block.subspan(start, end - start), start, hits.first(inside));
    hits = hits.subspan(inside);
    ++m_lines;
    start = end + 1;
  }
  m_behind = {origin, text.data() + text.size()};
}

void LineScanner::scan_line(std::span<char> line, std::size_t offset, Hits hits) {
  while (!line.empty() && line.back() == '\r') line = line.first(line.size() - 1);
  const auto text = view_of(line);
  for (std::size_t start = 0;;) {
    const auto end = text.find('\r', start);
    if (end == npos) {
      scan_part(line.subspan(start), hits);
      return;
    }
    std::size_t inside = 0;
    while (inside < hits.size() && hits[inside].end <= offset + end) ++inside;
    // Progress that was overwritten matters only where a pattern may match it.
    if (inside > 0 || !m_prefilter.unfiltered().empty())
      scan_part(line.subspan(start, end - start), hits.first(inside));
    hits = hits.subspan(inside);
    start = end + 1;
  }
}

void LineScanner::scan_part(std::span<char> part, Hits hits) {
  m_suspects = m_prefilter.unfiltered();
  for (const auto& hit : hits) {
    const auto& owners = m_prefilter.owners(hit);
    m_suspects.insert(m_suspects.end(), owners.begin(), owners.end());
  }
  if (m_suspects.size() > 1) {
    std::ranges::sort(m_suspects);
    m_suspects.erase(std::unique(m_suspects.begin(), m_suspects.end()), m_suspects.end());
  }
  if (m_suspects.empty() && m_open_secret == nullptr && !m_sink.wants_every_line()) return;

  const auto line = clean_line(m_lines + 1, view_of(part));
  if (m_open_secret != nullptr && !redact(m_open_secret->each, part, line.text)) m_open_secret = nullptr;
  std::span<const PatternIndex> suspects = m_suspects;
  for (; !suspects.empty() && m_matcher.patterns()[suspects.front()].role == Role::secret;
       suspects = suspects.subspan(1)) {
    const auto& secret = m_matcher.compiled(suspects.front());
    if (!secret.matches(line)) continue;
    redact(secret.regex, part, secret.view(line));
    if (!secret.pattern.each.empty()) m_open_secret = &secret;
  }
  m_sink.on_line(line, suspects);
}

/// Overwrites each group in place, so that offsets hold and doing it again changes nothing.
bool LineScanner::redact(const Regex& regex, std::span<char> part, std::string_view text) {
  bool matched = false;
  for (std::size_t from = 0; from <= text.size();) {
    const auto groups = regex.groups(text, from);
    if (groups.empty()) break;
    matched = true;
    for (const auto group : std::span{groups}.subspan(1)) {
      if (!group.empty()) std::fill_n(part.begin() + (group.data() - part.data()), group.size(), '*');
    }
    from = std::max(from + 1, static_cast<std::size_t>(groups[0].data() - text.data()) + groups[0].size());
  }
  return matched;
}

}  // namespace redcause
