#include "scan/extract/prefixes.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "scan/match/byte_set.hpp"

namespace redcause {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t max_label = 120;
constexpr int max_words = 5;

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

/// How many of the word's last bytes are a delimiter, if any. Those of three bytes are arrows, bars and brackets.
std::size_t delimiter_size(std::string_view word) {
  const char last = word.back();
  static constexpr ByteSet marks{":|])>}#~="};
  if (is_ascii(last)) return marks.contains(last) || word == "-" ? 1 : 0;
  if (word.ends_with("»")) return 2;
  return word.size() >= 3 && word[word.size() - 3] == '\xE2' ? 3 : 0;
}

/// As "main.c:12:" and "main.ts(3,1):" do.
bool ends_in_a_position(std::string_view word) {
  if (word.size() < 3 || !word.ends_with(':') || is_alpha(word[word.size() - 2])) return false;
  const auto before = word.find_last_not_of("0123456789,:)");
  const auto position = before == npos ? word : word.substr(before + (word[before] == '(' ? 0 : 1));
  return before != npos && has(word.substr(0, before), ".") &&
         (position.starts_with(':') || position.starts_with('(')) && std::ranges::any_of(position, is_digit);
}

/// Whether the label only says how grave its line is, or what became of a test.
bool is_a_level(std::string_view label) {
  static constexpr std::array<std::string_view, 26> levels{
      "by",      "caused", "debug", "e",    "err",   "error", "errors", "fail",   "failed",
      "failure", "fatal",  "help",  "hint", "info",  "note",  "notice", "ok",     "panic",
      "pass",    "passed", "run",   "skip", "trace", "w",     "warn",   "warning"};
  for (std::size_t start = 0; start < label.size(); ++start) {
    auto end = start;
    while (end < label.size() && is_alpha(label[end])) ++end;
    const auto word = label.substr(start, end - start);
    const auto is_word = [&](std::string_view level) {
      return level.size() == word.size() && equal_caseless(level, word);
    };
    if (!word.empty() && std::ranges::none_of(levels, is_word)) return false;
    start = end;
  }
  // A number in brackets names a stream, and one before a bar numbers a line of source.
  return std::ranges::any_of(label, is_alpha) || !label.ends_with(']');
}

/// The length of the time that the text's first digit starts, such as "12:00:01.5" or "0.35s", or 0.
std::size_t time_size(std::string_view text) {
  const auto number = text.substr(0, text.find_first_not_of("0123456789:."));
  if (number.size() >= 5 && number[2] == ':') return number.find_last_not_of(":.") + 1;
  const auto after = text.substr(number.size());
  const bool in_seconds = has(number, ".") && after.starts_with('s') && (after.size() == 1 || !is_alnum(after[1]));
  return in_seconds ? number.size() + 1 : 0;
}

/// A process's number, a commit, or the random end of a Kubernetes pod's name.
bool is_an_id(std::string_view word, char before) {
  const auto only = [&](std::string_view characters) { return word.find_first_not_of(characters) == npos; };
  return (word.size() >= 4 && only("0123456789")) ||
         (word.size() >= 7 && only("0123456789abcdef") && std::ranges::any_of(word, is_digit)) ||
         (word.size() >= 5 && before == '-' && only("bcdfghjklmnpqrstvwxz2456789"));
}

std::string without_ids(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(name, is_alnum) - name.begin());
    const auto word = name.substr(0, std::max<std::size_t>(size, 1));
    result += is_an_id(word, result.empty() ? ' ' : result.back()) ? "#" : word;
    name.remove_prefix(word.size());
  }
  return result;
}

}  // namespace

Prefixes prefixes_of(const Line& line) {
  Prefixes found;
  const auto text = line.text;
  const auto limit = std::min(text.size(), max_label);
  std::size_t at = 0;
  for (int words = 0; words < max_words && found.size() < Prefixes::capacity(); ++words) {
    while (at < limit && is_blank(text[at])) ++at;
    const auto start = at;
    while (at < limit && !is_blank(text[at])) ++at;
    if (at == start || at == max_label) break;
    const auto word = text.substr(start, at - start);
    if (delimiter_size(word) == 0 && !text.substr(at).starts_with('\t')) continue;
    const auto own = text.substr(0, at).substr(found.empty() ? 0 : found.back().label.size());
    const bool follows_a_label = !found.empty() && word == "|" && trim(own) == word;
    if (ends_in_a_position(word) || has(own, "'")) break;
    if (!follows_a_label && is_a_level(own)) {
      if (std::ranges::any_of(own, is_alnum)) break;
      continue;
    }
    const auto rest = text.substr(std::min(at + 1, text.size()));
    found.push_back({text.substr(0, at), clean_line(line.number, rest)});
    auto& prefix = found.back();
    prefix.blank_or_indented = prefix.rest.text.empty() || is_blank(prefix.rest.text.front());
    if (prefix.rest.text.size() < rest.size()) break;
  }
  return found;
}

std::string prefix_key(std::string_view label) {
  label = trim(label);
  std::string key(label.size(), ' ');
  std::size_t size = 0;
  for (char before = 0; !label.empty();) {
    if (const auto time = is_digit(label.front()) && !is_alnum(before) ? time_size(label) : 0; time > 0) {
      label.remove_prefix(time);
      continue;
    }
    const char c = is_blank(label.front()) ? ' ' : label.front();
    // The longest name has no padding before its bar.
    if (before == ' ' && (c == ' ' || c == '|')) --size;
    key[size++] = before = c;
    label.remove_prefix(1);
  }
  key.resize(size);
  return key;
}

std::string stream_name(std::string_view key) {
  std::string name;
  for (auto word : split(key, " []()<>{}")) {
    const bool before_a_bar = word.ends_with('|');
    while (!word.empty() && delimiter_size(word) > 0) word.remove_suffix(delimiter_size(word));
    for (const std::string_view opening : {"‹", "«"})
      word.remove_prefix(word.starts_with(opening) ? opening.size() : 0);
    const auto separator = word.find_last_not_of("0123456789");
    if (before_a_bar && separator != npos && separator + 1 < word.size() && has("-_.", word.substr(separator, 1))) {
      word = word.substr(0, separator);
    }
    if (std::ranges::none_of(word, [](char c) { return is_alnum(c) || !is_ascii(c); })) continue;
    if (!name.empty()) name += ' ';
    name += without_ids(word);
  }
  return printable(name);
}

}  // namespace redcause
