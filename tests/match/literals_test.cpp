#include "scan/match/literals.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "match/dice.hpp"
#include "match/plain_regex.hpp"
#include "match/random_regex.hpp"
#include "scan/match/hyperscan.hpp"
#include "support/catch.hpp"

namespace redcause::test {
namespace {

using Texts = std::vector<std::string>;
using Places = std::multiset<std::pair<std::size_t, std::size_t>>;

Texts texts_of(std::string_view regex) {
  Texts texts;
  for (const auto& literal : required_literals(regex)) texts.push_back((literal.caseless ? "(?i)" : "") + literal.text);
  return texts;
}

Places plain_search(const std::vector<Literal>& literals, const std::string& text) {
  Places places;
  const auto lowered = lower(text);
  for (std::size_t i = 0; i < literals.size(); ++i) {
    const auto& in = literals[i].caseless ? lowered : text;
    for (auto at = in.find(literals[i].text); at != std::string::npos; at = in.find(literals[i].text, at + 1)) {
      places.emplace(at, i);
    }
  }
  return places;
}

bool any_occurs(const std::vector<Literal>& literals, const std::string& text) {
  return std::ranges::any_of(plain_search(literals, text),
                             [&](auto place) { return literals[place.second].occurs_at(text, place.first); });
}

Places places_of(const std::vector<Hit>& hits) {
  Places places;
  for (const auto& hit : hits) places.emplace(hit.start, hit.literal);
  return places;
}

TEST_CASE("a regex is found by its rarest fixed text") {
  CHECK(texts_of(R"(^FAILED: (\S+) in)") == Texts{"FAILED: "});
  CHECK(texts_of(R"(a \d+ undefined reference)") == Texts{" undefined reference"});
  CHECK(texts_of("colou?r") == Texts{"color", "colour"});
  CHECK(texts_of("^BUILD FAILED|Segfault") == Texts{"BUILD FAILED", "Segfault"});
  CHECK(texts_of("(?i)Timed Out") == Texts{"(?i)timed out"});
  CHECK(texts_of("={20,}") == Texts{"========"});
  CHECK(texts_of("FAIL|FAILED") == Texts{"FAIL"});
}

TEST_CASE("fixed text runs across the edges of groups") {
  CHECK(texts_of(R"(^(?P<file>\S+\.go):\d+)") == Texts{".go:"});
  CHECK(texts_of(R"(error (?P<message>TS\d+))") == Texts{"error TS"});
  CHECK(texts_of(R"((\w+\.(?:erl|hrl)):(\d+))") == Texts{".erl:", ".hrl:"});
}

TEST_CASE("a short literal counts only where what follows it may match") {
  const auto password = required_literals(R"(://[^\s/:]*:\w+@)");
  CHECK(any_occurs(password, "https://user:secret@host/\n"));
  CHECK(any_occurs(password, "https://" + std::string(200, 'u') + ":secret@host/\n"));
  CHECK_FALSE(any_occurs(password, "https://host/a:b@c\n"));
  CHECK_FALSE(any_occurs(required_literals(R"(test_\w{40})"), "test_short (Case)\n"));
  const auto word = required_literals(R"(_(?:PAT|PW)\b)");
  CHECK(any_occurs(word, "GH_PAT=1\n"));
  CHECK_FALSE(any_occurs(word, "LIB_PATH=1\n"));
}

TEST_CASE("the floating literals leave out anchored alternatives") {
  CHECK(required_floating_literals(R"(^\s|deprecated)").at(0).text == "deprecated");
  CHECK(required_floating_literals(R"(^\s|deprecated|\d)").empty());
  CHECK(required_floating_literals("^warning|^note").empty());
}

TEST_CASE("a regex that can match without fixed text has no literal") {
  for (const auto* regex : {R"(^\w+$)", "FAIL|.", "(?:FAIL)?", "(?:FAIL)*", R"(\QFAIL\E?)", ""}) {
    CAPTURE(regex);
    CHECK(texts_of(regex).empty());
  }
}

TEST_CASE("nested counts and long texts give short literals") {
  CHECK(texts_of("(((abcdefgh){8}){8}){8}").at(0).size() <= 48);
  CHECK(texts_of(std::string(8000, 'x')).at(0).size() <= 48);
}

TEST_CASE("whatever RE2 matches holds one of the literals") {
  Dice dice{1};
  int matches = 0;
  for (int round = 0; round < 4000; ++round) {
    const auto regex = random_regex(dice);
    const auto plain = plain_regex(regex);
    const auto literals = plain->ok() ? required_literals(regex) : std::vector<Literal>{};
    for (int attempt = 0; attempt < 60 && !literals.empty(); ++attempt) {
      const auto text = random_text(dice);
      if (!RE2::PartialMatch(text, *plain)) continue;
      ++matches;
      if (!has(text, "\n") && !any_occurs(literals, text)) FAIL("no literal of " << regex << " is in " << text);
    }
  }
  CHECK(matches > 5000);
}

TEST_CASE("Hyperscan finds exactly what a plain search does") {
  const Texts pieces{"a", "b", "A", "ab", "error", "Error", "0", " ", ":", "\xE1", "\xFF", "====", "FAILED"};
  Dice dice{2};
  for (const std::size_t count : {1, 5, 60, 700}) {
    std::set<Literal> unique;
    while (unique.size() < count) {
      const auto regex = (dice.below(5) == 0 ? "(?i)" : "") + dice.text(pieces, 9);
      for (const auto& literal : required_literals(regex)) unique.insert(literal);
    }
    const std::vector<Literal> literals{unique.begin(), unique.end()};
    const Hyperscan hyperscan{literals, Hyperscan::compile(literals)};
    Hyperscan::Scratch scratch;
    for (const std::size_t length : {0, 1, 7, 8, 63, 64, 65, 4095, 4096, 4099, 9000}) {
      // What follows the text looks like more of it, and must not count.
      std::string padded;
      while (padded.size() < length + 64) {
        padded += literals[dice.below(literals.size())].text + dice.text(pieces, 3) + std::string(dice.below(2), '\0');
      }
      const std::string_view text{padded.data(), length};
      const auto expected = plain_search(literals, std::string{text});
      CAPTURE(count, length);
      std::vector<Hit> hits;
      hyperscan.find(text, scratch, hits);
      CHECK((places_of(hits) == expected));
    }
  }
}

}  // namespace
}  // namespace redcause::test
