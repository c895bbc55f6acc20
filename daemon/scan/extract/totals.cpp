#include "scan/extract/totals.hpp"

#include <algorithm>
#include <charconv>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_length = 200;

enum class Word : std::uint8_t { number, failed, errors, passed, not_run, tests, total, of, filler };

struct Token {
  Word word;
  std::int64_t number = 0;
  bool is_key = false;  ///< A colon or an equals sign follows it.
};

std::unordered_map<std::string_view, Word> vocabulary() {
  std::unordered_map<std::string_view, Word> all;
  const auto add = [&](Word meaning, std::string_view words) {
    for (const auto word : split(words, " ")) all.emplace(word, meaning);
  };
  add(Word::failed, "fail fails failed failing failure failures");
  add(Word::errors, "error errors errored");
  add(Word::passed, "pass passes passed passing succeeded successful successes");
  add(Word::not_run, "skip skips skipped pending ignored todo xfailed xpassed incomplete flaky disabled");
  add(Word::tests, "test tests example examples spec specs runs checks scenario scenarios cases");
  add(Word::total, "total run ran executed completed");
  add(Word::of, "of");
  add(Word::filler,
      "all and in out with from there was were had found generated ok result results summary suite suites file files "
      "assertion assertions expectations snapshots warning warnings problem problems deselected measured filtered "
      "finished time elapsed duration s ms m sec secs seconds rerun listed below unexpected expected subtests source "
      "checked");
  return all;
}

std::optional<Word> meaning_of(std::string_view word) {
  static const auto meanings = vocabulary();
  const auto found = meanings.find(lower(word));
  return found == meanings.end() ? std::nullopt : std::optional{found->second};
}

/// Nothing if the line has any other word. Durations and percentages become fillers.
std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_alnum(text[at])) {
      ++at;
      continue;
    }
    const bool numeric = is_digit(text[at]);
    auto end = at;
    while (end < text.size() && (is_alnum(text[end]) || (numeric && has(".:%", text.substr(end, 1))))) ++end;
    auto word = text.substr(at, end - at);
    at = end;
    if (numeric) {
      if (word.ends_with('.')) word.remove_suffix(1);
      Token token{Word::number};
      if (word.size() > 9 || std::from_chars(word.begin(), word.end(), token.number).ptr != word.end())
        token = {Word::filler};
      tokens.push_back(token);
    } else if (const auto meaning = meaning_of(word)) {
      const bool is_key = at < text.size() && (text[at] == ':' || text[at] == '=') && !equal_caseless(word, "error");
      tokens.push_back({*meaning, 0, is_key});
    } else {
      return {};
    }
  }
  return tokens;
}

bool is_result(Word word) {
  return word >= Word::failed && word <= Word::not_run;
}

/// What the number at this place counts.
Word counted_by(const std::vector<Token>& tokens, std::size_t at, bool keys_lead) {
  const auto word = [&](std::size_t place) { return place < tokens.size() ? tokens[place].word : Word::filler; };
  if (word(at - 1) == Word::of) return Word::total;
  if (keys_lead) return word(at - 1);
  if (word(at + 1) == Word::of) {
    const auto later = std::find_if(tokens.begin() + static_cast<std::ptrdiff_t>(at), tokens.end(),
                                    [](const Token& token) { return is_result(token.word); });
    return later != tokens.end() ? later->word : word(at - 1);
  }
  return word(at + 1) == Word::tests && is_result(word(at + 2)) ? word(at + 2) : word(at + 1);
}

}  // namespace

std::optional<Totals> totals_in(std::string_view text) {
  const auto tokens = text.size() <= max_length ? tokens_of(text) : std::vector<Token>{};
  if (tokens.empty()) return std::nullopt;
  // "Failures: 3" and "# fail 3" name a count first, and "3 failures" last. "Error: 3" counts nothing.
  const bool keys_lead =
      ((text.starts_with("# ") || text.starts_with("ℹ ")) && tokens.size() == 2) ||
      std::ranges::adjacent_find(tokens, [](const Token& key, const Token& next) {
        return key.is_key && (key.word == Word::failed || key.word == Word::errors) && next.word == Word::number;
      }) != tokens.end();
  Totals totals{.only_failures = true};
  std::int64_t stated = 0;
  bool counts = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].word != Word::number) continue;
    const auto what = counted_by(tokens, at, keys_lead);
    // "Test 3 failed" names a test.
    if (!keys_lead && at == 1 && tokens[0].word == Word::tests && !tokens[0].is_key && tokens.size() == 3) return {};
    const auto number = tokens[at].number;
    if (what == Word::tests || what == Word::total) stated = std::max(stated, number);
    if (what == Word::failed || what == Word::errors) totals.failures += number;
    if (is_result(what) && what != Word::errors) totals.tests += number;
    if (what == Word::passed || what == Word::tests || what == Word::total) totals.only_failures = false;
    counts = counts || is_result(what) || what == Word::tests || what == Word::total;
  }
  totals.tests = std::max(totals.tests, stated);
  return counts ? std::optional{totals} : std::nullopt;
}

}  // namespace redcause
