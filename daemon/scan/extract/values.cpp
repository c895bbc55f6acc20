#include "scan/extract/values.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "base/word_list.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr std::string_view separators = " \t\n,;()[]{}<>=\"'`|";

/// In lower case, and without the mark that ends it.
std::string bare(std::string_view word) {
  while (word.ends_with(':') || word.ends_with('.')) word.remove_suffix(1);
  return lower(word);
}

bool is_date_word(std::string_view word) {
  return is_one_of(bare(word), "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun utc gmt");
}

/// Whether a number after this word names something, or says where or how long.
bool comes_before_an_id(std::string_view word) {
  return is_date_word(word) ||
         is_one_of(bare(word),
                   "pid ppid tid process thread goroutine worker port seed line lines col column offset fd id "
                   "attempt retry duration duration_ms elapsed took time timestamp");
}

bool is_unit_of_time_or_size(std::string_view word) {
  return is_date_word(word) ||
         is_one_of(bare(word),
                   "ns us µs ms msec msecs millis milliseconds s sec secs second seconds m min mins minute minutes h "
                   "kb mb gb kib mib gib more");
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

/// "3) adds tax" and "adds tax (FAILED - 3)" have their number from the order in which the tests ran.
bool is_list_number(std::string_view text, std::string_view word) {
  const std::string_view before{text.begin(), word.begin()}, after{word.end(), text.end()};
  return after.starts_with(')') && (trim(before).empty() || before.ends_with("(FAILED - "));
}

/// A word that an assertion puts before one of the things that it compares.
bool introduces_a_value(std::string_view word) {
  return is_one_of(bare(word), "expected actual got want wanted received obtained was equal equals left right assert");
}

bool has_comparison(std::string_view marks) {
  return has(marks, "==") || has(marks, "!=") || has(marks, " < ") || has(marks, " > ") || has(marks, " <= ") ||
         has(marks, " >= ");
}

/// A path, an address in memory or on the network, or a position in a file.
bool is_a_place(std::string_view word) {
  thread_local const Regex place{R"(^(?:/|0x|\w:[\\/])|@|://|(?:\.\w+|localhost):\d)"};
  return place.matches(word);
}

bool is_time_or_size(std::string_view phrase) {
  thread_local const Regex form{
      R"(\d\d[-/.]\d\d[-/.]\d\d|\d:\d\d|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b)"
      R"(|\d ?(?i:[nuµm]?s|[mhd]|[kmg]i?b|m?secs?|(?:milli)?seconds?|millis|min(?:ute)?s?)\b)"};
  return form.matches(phrase);
}

/// Reads a line of a report for what its assertion compares. That is a value in any form, also a date or a checksum.
class Assertion {
public:
  explicit Assertion(std::string_view line) : m_line{line}, m_words{split(line, std::string{separators} + '!')} {
    // pytest's "+  where" only says how a value came about.
    thread_local const Regex diff{R"(^(?:E )?\s*[-+](?: +|[^-+\s]))"};
    thread_local const Regex origin{R"(^E +\+ +(?:where|and) )"};
    m_is_diff = diff.matches(line) && !origin.matches(line);
  }

  void append_values(std::string& to) const {
    bool compares = m_is_diff;
    for (std::size_t first = 0, end = 0; first < m_words.size(); first = std::max(end, first + 1)) {
      compares = compares || introduces_a_value(m_words[first]) || has_comparison(gap_before(first));
      end = end_of_phrase(first);
      const std::string_view phrase{m_words[first].begin(),
                                    end > first ? m_words[end - 1].end() : m_words[first].begin()};
      if (std::ranges::none_of(phrase, is_digit)) continue;
      if (is_operand(first, end) || (compares && !is_time_taken(first, end) && is_time_or_size(phrase))) {
        to.append(phrase) += ' ';
      }
    }
  }

private:
  /// Empty past either end of the line.
  [[nodiscard]] std::string_view word(std::size_t index) const { return index < m_words.size() ? m_words[index] : ""; }

  [[nodiscard]] std::string_view gap_before(std::size_t index) const {
    return {index > 0 ? m_words[index - 1].end() : m_line.begin(),
            index < m_words.size() ? m_words[index].begin() : m_line.end()};
  }

  /// A phrase is words that give one value together, such as "Mar 2 10:00" or "30 ms".
  [[nodiscard]] std::size_t end_of_phrase(std::size_t first) const {
    auto end = first;
    for (; end < m_words.size() && (end == first || gap_before(end) == " "); ++end) {
      const auto one = m_words[end];
      const bool belongs = std::ranges::any_of(one, is_digit)
                               ? !is_a_place(one)
                               : is_date_word(one) || (end > first && is_unit_of_time_or_size(one));
      if (!belongs) break;
    }
    return end;
  }

  [[nodiscard]] bool is_operand(std::size_t first, std::size_t end) const {
    if (comes_before_an_id(word(first - 1))) return false;
    const bool is_whole_diff_line = m_is_diff && end == m_words.size() && word(first - 1).size() <= 1;
    return is_whole_diff_line || has_comparison(gap_before(first)) || has_comparison(gap_before(end)) ||
           (introduces_a_value(word(first - 1)) && !is_result_line(first, end)) ||
           (has(gap_before(end), ",") && introduces_a_value(word(end)));
  }

  /// As in "✗ works as expected (12 ms)".
  [[nodiscard]] bool is_result_line(std::size_t first, std::size_t end) const {
    return end == m_words.size() && !word(first - 1).ends_with(':') &&
           (gap_before(first) == " (" || gap_before(first) == " [");
  }

  [[nodiscard]] bool is_time_taken(std::size_t first, std::size_t end) const {
    return is_result_line(first, end) || is_one_of(bare(word(first - 1)), "after in within elapsed");
  }

  std::string_view m_line;
  std::vector<std::string_view> m_words;
  bool m_is_diff = false;
};

}  // namespace

std::string compared_values_in(std::string_view text) {
  auto values = values_in(text);
  for (const auto line : split(text, "\n")) {
    if (std::ranges::any_of(line, is_digit)) Assertion{line}.append_values(values);
  }
  return values;
}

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
    if (in_position || std::ranges::none_of(word, is_digit) || is_list_number(text, word)) continue;
    if (const char quote = byte_before(word); (quote == '\'' || quote == '"') && is_numbered_name(word)) {
      values.append(word) += ' ';
      continue;
    }
    while (word.ends_with('.') || word.ends_with(':')) word.remove_suffix(1);
    if (const auto colon = word.rfind(':'); colon != std::string_view::npos) {
      // "total:70" gives a value, and "cart.py:70", "db:5432" and "12:30" do not.
      const bool after_a_key = colon == 0
                                   ? byte_before(word) == '"' || byte_before(word) == '\''
                                   : is_one_of(bare(word.substr(0, colon)), "expected actual got want was code status");
      if (!after_a_key) continue;
      word.remove_prefix(colon + 1);
    }
    const bool has_unit = i + 1 < words.size() && is_unit_of_time_or_size(words[i + 1]);
    if (!has_unit && !comes_before_an_id(before) && is_value(word)) values.append(word) += ' ';
  }
  return values;
}

}  // namespace redcause
