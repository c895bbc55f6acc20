#include "scan/extract/streams.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include "scan/match/byte_search.hpp"

namespace redcause {
namespace {

constexpr LineNumber max_lines_learned_from = 60;
constexpr std::size_t max_streams = 20'000;
constexpr std::size_t room_for_guesses = 200;

/// A key keeps its label's words as they are, so a text without them has another prefix. This is far quicker to tell.
bool has_words_of(std::string_view key, std::string_view text) {
  for (std::size_t start = 0, end = 0; start < key.size(); start = ++end) {
    while (end < key.size() && is_alnum(key[end])) ++end;
    if (end == start) continue;
    const auto found = find_text(text, key.substr(start, end - start));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + end - start);
  }
  return true;
}

}  // namespace

bool Stream::encloses(const Stream& other) const {
  return &other == this || (other.m_key.starts_with(m_key) && has(" |", other.m_key.substr(m_key.size(), 1)));
}

std::optional<Prefix> Stream::prefix_in(const Line& line) const {
  // Few lines of other streams start alike, and fewer keys start with a time.
  if (const auto text = trim(line.text);
      !text.starts_with(m_key.front()) && (text.empty() || !is_digit(text.front()))) {
    return std::nullopt;
  }
  if (!has_words_of(m_key, line.text)) return std::nullopt;
  for (const auto& prefix : prefixes_of(line)) {
    if (prefix.label == m_key || prefix_key(prefix.label) == m_key) return prefix;
  }
  return std::nullopt;
}

std::optional<Line> Stream::own_part(const Line& line) const {
  const auto prefix = prefix_in(line);
  return prefix ? std::optional{prefix->rest} : std::nullopt;
}

std::optional<Line> Stream::take(const Line& line) {
  const auto prefix = prefix_in(line);
  if (!prefix) return std::nullopt;
  if (line.number > m_counted_to) count(*prefix);
  m_counted_to = std::max(m_counted_to, line.number);
  return prefix->rest;
}

void Stream::learn(const Line& line, LookBack behind) {
  const auto from = std::max(m_counted_to, line.number - max_lines_learned_from);
  // Lines that are far apart are no sign of a stream.
  if (from > m_counted_to && !is_certain()) m_flush = m_blank_or_indented = 0;
  take(line);
  if (behind.last() <= from || !has_words_of(m_key, behind.nearest(behind.last() - from))) return;
  while (!behind.done() && behind.last() > from && !is_established()) {
    if (const auto raw = behind.nearest(1); !has_words_of(m_key, raw)) {
      behind = {behind.text().substr(0, behind.text().size() - raw.size()), behind.last() - 1};
    } else if (const auto prefix = prefix_in(behind.previous())) {
      count(*prefix);
    }
  }
}

Streams::Part Streams::split(const Line& line, bool means_something_whole,
                             const std::function<bool(const Line&)>& means_something,
                             const std::function<LookBack()>& behind) {
  Part best{line, nullptr};
  const auto prefixes = prefixes_of(line);
  for (const auto& prefix : prefixes | std::views::reverse) {
    const bool is_meaningful = means_something(prefix.rest);
    auto stream = is_meaningful || means_something_whole ? stream_of(prefix) : nullptr;
    if (!stream) continue;
    if (!stream->is_established()) stream->learn(line, behind());
    if (is_meaningful ? stream->is_certain() : stream->is_established()) return {prefix.rest, std::move(stream)};
    if (!means_something_whole) best = {prefix.rest, std::move(stream)};
  }
  return best;
}

void Streams::learn(LookBack text) {
  std::vector<Line> lines;
  while (!text.done()) lines.push_back(text.previous());
  std::ptrdiff_t prefixed = 0;
  bool may_be_wrapped = false;
  for (const auto& line : lines) {
    const auto prefixes = prefixes_of(line);
    prefixed += prefixes.empty() ? 0 : 1;
    may_be_wrapped = may_be_wrapped || std::ranges::any_of(prefixes, &Prefix::blank_or_indented);
  }
  if (!may_be_wrapped || 3 * prefixed < std::ssize(lines)) return;
  for (const auto& line : lines | std::views::reverse) {
    for (const auto& prefix : prefixes_of(line)) {
      const auto stream = stream_of(prefix);
      if (stream && !stream->is_certain()) stream->take(line);
    }
  }
  std::erase_if(m_by_key, [](const auto& one) { return !one.second->is_certain(); });
  const auto wrapped = std::ranges::count_if(lines, [&](const Line& line) { return split(line).stream != nullptr; });
  if (3 * wrapped < std::ssize(lines)) m_by_key.clear();
}

Streams::Part Streams::split(const Line& line) const {
  if (m_by_key.empty()) return {line, nullptr};
  const auto prefixes = prefixes_of(line);
  for (const auto& prefix : prefixes | std::views::reverse) {
    const auto found = m_by_key.find(prefix_key(prefix.label));
    if (found != m_by_key.end() && found->second->is_certain()) return {prefix.rest, found->second};
  }
  return {line, nullptr};
}

SharedStream Streams::stream_of(const Prefix& prefix) {
  auto key = prefix_key(prefix.label);
  if (const auto found = m_by_key.find(key); found != m_by_key.end()) return found->second;
  if (m_by_key.size() >= max_streams || std::ranges::none_of(key, is_alnum)) return nullptr;
  if (m_by_key.size() >= m_tidy_at) {
    std::erase_if(m_by_key, [](const auto& one) { return one.second.use_count() == 1 && !one.second->is_certain(); });
    m_tidy_at = 2 * m_by_key.size() + room_for_guesses;
  }
  auto stream = std::make_shared<Stream>(key);
  return m_by_key[std::move(key)] = std::move(stream);
}

}  // namespace redcause
