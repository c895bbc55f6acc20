#include "scan/match/regex.hpp"

#include "base/text.hpp"
#include "match/plain_regex.hpp"
#include "match/random_regex.hpp"
#include "scan/match/builtin.hpp"
#include "scan/match/line.hpp"
#include "scan/match/literals.hpp"
#include "scan/match/precheck.hpp"
#include "support/catch.hpp"

namespace redcause::test {
namespace {

constexpr auto same_place = [](auto a, auto b) { return a.data() == b.data() && a.size() == b.size(); };

/// Compares where each group is, so that an empty one differs from one that took no part. Returns whether it matched.
bool check_against_re2(const Regex& regex, const RE2& plain, const std::string& text, std::size_t start) {
  std::vector<re2::StringPiece> expected(static_cast<std::size_t>(plain.NumberOfCapturingGroups()) + 1);
  if (!plain.Match(text, start, text.size(), RE2::UNANCHORED, expected.data(), static_cast<int>(expected.size()))) {
    expected.clear();
  }
  if (!std::ranges::equal(regex.groups(text, start), expected, same_place)) {
    FAIL("the groups of " << plain.pattern() << " differ in \"" << text << "\" from " << start);
  }
  if (start == 0 && regex.matches(text) == expected.empty()) FAIL(plain.pattern() << " differs on \"" << text << '"');
  if (!expected.empty() && !regex.may_match_a_part_of(text)) FAIL(plain.pattern() << " rules out \"" << text << '"');
  return !expected.empty();
}

TEST_CASE("a regex matches and captures as RE2 does") {
  Dice dice{5};
  int matches = 0;
  for (int round = 0; round < 5000; ++round) {
    const auto source = random_regex(dice);
    const auto plain = plain_regex(source);
    if (!plain->ok()) continue;
    const Regex regex{source};
    if (regex.names() != plain->NamedCapturingGroups()) FAIL("the names of " << source << " differ");
    for (int attempt = 0; attempt < 40; ++attempt) {
      // Some cross the edge of a vector.
      const auto filler = [&] { return std::string(attempt % 8 == 1 ? 50 + dice.below(20) : 0, "a 1~"[round % 4]); };
      auto text = filler() + random_text(dice);
      // Some hold several places to begin, far apart.
      for (auto more = attempt % 16 == 1 ? dice.below(12) : 0; more > 0; --more) text += filler() + random_text(dice);
      const bool matched = check_against_re2(regex, *plain, text, attempt % 4 == 0 ? dice.below(text.size() + 1) : 0);
      matches += matched ? 1 : 0;
    }
  }
  CHECK(matches > 20'000);
}

TEST_CASE("the precheck turns texts away by their ends and their rare bytes") {
  const Precheck precheck{parse_regex(R"(^(?:ok|not ok) \d+ .*@.*\(\d+ms\)$)")};
  CHECK(precheck.passes("not ok 1 a@b (12ms)"));
  CHECK_FALSE(precheck.passes("now ok 1 a@b (12ms)"));
  CHECK_FALSE(precheck.passes("not ok 1 a@b (12 s)"));
  CHECK_FALSE(precheck.passes("not ok 1 a.b (12ms)"));
  CHECK_FALSE(Precheck{parse_regex("^$|^error")}.passes("warning: unused"));
}

TEST_CASE("the precheck finds where a match may begin") {
  const Precheck precheck{parse_regex(R"(\b(?:expected|actual)\b|(?:attempted )?retry)")};
  const std::string filler(40, '.');
  CHECK(precheck.first_start(filler + "actual, expected", 0) == 40);
  CHECK(precheck.first_start(filler + "actual, expected", 41) == 48);
  CHECK(precheck.first_start(filler + "attempted retry" + filler, 0) == 40);
  CHECK(precheck.first_start(filler + "exactly" + filler, 0) == std::string_view::npos);
}

TEST_CASE("the precheck passes all that a regex with two anchors matches") {
  Dice dice{11};
  int matches = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto source = "^(?:" + random_regex(dice, 1) + ").*(?:" + random_regex(dice, 1) + ")$";
    const auto plain = plain_regex(source);
    if (!plain->ok()) continue;
    const Precheck precheck{parse_regex(source)};
    for (int attempt = 0; attempt < 40; ++attempt) {
      const auto text = random_text(dice) + random_text(dice);
      if (text.size() < Precheck::edge_length || !RE2::PartialMatch(text, *plain)) continue;
      ++matches;
      if (!precheck.passes(text)) FAIL(source << " turns away \"" << text << '"');
    }
  }
  CHECK(matches > 1000);
}

TEST_CASE("a search near the literals finds what a search of the whole text does") {
  Dice dice{12};
  int matches = 0;
  for (int round = 0; round < 4000; ++round) {
    const auto source = random_regex(dice);
    const Regex regex{source};
    const auto literals = regex.error().empty() ? required_literals(source) : std::vector<Literal>{};
    for (int attempt = 0; attempt < 10 && !literals.empty(); ++attempt) {
      auto text = random_text(dice) + random_text(dice) + random_text(dice);
      std::erase(text, '\n');
      std::vector<const char*> places;
      for (std::size_t at = 0; at < text.size(); ++at) {
        if (std::ranges::any_of(literals, [&](auto& one) { return one.occurs_at(text, at); }))
          places.push_back(&text[at]);
      }
      std::span<const char* const> left{places};
      for (std::size_t start = 0; start <= text.size(); start += 1 + dice.below(9)) {
        const auto expected = regex.groups(text, start);
        matches += expected.empty() ? 0 : 1;
        if (!std::ranges::equal(regex.groups_near(left, text, start), expected, same_place)) {
          FAIL(source << " differs in \"" << text << "\" from " << start);
        }
      }
    }
  }
  CHECK(matches > 2000);
}

TEST_CASE("long choices keep their order") {
  Dice dice{6};
  int matches = 0;
  for (int round = 0; round < 300; ++round) {
    auto source = random_regex(dice, 0);
    for (auto options = dice.below(20); options > 0; --options)
      source += "|(" + random_regex(dice, 0) + dice.pick({"b)", ":$)"});
    const auto plain = plain_regex(source);
    const Regex regex{source};
    for (int attempt = 0; attempt < 20 && plain->ok(); ++attempt)
      matches += check_against_re2(regex, *plain, random_text(dice), 0) ? 1 : 0;
  }
  CHECK(matches > 1000);
}

TEST_CASE("every built-in regex captures in its samples as RE2 does") {
  const auto library = load_library({});
  std::size_t matches = 0;
  for (const auto& pattern : library.patterns) {
    auto sources = pattern.below;
    sources.insert(sources.end(),
                   {pattern.regex, pattern.above, pattern.gather, pattern.each, pattern.until, pattern.unless});
    std::erase(sources, "");
    for (const auto& source : sources) {
      const Regex regex{source};
      const auto plain = plain_regex(source);
      for (const auto& sample : library.samples) {
        if (sample.pattern != pattern.id) continue;
        for (const auto line : split(sample.log, "\n")) {
          matches += check_against_re2(regex, *plain, std::string{clean_line(1, line).text}, 0) ? 1 : 0;
        }
      }
    }
  }
  CHECK(matches > library.patterns.size());
}

TEST_CASE("regexes that would take a backtracking engine for ever are answered") {
  const std::string many(50'000, 'a');
  for (const std::string source : {"^(a+)+b", "^(?:a|aa)*b", "^(.*)a.*a.*b", "(a*?)b", "^(?:(a)c?)+b"}) {
    CAPTURE(source);
    CHECK_FALSE(check_against_re2(Regex{source}, *plain_regex(source), many, 0));
    CHECK(check_against_re2(Regex{source}, *plain_regex(source), many + "b", 0));
  }
}

}  // namespace
}  // namespace redcause::test
