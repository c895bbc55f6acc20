#include "scan/extract/reading.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "scan/extract/identity.hpp"
#include "scan/extract/signature.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_text = 500;
constexpr std::size_t max_capture = 2000;
constexpr std::size_t max_lines_kept = 2000;
// Room for these is made at once, which spares most of the allocations.
constexpr std::size_t usual_captures = 3;
constexpr std::size_t usual_lines = 14;
constexpr int max_gathered_lines = 4;
constexpr int max_heading_lines = 10;
/// How much of an excerpt may come before the line that it is about.
constexpr LineNumber max_lead = 21;
/// How many lines of other streams may come between two of a report's, and how many lines an excerpt may then span.
constexpr LineNumber max_gap = 500, max_span = 200;

/// The first group that took part in the match, or else the whole text.
std::string_view first_group(const Regex& regex, std::string_view text) {
  const auto groups = regex.groups(text);
  for (std::size_t i = 1; i < groups.size(); ++i) {
    if (groups[i].data() != nullptr) return groups[i];
  }
  return text;
}

std::string made_printable(std::string text, std::size_t limit) {
  return is_plain(text, limit) ? std::move(text) : printable(text, limit);
}

/// A change can break a server that the job itself started.
bool names_loopback(std::string_view text) {
  thread_local const Regex loopback{R"((?i)\blocalhost\b|(?:^|[^\w.-])(?:127(?:\.\d+){3}|0\.0\.0\.0)\b|\[::1\])"};
  // A name server there is the host's own.
  thread_local const Regex resolver{R"(\blookup \S+ on \S+:53\b)"};
  return loopback.matches(text) && !resolver.matches(text);
}

}  // namespace

Reading::Reading(const CompiledPattern& compiled, const Line& line, LookBack behind, std::string running,
                 SharedStream stream)
    : m_compiled{&compiled},
      m_stream{std::move(stream)},
      m_line{line.number},
      m_below_found(compiled.below.size(), 0),
      m_first{line.number} {
  capture(compiled.regex, compiled.view(line), m_line, m_captures);
  if (!running.empty()) m_captures.push_back({"running", std::move(running), m_line});
  if (pattern().before > 0) look_above(behind);
  if (pattern().is_failure()) keep(line);
}

void Reading::look_above(LookBack behind) {
  const bool in_sections = !pattern().section.empty();
  const auto own_section = in_sections ? subject() : "";
  std::vector<Line> lines;
  lines.reserve(usual_lines);
  std::size_t found = 0;  // How many lines back `above` matched.
  LineNumber other_section = 0;
  while (!behind.done() && std::ssize(lines) < pattern().before && m_above == 0) {
    const auto line = m_stream ? m_stream->own_part(behind.previous()) : behind.previous();
    if (!line && (lines.empty() ? m_line : lines.back().number) - behind.last() > max_gap) break;
    if (!line) continue;
    const auto text = m_compiled->view(lines.emplace_back(*line));
    if (found == 0 && m_compiled->above.matches(text)) found = lines.size();
    if (in_sections) {
      if (!m_compiled->section.matches(text)) continue;
      if (first_group(m_compiled->section, text) != own_section) {
        found = 0;
        other_section = lines.back().number;
      }
    }
    if (found > 0) m_above = lines[found - 1].number;
  }
  if (m_above > 0) {
    m_other_section = other_section;
    capture(m_compiled->above, m_compiled->view(lines[found - 1]), m_above, m_captures);
  }
  // A search that reaches further looks for the test's file or suite, past the reports of other tests.
  const bool has_own_report = pattern().owns && pattern().kind == Kind::test;
  if (!pattern().is_failure() || (has_own_report && pattern().before > max_heading_lines)) return;
  if (m_above == 0 && !pattern().above.empty()) lines.resize(std::min<std::size_t>(lines.size(), 2));
  if (!lines.empty()) m_first = lines.back().number;
  for (const auto& line : lines | std::views::reverse) keep(line);
}

bool Reading::take(const Line& whole) {
  if (whole.number == m_line) return true;
  const auto own = m_stream ? m_stream->take(whole) : whole;
  if (!own) return whole.number - last() <= (m_stream->is_likely() ? max_gap : Excerpt::max_lines);
  const auto& line = *own;
  const auto text = m_compiled->view(line);
  m_body_lines = m_stream ? m_body_lines + 1 : line.number - m_line;
  if (m_body_lines > pattern().lines || m_compiled->until.matches(text)) return false;
  if (m_ends.size() >= max_lines_kept * (m_stream ? 4 : 1)) return true;
  keep(line);
  for (std::size_t i = 0; i < m_below_found.size(); ++i) {
    if (m_below_found[i] == 0 && m_compiled->below[i].matches(text)) {
      m_below_found[i] = capture(m_compiled->below[i], text, line.number, m_captures) ? 1 : 0;
    }
  }
  if (m_message_end == 0 && m_compiled->gather_until.matches(text)) m_message_end = line.number;
  if (m_message_end == 0 && m_compiled->gather.matches(text)) {
    m_gathered.append(" ").append(trim(first_group(m_compiled->gather, text)).substr(0, max_capture));
    if (++m_gathered_lines == max_gathered_lines) m_message_end = line.number;
  }
  if (m_compiled->each.matches(text)) {
    capture(m_compiled->each, text, line.number, m_items.emplace_back(line.number, Captures{}).second);
  }
  return true;
}

bool Reading::has_what_it_needs() const {
  if (m_stream && !m_stream->is_likely()) return false;
  return std::ranges::all_of(pattern().needs, [&](const auto& name) { return find(m_captures, name) != nullptr; }) &&
         (pattern().each.empty() || !pattern().is_failure() || !m_items.empty());
}

bool Reading::reads_on() const {
  return !pattern().below.empty() || !pattern().each.empty() || (m_stream && !m_stream->is_likely());
}

std::string_view Reading::value(std::string_view name) const {
  const auto* found = find(m_captures, name);
  return found == nullptr ? std::string_view{} : found->value;
}

std::size_t Reading::count() const {
  std::size_t number = 0;
  if (const auto* found = find(m_captures, "count")) {
    std::from_chars(std::to_address(found->value.begin()), std::to_address(found->value.end()), number);
  }
  return number;
}

std::vector<Failure> Reading::failures(Quoting quoting) const {
  std::vector<Failure> result;
  if (pattern().each.empty()) {
    const auto* point = find(m_captures, pattern().point);
    result.push_back(failure(m_captures, point != nullptr ? point->line : m_line, quoting));
  }
  for (auto [line, captures] : m_items) {
    captures.insert(captures.end(), m_captures.begin(), m_captures.end());
    result.push_back(failure(captures, line, quoting));
  }
  return result;
}

bool Reading::capture(const Regex& regex, std::string_view text, LineNumber line, Captures& to) {
  if (regex.names().empty()) return true;
  const auto groups = regex.groups(text);
  if (groups.empty()) return false;
  for (const auto& [numbered, index] : regex.names()) {
    // RE2 takes a name once, so alternatives share one as "message", "message2" and so on.
    std::string_view name = numbered;
    while (!name.empty() && is_digit(name.back())) name.remove_suffix(1);
    const auto value = trim(groups[static_cast<std::size_t>(index)]);
    if (value.empty() || find(to, name) != nullptr) continue;
    to.reserve(usual_captures);
    to.push_back({name, std::string{value.substr(0, max_capture)}, line});
  }
  return true;
}

const Reading::Capture* Reading::find(const Captures& captures, std::string_view name) {
  for (const auto& capture : captures) {
    if (capture.name.size() == name.size() &&
        std::ranges::equal(capture.name, name, [](char a, char b) { return a == b; }))
      return &capture;
  }
  return nullptr;
}

/// The text between two names is left out unless both sides of it have a value.
std::string Reading::filled(std::string_view form, const Captures& captures) {
  std::string result;
  for (bool first = true;; first = false) {
    const auto open = form.find('{');
    if (open == std::string_view::npos) return result.empty() && !first ? result : result.append(form);
    const auto close = form.find('}', open);
    if (const auto* found = find(captures, form.substr(open + 1, close - open - 1))) {
      result.append(first || !result.empty() ? form.substr(0, open) : "");
      result.append(found->name == "file" ? std::string_view{checkout_path(found->value)} : found->value);
    }
    form.remove_prefix(std::min(close, form.size() - 1) + 1);
  }
}

void Reading::keep(const Line& line) {
  // Of the parts of a line between carriage returns, the first to come is the one that a pattern may have matched.
  if (line.number < m_first + std::ssize(m_ends)) return;
  if (m_stream) {
    m_ends.resize(static_cast<std::size_t>(line.number - m_first), static_cast<std::uint32_t>(m_text.size()));
    m_own.push_back(line.number);
  }
  auto text = line.tagged;
  if (text.starts_with("##[error]")) text.remove_prefix(9);
  m_text.append(text.substr(0, max_text + 1));
  if (m_ends.size() == 1) m_ends.reserve(usual_lines);
  m_ends.push_back(static_cast<std::uint32_t>(m_text.size()));
}

LineNumber Reading::moved(LineNumber line, LineNumber count) const {
  if (!m_stream) return std::clamp(line + count, m_first, last());
  const auto index = std::ranges::lower_bound(m_own, line) - m_own.begin() + count;
  return m_own[static_cast<std::size_t>(std::clamp<LineNumber>(index, 0, std::ssize(m_own) - 1))];
}

std::string_view Reading::kept(LineNumber line) const {
  const auto index = static_cast<std::size_t>(line - m_first);
  const auto start = index == 0 ? 0 : m_ends.at(index - 1);
  return std::string_view{m_text}.substr(start, m_ends.at(index) - start);
}

std::string Reading::subject_of(const Captures& captures) const {
  if (!pattern().subject.empty()) return made_printable(filled(pattern().subject, captures), 1000);
  return made_printable(filled(find(captures, "subject") != nullptr ? "{subject}" : "{file}", captures), 1000);
}

Failure Reading::failure(const Captures& captures, LineNumber line, Quoting quoting) const {
  auto message =
      filled(pattern().message.empty() ? std::string_view{"{message}"} : pattern().message, captures) + m_gathered;
  if (const auto trimmed = trim(message); trimmed.size() < message.size()) message = std::string{trimmed};
  Failure result{.line = line,
                 .pattern = pattern().id,
                 .kind = pattern().kind,
                 .tier = pattern().tier,
                 .subject = subject_of(captures),
                 .message = made_printable(std::move(message), max_capture),
                 .file = made_printable(filled("{file}", captures), max_text),
                 .stream = m_stream ? m_stream->name() : "",
                 .transient = pattern().transient && !names_loopback(kept(line)),
                 .stops = pattern().stops};
  result.nameless = (result.kind == Kind::timeout && result.subject.empty()) ||
                    (find(captures, "bare") != nullptr && find(captures, "running") == nullptr);
  if (result.subject.empty() && result.message.empty()) {
    result.message = printable(trim(clean_line(line, kept(line)).text), max_text);
  }
  if (quoting == Quoting::full) {
    result.text = printable(trim(kept(line)), max_text);
    result.excerpt = excerpt(line);
    if (result.kind == Kind::test && pattern().each.empty()) {
      std::string rest;
      for (auto next = result.excerpt.last + 1; next <= report_end(); ++next) rest.append(kept(next)) += '\n';
      result.beyond_excerpt = rest.empty() ? 0 : details_in(rest);
      for (const auto rows : {message_rows(), rows_not_gathered()}) {
        if (rows != 0) result.beyond_excerpt = hash_of(rows, result.beyond_excerpt);
      }
    }
  }
  sign(result);
  return result;
}

Hash Reading::message_rows() const {
  if (pattern().below.empty()) return 0;
  const auto* message = find(m_captures, "message");
  std::vector<std::string_view> lines;
  for (auto line = message != nullptr ? std::max(message->line, m_line) : m_line; line <= last(); ++line) {
    if (!m_stream || std::ranges::binary_search(m_own, line)) lines.push_back(kept(line));
  }
  return rows_in(lines);
}

Hash Reading::rows_not_gathered() const {
  if (m_message_end == 0) return 0;
  std::vector<std::string_view> lines;
  for (auto line = m_message_end + 1; line <= last(); ++line) {
    if (m_compiled->gather.matches(kept(line))) lines.push_back(kept(line));
  }
  return loose_rows_in(lines);
}

Excerpt Reading::excerpt(LineNumber focus) const {
  const auto end = std::max(report_end(), focus);
  Excerpt result{
      .first = std::max(focus - max_span / 2, std::min(moved(focus, -max_lead), moved(end, 1 - Excerpt::max_lines)))};
  while (result.first < focus && kept(result.first).empty()) ++result.first;
  result.last = std::min({moved(result.first, Excerpt::max_lines - 1), result.first + max_span - 1, end});
  while (result.last > focus && kept(result.last).empty()) --result.last;
  result.text.reserve(
      static_cast<std::size_t>(kept(result.last).end() - kept(result.first).begin() + result.last - result.first));
  for (auto line = result.first; line <= result.last; ++line) {
    if (line > result.first) result.text += '\n';
    const auto text = kept(line);
    result.text += is_plain(text, max_text) ? text : printable(text, max_text);
  }
  return result;
}

}  // namespace redcause
