#include "scan/match/byte_loops.hpp"

#include <algorithm>
#include <vector>

#include "match/dice.hpp"
#include "support/catch.hpp"

namespace redcause::test {
namespace {

constexpr auto npos = std::string_view::npos;

TEST_CASE("every width of vector finds the members of a set as a plain search does") {
  Dice dice{8};
  for (int round = 0; round < 3000; ++round) {
    std::string members(1 + dice.below(20), 0);
    for (auto& byte : members) byte = static_cast<char>(dice.below(256));
    // Of just this size, so that a sanitizer sees a read past either end.
    std::vector<char> bytes(dice.below(140));
    for (auto& byte : bytes) {
      byte = dice.below(40) == 0 ? static_cast<char>(dice.below(256)) : members[dice.below(members.size())];
    }
    const std::string_view text{bytes.data(), bytes.size()};
    const ByteSet set{members};
    for (const auto& loops : supported_byte_loops()) {
      REQUIRE(loops.leading_members(set, text) == std::min(text.find_first_not_of(members), text.size()));
      REQUIRE(loops.through_last_member(~set, text) == text.find_last_not_of(members) + 1);
    }
  }
}

TEST_CASE("every width of vector finds a text as a plain search does") {
  Dice dice{13};
  for (int round = 0; round < 5000; ++round) {
    const auto text = dice.text({"a", "b", "ab", "\xE1", std::string(11, 'c')}, 40);
    const auto part = "a" + dice.text({"a", "b", "c"}, 3);
    for (const auto& loops : supported_byte_loops()) REQUIRE(loops.find_text(text, part) == text.find(part));
  }
}

TEST_CASE("every width of vector finds an opening as a plain search does") {
  Dice dice{14};
  // The halves of "a" and "r" also make "b" and "q".
  Openings openings;
  for (std::size_t i = 0; i < Openings::length; ++i) openings.allow(2, i, i == 3 ? ~ByteSet{':'} : ByteSet{"ar"});
  for (int round = 0; round < 5000; ++round) {
    const auto text = dice.text({"a", "ra", "bq", ":", "\xE1", std::string(17, 'c')}, 20);
    const auto from = dice.below(text.size() + 1);
    const auto opens = [&](std::size_t at) {
      return at + 3 <= text.size() && text.find_first_not_of("ar", at) >= at + 3 && text[at + 3] != ':';
    };
    auto expected = from;
    while (expected < text.size() && !opens(expected)) ++expected;
    for (const auto& loops : supported_byte_loops())
      REQUIRE(loops.find_opening(openings.tables(), text, from) == expected);
  }
}

TEST_CASE("every width of vector copies up to an escape, and stops sooner only at a caret") {
  Dice dice{9};
  for (int round = 0; round < 3000; ++round) {
    const auto text = dice.text({"\x1B", "^", "[", "^[", "\xDB", "a", std::string(13, 'b'), std::string(30, 'c')}, 9);
    for (const auto& loops : supported_byte_loops()) {
      std::vector<char> copy(text.size());
      const auto length = loops.copy_plain_start(text, copy.data());
      REQUIRE(length <= std::min({text.find('\x1B'), text.find("^["), text.size()}));
      REQUIRE(length >= std::min(text.find_first_of("\x1B^"), text.size()));
      REQUIRE(text.starts_with(std::string_view{copy.data(), length}));
    }
  }
}

TEST_CASE("every width of vector finds the line around each position") {
  Dice dice{10};
  for (int round = 0; round < 200; ++round) {
    const auto padded = dice.text({"\n", "\r", "a", "\x8A", std::string(29, 'b')}, 20) + std::string(65, '\n');
    const std::string_view text{padded.data(), padded.size() - 64};
    for (std::size_t position = 0; position < text.size(); ++position) {
      const auto before = text.substr(0, position);
      const auto start = before.rfind('\n') == npos ? 0 : before.rfind('\n') + 1;
      for (const auto& loops : supported_byte_loops()) {
        const auto line = loops.find_line(text, position);
        REQUIRE(line.start == start);
        REQUIRE(line.first_break == text.find_first_of("\r\n", start));
        REQUIRE(line.lines_before == std::ranges::count(before, '\n'));
      }
    }
  }
}

}  // namespace
}  // namespace redcause::test
