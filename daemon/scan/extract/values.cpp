#include "scan/extract/values.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr std::string_view separators = " \t\n,;()[]{}<>=\"'`|";

bool is_one_of(std::string_view word, std::string_view words) {
  while (word.ends_with(':') || word.ends_with('.')) word.remove_suffix(1);
  return !word.empty() && has(words, ' ' + lower(word) + ' ');
}

bool is_date_word(std::string_view word) {
  return is_one_of(word, " jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun utc gmt ");
}

/// Whether a number after this word names something, or says where or how long.
bool comes_before_an_id(std::string_view word) {
  return is_date_word(word) ||
         is_one_of(word,
                   " pid ppid tid process thread goroutine worker port seed line lines col column offset fd id "
                   "attempt retry duration duration_ms elapsed took time timestamp ");
}

bool is_unit_of_time_or_size(std::string_view word) {
  return is_date_word(word) ||
         is_one_of(word,
                   " ns us µs ms msec msecs millis milliseconds s sec secs second seconds m min mins minute minutes h "
                   "kb mb gb kib mib gib more ");
}

/// A whole or decimal number or a version, and its unit. Nine digits or more are a time or an id.
bool is_value(std::string_view word) {
  thread_local const Regex number{
      R"(^[-+$]?(?:0x[0-9a-fA-F]{1,4}|\d{1,8}(?:\.\d+){0,2}(?:[eE][-+]?\d+)?([a-zA-Z%]{0,3}))$)"};
  const auto groups = number.groups(word);
  return !groups.empty() && !is_unit_of_time_or_size(groups[1]);
}

/// "SKU-13", but not "Thread-13", whose number is drawn anew in each run.
bool is_numbered_name(std::string_view word) {
  thread_local const Regex name{R"(^([A-Za-z]+)[-#]\d{1,4}$)"};
  const auto groups = name.groups(word);
  return !groups.empty() && !comes_before_an_id(groups[1]);
}

}  // namespace

std::string values_in(std::string_view text) {
  std::string values;
  if (std::ranges::none_of(text, is_digit)) return values;
  const auto words = split(text, separators);
  const auto byte_before = [&](std::string_view word) { return word.data() == text.data() ? ' ' : *(word.data() - 1); };
  bool in_position = false;  // As in "cart.ts(12,3)".
  for (std::size_t i = 0; i < words.size(); ++i) {
    auto word = words[i];
    auto before = i > 0 ? words[i - 1] : "";
    thread_local const Regex file{R"(\.[a-z]{1,3}$)"};
    in_position = byte_before(word) == '(' ? file.matches(before) : in_position && byte_before(word) == ',';
    if (in_position || std::ranges::none_of(word, is_digit)) continue;
    if (const char quote = byte_before(word); (quote == '\'' || quote == '"') && is_numbered_name(word)) {
      values.append(word) += ' ';
      continue;
    }
    while (word.ends_with('.') || word.ends_with(':')) word.remove_suffix(1);
    if (const auto colon = word.rfind(':'); colon != std::string_view::npos) {
      // "total:70" gives a value, and "cart.py:70", "db:5432" and "12:30" do not.
      const bool after_a_key = colon == 0
                                   ? byte_before(word) == '"' || byte_before(word) == '\''
                                   : is_one_of(word.substr(0, colon), " expected actual got want was code status ");
      if (!after_a_key) continue;
      word.remove_prefix(colon + 1);
    }
    const bool has_unit = i + 1 < words.size() && is_unit_of_time_or_size(words[i + 1]);
    if (!has_unit && !comes_before_an_id(before) && is_value(word)) values.append(word) += ' ';
  }
  return values;
}

}  // namespace redcause
