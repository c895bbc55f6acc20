#include <set>

#include <fmt/core.h>

#include "extract/logs.hpp"
#include "scan/extract/totals.hpp"
#include "scan/extract/values.hpp"

namespace redcause::test {
namespace {

Failure go_failure(std::string_view message) {
  return only_failure_in(
      fmt::format("=== RUN   TestQuote\n    quote_test.go:31: {}\n--- FAIL: TestQuote (0.01s)\nFAIL\n", message));
}

Failure jest_failure(std::string_view diff) {
  return only_failure_in(fmt::format(
      "FAIL ./page.test.js\n  ● home page\n\n    expect(received).toMatchSnapshot()\n\n{}\nTests: 1 failed, 1 total\n",
      diff));
}

Names alarms_in(const std::string& log) {
  Names texts;
  for (const auto& alarm : scan_text(builtin_matcher(), log).alarms) texts.push_back(alarm.text);
  return texts;
}

TEST_CASE("Other values make another failure with the same history") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {"got 70, want 90", "got 0, want 90"},
      {"status 503", "status 401"},
      {"total is 1210", "total is 1217"},
      {"ratio = 0.25", "ratio = 0.75"},
      {R"(body {"total":70})", R"(body {"total":0})"},
      {"width is 12px", "width is 16px"},
      {"Due() = 2026-03-02, want 2026-03-01", "Due() = 1970-01-01, want 2026-03-01"},
      {"got Mon Mar 2 10:00:07 UTC 2026", "got Mon Mar 2 11:00:07 UTC 2026"},
      {"got {wait: 30 ms}, want {wait: 5 ms}", "got {wait: 0 ms}, want {wait: 5 ms}"},
      {"expected:<5s> but was:<7s>", "expected:<5s> but was:<9s>"},
      {"1772445600 != 1772445601", "1000000000 != 1772445601"},
      {"checksum: got 9f86d081884c7d65", "checksum: got 00aa00bb00cc00dd"},
  }));
  CAPTURE(first, second);
  CHECK(go_failure(first).signature == go_failure(second).signature);
  CHECK(likeness(go_failure(first).details, go_failure(second).details) == Likeness::other_values);
}

TEST_CASE("What changes from run to run is no value") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {"no answer after 5.02s", "no answer after 4.98s"},
      {"no answer in 310 ms", "no answer in 1200 ms"},
      {"dial 127.0.0.1:40213: refused", "dial 127.0.0.1:35871: refused"},
      {"listen tcp :8080 on port 8080", "listen tcp :9090 on port 9090"},
      {"writer (pid 977) left /tmp/tmpk3j9x_2a/out.bin", "writer (pid 23018) left /tmp/tmp8qzw1mfe/out.bin"},
      {"stale since 2026-03-02T10:00:07Z", "stale since 2026-03-09T11:12:13Z"},
      {"stale since Mon Mar 2 10:00:07 UTC 2026", "stale since Tue Mar 10 11:00:09 UTC 2026"},
      {"bad call at cart.ts(12,3), line 12", "bad call at cart.ts(40,9), line 40"},
      {"2026-03-02 10:00:07 got no answer after 5.02s", "2026-03-09 11:12:13 got no answer after 4.98s"},
      {"want nil, got 127.0.0.1:40213 refused", "want nil, got 127.0.0.1:35871 refused"},
      {"want nil, got 0xc000123458", "want nil, got 0xc000999000"},
      {"not as expected (12 ms)", "not as expected (31 ms)"},
      {"object 0xc000123458 is gone", "object 0xc000999000 is gone"},
  }));
  CAPTURE(first, second, values_in(first));
  CHECK(go_failure(first).details == go_failure(second).details);
}

TEST_CASE("One more line in a diff is another failure, however long the diff") {
  std::string diff;
  for (int i = GENERATE(1, 25); i > 0; --i) diff += fmt::format("    - <li>old {0}</li>\n    + <li>new {0}</li>\n", i);
  CHECK(jest_failure(diff).details == jest_failure(diff).details);
  CHECK(jest_failure(diff).details != jest_failure(diff + "    + <script>\n").details);
}

TEST_CASE("The end of another test's report is no part of a failure") {
  const auto [heading, form] = GENERATE(table<std::string, std::string>({
      {"", "____ {0} ____\ntests/test_io.py:7: in {0}\n    check()\nE   {1}\n"},
      {"FAIL test/io.test.js\n", "  ● {0}\n\n    {1}\n\n      at Object.<anonymous> (test/io.test.js:4:14)\n\n"},
  }));
  const auto own = fmt::format(fmt::runtime(form), "test_flush", "RangeError: short write");
  const auto both = failures_in(heading + fmt::format(fmt::runtime(form), "test_seek", "TypeError: no size") + own);
  REQUIRE(both.size() == 2);
  CHECK(std::ranges::count(both, only_failure_in(heading + own).details, &Failure::details) == 1);
}

TEST_CASE("The rows of a message, and a test's earlier complaints, are details") {
  const auto form = GENERATE(as<std::string>{},
                             "============================================================\nFAIL: test_a (t.T.test_a)\n"
                             "AssertionError: Items in the first set but not the second:\n'{}'\n\nRan 1 test in 0.1s\n",
                             "FAIL ./a.test.js\n  ● pays\n\n    expect(jest.fn()).toHaveBeenCalledWith(...expected)\n\n"
                             "    Expected: 90\n    Received\n           1: {}\n\n",
                             "  1) Failure:\nCartTest#test_total [a.rb:4]:\nThe receipt is wrong:\n\ntotal {}\n\n",
                             "  1) Failure:\nCartTest#test_total [a.rb:4]:\nReceipt\ntea\nmilk\nrice\ntotal {}\n\n",
                             "--- FAIL: ExampleTotal (0.00s)\ngot:\npaid 12:30:45\ntotal {}\nwant:\ntotal 90\nFAIL\n",
                             "--- FAIL: ExampleTotal (0.00s)\ngot:\ntotal {}\nwant:\ntotal 90\nFAIL\n",
                             "=== RUN   TestTotal\n    a_test.go:6: total is {}, not 90\n    a_test.go:3: "
                             "stopping\n--- FAIL: TestTotal (0.00s)\n");
  const auto details = [&](int value) { return only_failure_in(fmt::format(fmt::runtime(form), value)).details; };
  CHECK(likeness(details(70), details(0)) == Likeness::other_values);
}

TEST_CASE("A check that fails for more rows of a loop has other details") {
  const auto details = [](int rows) {
    std::string log = "[ RUN      ] Codes.Valid\n";
    for (int row = 0; row < rows; ++row)
      log += fmt::format("a.cc:5: Failure\nValue of: valid(row)\nGoogle Test trace:\na.cc:4: {}\n", row);
    return only_failure_in(log + "[  FAILED  ] Codes.Valid (0 ms)\n").details;
  };
  CHECK(std::set{details(1), details(2), details(3)}.size() == 3);
}

TEST_CASE("A position holds each line of the test's own file, and none of another test's output") {
  CHECK(only_failure_in("____ test_a ____\n>   check(a)\n\ntest_a.py:6: \n_ _ _\nE   assert 500 == 200\n\n"
                        "lib.py:4: AssertionError\n")
            .position == "test_a.py:6");
  const std::string own = "=== RUN   TestA\n    a_test.go:5: bad total\n    a_test.go:6: bad rate\n";
  const std::string result = "--- FAIL: TestA (0.00s)\n";
  const auto beside_another = only_failure_in(own + "=== CONT  TestB\n    a_test.go:20: got a port\n" + result);
  CHECK(beside_another.position == "a_test.go:5,6");
  CHECK(beside_another.details == only_failure_in(own + result).details);
}

TEST_CASE("The stack in a TAP report gives the position, and is no part of the message or the details") {
  const auto failure = [](std::string_view frames) {
    return only_failure_in(fmt::format(
        "not ok 1 - total\n  ---\n  location: 'a.test.js:2:1'\n  failureType: 'testCodeFailure'\n  error: 'Wrong sum'\n"
        "  stack: |-\n{}    Test.run (node:internal/test_runner/test:796:25)\n  ...\n",
        frames));
  };
  const auto early = failure("    TestContext.<anonymous> (a.test.js:3:10)\n");
  const auto late = failure("    TestContext.<anonymous> (a.test.js:4:10)\n    Array.forEach (<anonymous>)\n");
  CHECK(early.position == "a.test.js:2,3");
  CHECK(late.position == "a.test.js:2,4");
  CHECK(late.message == "'Wrong sum'");
  CHECK(early.details == late.details);
}

TEST_CASE("Tests that are listed above one error are a failure each") {
  CHECK(names_in(" FAIL  a.test.js > pays\n FAIL  a.test.js > refunds\nError: no rate\n") ==
        Names{"a.test.js > pays", "a.test.js > refunds"});
}

TEST_CASE("A date in a diff is a value") {
  const auto due = [](std::string_view date) {
    return jest_failure(fmt::format("    -   \"due\": \"2026-03-01\",\n    +   \"due\": \"{}\",\n", date)).details;
  };
  CHECK(likeness(due("2026-03-02"), due("1970-01-01")) == Likeness::other_values);
}

TEST_CASE("Mocha's later failures keep their suites") {
  const auto failure = only_failure_in(
      fmt::format("  {}) cart\n       adds tax:\n     TypeError: cart is undefined\n", GENERATE(1, 39, 40, 99)));
  CHECK(failure.subject == "cart > adds tax");
}

TEST_CASE("A namesake in another file is another failure, though the runner names no file") {
  const auto in = [](std::string_view file, int line) {
    return only_failure_in(
        fmt::format("✖ works (1.2ms)\n  AssertionError [ERR_ASSERTION]: 70 == 90\n"
                    "      at TestContext.<anonymous> (/home/ci/shop/{}:{}:52)\n",
                    file, line));
  };
  CHECK(in("a.test.js", 1).details == in("a.test.js", 9).details);
  CHECK(likeness(in("a.test.js", 1).details, in("b.test.js", 1).details) == Likeness::other_wording);
}

TEST_CASE("A workspace may lie at any depth below /tmp") {
  const auto in = [](std::string_view workspace) {
    return only_failure_in(fmt::format("{}/src/money.h:3:8: error: expected ';' after member\n", workspace));
  };
  const auto first = in("/tmp/ci/agent-a/build");
  CHECK(first.details == in("/tmp/ci/agent-b/build").details);
  CHECK(first.details == in("/tmp/shop").details);
  CHECK(is_named_by(first, scan_text(builtin_matcher(), first.text + '\n').candidates.at(0).failure.signature));
}

TEST_CASE("Totals are read from any runner's summary") {
  const auto [line, tests, failures] = GENERATE(table<std::string, int, int>({
      {"===== 2 failed, 5 passed in 0.23s =====", 7, 2},
      {"1 tests passed, 2 failed.", 3, 2},
      {"Tests run: 15, Failures: 3, Errors: 1, Skipped: 2", 15, 4},
      {"Tests:       1 failed, 1 passed, 2 total", 2, 1},
      {"test result: FAILED. 3 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s", 4, 1},
      {"12 examples, 3 failures", 12, 3},
      {"3 of 12 tests failed", 12, 3},
      {"# fail 2", 2, 2},
      {"ℹ fail 2", 2, 2},
      {"Ran 12 tests in 0.5s", 12, 0},
  }));
  CAPTURE(line);
  const auto totals = totals_in(line).value();
  CHECK(totals.tests == tests);
  CHECK(totals.failures == failures);
}

TEST_CASE("A line that names anything is no totals") {
  const std::string line = GENERATE("Test 3 failed", "upload 1 failed", "Error: 3", "1 failed: the ledger is stale");
  CAPTURE(line);
  CHECK(!totals_in(line));
}

TEST_CASE("The lines of a test that passes are no alarms") {
  CHECK(alarms_in("=== RUN   TestRejects\nerror: too heavy\n--- PASS: TestRejects (0.00s)\nerror: no ledger\n") ==
        Names{"error: no ledger"});
  CHECK(alarms_in("ok 1 - opens\nthe booking failed\nok 2 - reports an error\n").empty());
  CHECK(alarms_in("ok 1 - opens\n  ✗ closes\nok 3 - seeks\n") == Names{"✗ closes"});
  CHECK(alarms_in("ok 1 - opens\n+ ./check.sh\nerror: no ledger\nok 1 - seeks\n") == Names{"error: no ledger"});
}

TEST_CASE("A log with too many alarms says so, and one that repeats an alarm does not") {
  std::string different;
  std::string repeated;
  for (int i = 0; i < 35'000; ++i) {
    different += fmt::format("row r{}x{} failed\n", i % 200, i / 200);
    repeated += fmt::format("row {} failed\n", i);
  }
  CHECK(scan_text(builtin_matcher(), different).more_alarms);
  const auto scan = scan_text(builtin_matcher(), repeated);
  CHECK(!scan.more_alarms);
  REQUIRE(scan.alarms.size() == 1);
  CHECK(scan.alarms.front().last == 35'000);
}

TEST_CASE("The same words from another function are not the same failure") {
  const std::string_view form = GENERATE(
      "____ test_flow ____\ntest_a.py:3: in test_flow\n    run()\napp.py:2: in {}\n    return row[0]\nE   TypeError: "
      "no\n",
      "____ test_flow ____\nTraceback (most recent call last):\n  File \"app.py\", line 2, in {}\nTypeError: no\n",
      "FAIL ./a.test.js\n  ● flow\n\n    TypeError: no\n\n      at {} (app.js:2:1)\n      at run (a.test.js:3:1)\n");
  const auto details = [&](std::string_view function) {
    return only_failure_in(fmt::format(fmt::runtime(form), function)).details;
  };
  CHECK(likeness(details("login"), details("save")) == Likeness::other_values);
}

TEST_CASE("A failure's number in its list makes no difference") {
  const auto numbered = [](int number) {
    return only_failure_in(
        fmt::format("  {}) cart is expected to be full\n     Failure/Error: it {{ fill }}\n", number));
  };
  CHECK(numbered(1).details == numbered(3).details);
  CHECK(values_in("  adds 2 coupons (FAILED - 3)") == "2 ");
}

}  // namespace
}  // namespace redcause::test
