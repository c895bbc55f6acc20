#include <algorithm>

#include "base/text.hpp"
#include "match/dice.hpp"
#include "match/plain_regex.hpp"
#include "match/scanned.hpp"
#include "scan/match/builtin.hpp"
#include "support/catch.hpp"

namespace redcause::test {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

/// The scanner's job done the slow way: every regex on every part of every line.
class PlainScanner {
public:
  explicit PlainScanner(const PatternSet& set) : m_set{set} {
    for (const auto& pattern : set.patterns()) {
      m_regexes.emplace_back(plain_regex(pattern.regex), plain_regex(pattern.unless));
    }
  }

  [[nodiscard]] Texts matches(std::string_view log) const {
    Texts found;
    for (LineNumber number = 1; !log.empty(); ++number) {
      const auto line = log.substr(0, log.find('\n'));
      log.remove_prefix(std::min(line.size() + 1, log.size()));
      for (const auto part : split(line, "\r")) match(clean_line(number, part), found);
    }
    return found;
  }

private:
  void match(const Line& line, Texts& found) const {
    for (PatternIndex index = 0; index < m_regexes.size(); ++index) {
      const auto& pattern = m_set[index];
      const auto& [regex, unless] = m_regexes[index];
      const std::string text{pattern.tagged ? line.tagged : line.text};
      if (RE2::PartialMatch(text, *regex) && (pattern.unless.empty() || !RE2::PartialMatch(text, *unless))) {
        found.push_back(Scanned::match(line.number, pattern, text));
      }
    }
  }

  const PatternSet& m_set;
  std::vector<std::pair<std::unique_ptr<RE2>, std::unique_ptr<RE2>>> m_regexes;
};

/// The log with escapes put in anywhere, even inside words.
std::string coloured(Dice& dice, std::string_view log) {
  static const Texts escapes{"\x1B[31m",
                             "\x1B[0m\x1B[1;38;5;208m",
                             "\x1B[K",
                             "\x1B[?25l",
                             "\x1B(B",
                             "\x1B]0;title\a",
                             "\x1B_bk;t=1700000000\a",
                             "^[[0;1m",
                             "\x1B[8mha:AAAA\x1B[0m"};
  std::string result;
  while (!log.empty()) {
    const auto run = log.substr(0, dice.below(dice.below(4) == 0 ? 300 : 20));
    log.remove_prefix(run.size());
    result.append(run).append(log.empty() ? "" : dice.pick(escapes));
  }
  return result;
}

void check_against_plain(Dice& dice, Matcher& matcher, const PlainScanner& plain, const std::string& log) {
  const auto expected = plain.matches(log);
  const auto whole_lines = log.empty() || log.ends_with('\n') ? log : log + '\n';
  for (const auto& input : {log, coloured(dice, log)}) {
    for (const std::size_t longest_read : {1, 9, 700, 300'000}) {
      const Scanned scanned{matcher, input, [&] { return 1 + dice.below(longest_read); }};
      CAPTURE(longest_read);
      REQUIRE(scanned.matches == expected);
      REQUIRE((scanned.stored == whole_lines));
      REQUIRE(scanned.lines == std::ranges::count(whole_lines, '\n'));
    }
  }
}

Matcher matcher_of(const Texts& regexes) {
  std::vector<Pattern> patterns;
  for (const auto& regex : regexes) patterns.push_back({.id = regex, .regex = regex, .tagged = has(regex, "##")});
  return Matcher{std::make_shared<PatternSet>(patterns)};
}

TEST_CASE("the scanner equals RE2 on each line, wherever the reads are cut") {
  Texts regexes{"^FAILED: (.+)",    R"((\S+\.c):\d+: error: )", "(?i)timed out$",          "ok$",
                R"(^##\[error\].)", "caf\xC3\xA9.*\xFF",        "Segmentation fault|^E: ", "={8,} x"};
  if (GENERATE(false, true)) regexes.emplace_back(R"(^\d+$)");  // No literal finds this one.
  const Texts pieces{"\n",
                     "\n",
                     "\n",
                     "\r\n",
                     "\r",
                     "FAILED: ",
                     "FAIL",
                     "main.c",
                     ":12",
                     ": error: ",
                     "Timed OUT",
                     "ok",
                     "##[error]",
                     "E: ",
                     " ",
                     "\t",
                     "\0"s,
                     "\xFF",
                     "\xC3",
                     "caf\xC3\xA9",
                     "=====",
                     " x",
                     "12",
                     "[ERROR] ",
                     "^",
                     "Segmentation fault",
                     "2026-01-02T03:04:05.1234567Z ",
                     "\xEF\xBB\xBF"};
  auto matcher = matcher_of(regexes);
  const PlainScanner plain{matcher.patterns()};
  std::size_t matches = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    auto log = dice.text(pieces, 400);
    if (seed % 40 == 0) log += std::string(LineAssembler::max_block + dice.below(5000), 'x') + dice.text(pieces, 400);
    check_against_plain(dice, matcher, plain, log);
    matches += plain.matches(log).size();
  }
  CHECK(matches > 500);
}

TEST_CASE("the built-in patterns find in their samples all that RE2 does") {
  auto library = load_library({});
  // Secrets change the text, and the others here are only tried on lines that something else matched.
  std::erase_if(library.patterns, [](const Pattern& pattern) {
    return pattern.role == Role::secret || pattern.role == Role::noise || pattern.role == Role::sign ||
           pattern.role == Role::fallback;
  });
  std::string log = "start\n";
  for (const auto& sample : library.samples) {
    if (!has(sample.log, "\x1B") && !has(sample.log, "^[")) log += sample.log + '\n';
  }
  Matcher matcher{std::make_shared<PatternSet>(library.patterns)};
  const auto expected = PlainScanner{matcher.patterns()}.matches(log);
  CHECK(expected.size() > library.patterns.size());
  Dice dice{3};
  CHECK(Scanned{matcher, coloured(dice, log), [&] { return 1 + dice.below(9000); }}.matches == expected);
}

TEST_CASE("an overlong line keeps both its ends, wherever the reads are cut") {
  auto matcher = matcher_of({"^FAILED: ", "timed out$"});
  std::string log = "FAILED: ";
  while (log.size() < 5 * LineAssembler::max_line) log += "word " + std::to_string(log.size());
  log += " timed out\nFAILED: next";
  const Scanned whole{matcher, log};
  CHECK(whole.lines == 2);
  CHECK(whole.matches.size() == 3);
  CHECK(whole.stored.size() < LineAssembler::max_line);
  Dice dice{4};
  CHECK((Scanned{matcher, log, [&] { return 1 + dice.below(70'000); }}.stored == whole.stored));
}

TEST_CASE("a look back gives as many lines as it is asked for") {
  Dice dice{7};
  std::string text;
  std::vector<std::size_t> starts;
  for (int line = 0; line < 300; ++line) {
    starts.push_back(text.size());
    text += std::string(dice.below(line % 50 == 0 ? 2000 : 40), 'x') + '\n';
  }
  for (std::size_t count = 1; count < 310; ++count) {
    const auto start = starts[starts.size() - std::min(count, starts.size())];
    REQUIRE(LookBack{text, 300}.nearest(static_cast<LineNumber>(count)).size() == text.size() - start);
  }
}

TEST_CASE("an escape that is cut short takes nothing from the next line") {
  auto matcher = matcher_of({"^FAILED"});
  for (const auto& broken : Texts{"\x1B", "\x1B[", "\x1B[31", "\x1B]0;title", "\x1B(", "\x1B[8mha:AAAA"}) {
    CHECK(Scanned{matcher, "a" + broken + "\nFAILED"}.stored == "a\nFAILED\n");
  }
}

TEST_CASE("GitLab's continuations are joined, and later lines keep their numbers") {
  auto matcher = matcher_of({"^FAILED: .+"});
  const std::string time = "2026-01-02T03:04:05.123456Z ";
  const auto log = time + "01O FAI\n" + time + "01O+LED: a\n" + time + "01O FAILED: b\n";
  const Texts expected{"1 ^FAILED: .+ FAILED: a", "3 ^FAILED: .+ FAILED: b"};
  for (const std::size_t size : {1, 40, 1000}) CHECK(Scanned{matcher, log, [&] { return size; }}.matches == expected);
}

}  // namespace
}  // namespace redcause::test
