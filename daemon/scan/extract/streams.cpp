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

/// A quick test before parsing a prefix: the text must hold each word of the key, in order.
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

std::string_view longest_word(std::string_view key) {
  std::string_view longest;
  for (std::size_t start = 0, end = 0; start < key.size(); start = ++end) {
    while (end < key.size() && is_alnum(key[end])) ++end;
    if (end - start > longest.size()) longest = key.substr(start, end - start);
  }
  return longest;
}

}  // namespace

bool Stream::encloses(const Stream& other) const {
  return &other == this || (other.m_key.starts_with(m_key) && has(" |", other.m_key.substr(m_key.size(), 1)));
}

std::optional<Prefix> Stream::prefix_in(const Line& line) const {
  // A quick test of the first byte. A digit always passes, since a key leaves out the time that its label may start
  // with.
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
  take(*prefix);
  return prefix->rest;
}

void Stream::take(const Prefix& prefix) {
  if (prefix.rest.number > m_counted_to) count(prefix);
  m_counted_to = std::max(m_counted_to, prefix.rest.number);
}

void Stream::learn(const Prefix& prefix, LookBack behind) {
  const auto from = std::max(m_counted_to, prefix.rest.number - max_lines_learned_from);
  // Lines that are far apart are no sign of a stream.
  if (from > m_counted_to && !is_certain()) m_flush = m_blank_or_indented = 0;
  take(prefix);
  if (behind.last() <= from) return;
  const auto word = longest_word(m_key);
  for (auto lines = behind.nearest(behind.last() - from); !is_established();) {
    const auto found = find_text(lines, word);
    if (found == std::string_view::npos) break;
    const auto start = last_part_start(lines.substr(0, found));
    const auto end = lines.find('\n', found);
    const auto raw = lines.substr(start, end - start);
    lines.remove_prefix(end + 1);
    if (!has_words_of(m_key, raw)) continue;
    if (const auto earlier = prefix_in(visible_line(0, raw))) count(*earlier);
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
    if (!stream->is_established()) stream->learn(prefix, behind());
    if (is_meaningful ? stream->is_certain() : stream->is_established()) return {prefix.rest, std::move(stream)};
    if (!means_something_whole) best = {prefix.rest, std::move(stream)};
  }
  return best;
}

void Streams::learn(LookBack text) {
  std::vector<Prefixes> prefixed;
  std::ptrdiff_t lines = 0;
  for (; !text.done(); ++lines) {
    if (const auto prefixes = prefixes_of(text.previous()); !prefixes.empty()) prefixed.push_back(prefixes);
  }
  if (3 * std::ssize(prefixed) < lines) return;
  // A stream is never certain without one blank or indented line.
  for (const auto& prefix : prefixed | std::views::join) {
    if (prefix.blank_or_indented) m_by_key.try_emplace(prefix_key(prefix.label));
  }
  if (m_by_key.empty()) return;
  for (const auto& prefix : prefixed | std::views::reverse | std::views::join) {
    const auto found = m_by_key.find(prefix_key(prefix.label));
    if (found == m_by_key.end() || std::ranges::none_of(found->first, is_alnum)) continue;
    if (!found->second) found->second = std::make_shared<Stream>(found->first);
    if (!found->second->is_certain()) found->second->take(prefix);
  }
  std::erase_if(m_by_key, [](const auto& one) { return !one.second || !one.second->is_certain(); });
  if (m_by_key.empty()) return;
  const auto is_wrapped = [&](const Prefixes& prefixes) { return split({}, prefixes).stream != nullptr; };
  if (3 * std::ranges::count_if(prefixed, is_wrapped) < lines) m_by_key.clear();
}

Streams::Part Streams::split(const Line& line) const {
  return m_by_key.empty() ? Part{line, nullptr} : split(line, prefixes_of(line));
}

Streams::Part Streams::split(const Line& line, const Prefixes& prefixes) const {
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
