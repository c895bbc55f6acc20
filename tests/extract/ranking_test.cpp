#include "scan/extract/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/core.h>

#include "extract/logs.hpp"

namespace redcause::test {
namespace {

constexpr auto failed_test = "FAILED tests/test_io.py::test_x - KeyError: 1\n";
constexpr auto lint = "a.py:1:1: F401 'os' imported but unused\n";
constexpr auto compile_error = "ring.c:2:1: error: no type\n";

std::vector<FailureGroup> groups_in(const std::string& log) {
  const auto scan = scan_text(builtin_matcher(), log);
  return rank_failures(scan, find_failures(scan, Ended::failed), {});
}

/// As when only one of many green runs printed `rare`, which is too few to drop it.
Names names_after(const std::string& rare, const std::string& log) {
  const auto printed = scan_text(builtin_matcher(), rare).digest.printed;
  return names_of(select_failures(scan_text(builtin_matcher(), log), Ended::failed, {},
                                  [&](Hash hash) { return std::ranges::binary_search(printed, hash); }));
}

}  // namespace

TEST_CASE("Ranking puts last what a green run printed, and keeps it") {
  const auto log = compile_error + work(5) + failed_test;
  CHECK(names_after(compile_error, log) == Names{"tests/test_io.py::test_x", "ring.c"});
  CHECK(names_after(failed_test, log) == Names{"ring.c", "tests/test_io.py::test_x"});
  CHECK(names_after(compile_error, compile_error + std::string{"list.c:9:1: error: no member\n"}) ==
        Names{"list.c", "ring.c"});
}

TEST_CASE("Ranking weighs nothing more than being absent from green runs") {
  const auto terms = score_terms({});
  CHECK(std::ranges::max(terms, {}, [](const ScoreTerm& term) { return std::abs(term.weight); }).feature ==
        "absent_from_green");
}

TEST_CASE("Ranking keeps one tool's failures in the log's order") {
  std::string log;
  Names names;
  for (int i = 0; i < 20; ++i) {
    names.push_back(fmt::format("tests/test_io.py::test_{}", i));
    log += fmt::format("FAILED {} - KeyError: 1\n{}", names.back(), work(i * 10));
  }
  CHECK(names_in(log) == names);
}

TEST_CASE("Ranking scores a group by its features") {
  const auto groups = groups_in(std::string{lint} + compile_error + "list.c:9:1: error: no member\n");
  REQUIRE(groups.size() == 2);
  CHECK(names_of(groups[0].failures) == Names{"ring.c", "list.c"});
  CHECK(groups[0].features ==
        RankFeatures{.absent_from_green = 1, .named_cause = 1, .broken_code = 1, .groups_before = std::log1p(1.0)});
  CHECK(groups[1].features == RankFeatures{.absent_from_green = 1, .named_cause = 1});
  CHECK(groups[0].score > groups[1].score);
}

TEST_CASE("Ranking neither adds, drops nor changes a failure") {
  const auto samples = load_library({}).samples;
  std::mt19937 random{11};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int reordered = 0;
  for (int round = 0; round < 200; ++round) {
    std::string log = lint;
    for (int i = 0; i < 8; ++i) log += samples[random() % samples.size()].log + '\n';
    const auto scan = scan_text(builtin_matcher(), log);
    const auto found = find_failures(scan, Ended::failed);
    const auto ranked = select_failures(scan, Ended::failed, {}, [](Hash hash) { return hash % 3 == 0; });
    CAPTURE(round);
    REQUIRE(std::ranges::is_permutation(found, ranked));
    reordered += found == ranked ? 0 : 1;
  }
  CHECK(reordered > 20);
}

}  // namespace redcause::test
