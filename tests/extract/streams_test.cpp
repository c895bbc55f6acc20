// What a wrapper puts before each line must change nothing but the failure's stream.
#include <random>

#include <fmt/core.h>

#include "extract/logs.hpp"

namespace redcause::test {
namespace {

const std::string go_log = R"(--- FAIL: TestOpen (0.00s)
    open_test.go:8: no door
FAIL
FAIL	example.org/shop	0.1s
)";

const std::string jest_log = R"(> jest

FAIL ./cart.test.js
  ● adds tax

    expect(received).toBe(expected) // Object.is equality

    Expected: 8
    Received: 7

Tests:       1 failed, 1 passed, 2 total
)";

const std::string pytest_log = R"(collected 2 items

tests/test_a.py F.
=================== FAILURES ===================
__________________ test_total __________________

>   assert total() == 4
E   assert 3 == 4

=========== short test summary info ============
FAILED tests/test_a.py::test_total - assert 3 == 4
)";

const std::string rustc_log =
    "error[E0308]: mismatched types\n --> src/lib.rs:1:27\n  |\n1 | fn f() -> i32 { \"a\" }\n\n";

Names lines_of(std::string_view log, std::string_view prefix) {
  Names lines;
  for (; !log.empty(); log.remove_prefix(log.find('\n') + 1)) {
    lines.push_back(fmt::format("{}{}\n", prefix, log.substr(0, log.find('\n'))));
  }
  return lines;
}

std::string wrapped(std::string_view log, std::string_view prefix) {
  return join(lines_of(log, prefix), "");
}

std::string interleaved(std::vector<Names> streams, unsigned seed) {
  std::mt19937 random{seed};
  std::string log;
  while (!streams.empty()) {
    auto& stream = streams[random() % streams.size()];
    log += stream.front();
    stream.erase(stream.begin());
    std::erase(streams, Names{});
  }
  return log;
}

Names described(const std::vector<Failure>& failures) {
  Names all;
  for (const auto& one : failures) all.push_back(fmt::format("{}|{}|{}", one.stream, one.subject, one.message));
  std::ranges::sort(all);
  return all;
}

}  // namespace

TEST_CASE("A failure behind a prefix is the same failure, in the prefix's stream") {
  const auto [prefix, stream] =
      GENERATE(table<std::string, std::string>({{"@shop/web:test: ", "@shop/web:test"},
                                                {"packages/core test: ", "packages/core test"},
                                                {"web: ", "web"},
                                                {"tests-1  | ", "tests"},
                                                {"[CI/py]   | ", "CI/py"},
                                                {"[0] ", "0"},
                                                {"job-3 - ", "job-3"},
                                                {"{web} ", "web"},
                                                {"[pod/web-5d9c7b8f4-x2x9z/main] ", "pod/web-#-#/main"},
                                                {"==> default: ", "default"},
                                                {"shard 2 ▶ ", "shard 2"},
                                                {"host-a\t", "host-a"},
                                                {"(worker pid=48213) ", "worker pid=#"},
                                                {"app-2 | cart:test: ", "app cart:test"}}));
  const auto log = GENERATE(go_log, jest_log, pytest_log, rustc_log);
  CAPTURE(prefix);
  const auto plain = only_failure_in(log);
  const auto failure = only_failure_in(wrapped(log, prefix));
  CHECK(failure.stream == stream);
  CHECK(failure.subject == plain.subject);
  CHECK(failure.message == plain.message);
  CHECK(failure.line == plain.line);
}

TEST_CASE("Streams are read apart, however they interleave and wherever a read ends") {
  const std::vector streams{lines_of(go_log, "api:test: "), lines_of(go_log, "api:race: "),
                            lines_of(jest_log, "web:test: "), lines_of(pytest_log, "py-1   | "),
                            lines_of(rustc_log, "[core] ")};
  const auto in_turn = failures_in(join(streams[0], "") + join(streams[1], "") + join(streams[2], "") +
                                   join(streams[3], "") + join(streams[4], ""));
  REQUIRE(in_turn.size() == 5);
  for (unsigned seed = 1; seed <= 40; ++seed) {
    const auto log = interleaved(streams, seed);
    CAPTURE(log);
    const auto failures = failures_in(log);
    CHECK(described(failures) == described(in_turn));

    std::string stored;
    Scanner scanner{builtin_matcher(), {.recorder = [&](std::string_view lines) { stored += lines; }}};
    for (std::size_t start = 0; start < log.size(); start += seed) scanner.feed(log.substr(start, seed));
    CHECK(select_failures(scanner.finish(), Ended::failed, {}) == failures);
    CHECK(failures_in(stored) == failures);
  }
}

TEST_CASE("Replica numbers and padding make no other failure, and another package does") {
  const auto signature = [](std::string_view prefix) { return only_failure_in(wrapped(jest_log, prefix)).signature; };
  CHECK(signature("tests-1  | ") == signature("tests-12 | "));
  CHECK(signature("tests-1  | ") == signature("tests_2| "));
  CHECK(signature("cart:test: ") != signature("web:test: "));
  CHECK(failures_in(wrapped(jest_log, "[0] ") + wrapped(jest_log, "[1] ")).size() == 2);
}

TEST_CASE("A prefix may hold a time, and its padding may grow") {
  const auto failure = only_failure_in(
      "api 0.25s | --- FAIL: TestOpen (0.00s)\n"
      "api 1.50s   |     open_test.go:8: no door\n"
      "api 1.75s   | FAIL\n");
  CHECK(described({failure}) == Names{"api|TestOpen|no door"});
}

TEST_CASE("One stream's pass or retry does not speak for another") {
  const auto log = "a: === RUN   TestOpen\n" + wrapped(rustc_log, "b: ") + "a:     x_test.go:3: hi\n" +
                   "a: --- PASS: TestOpen (0.00s)\n";
  CHECK(only_failure_in(log).stream == "b");
}

TEST_CASE("A tool's own tag is no prefix") {
  std::string log;
  for (const auto* name : {"z", "m", "rt", "dl"}) log += fmt::format("/usr/bin/ld: cannot find -l{}\n", name);
  for (const auto& failure : failures_in(log)) CHECK(failure.stream.empty());
  CHECK(scan_text(builtin_matcher(), "docs: --- FAIL: TestOpen (0.00s)\n" + work(40)).candidates.empty());
}

TEST_CASE("A stream cannot end the job") {
  CHECK(scan_text(builtin_matcher(), wrapped(jest_log + "Job succeeded\n", "app | ")).outcome == Outcome::unstated);
}

}  // namespace redcause::test
