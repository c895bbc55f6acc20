#include <random>

#include <fmt/core.h>

#include "base/error.hpp"
#include "extract/logs.hpp"
#include "scan/extract/junit.hpp"

namespace redcause::test {
namespace {

constexpr auto network_fault = "curl: (6) Could not resolve host: files.example.org\n";
constexpr auto exit_code = "##[error]Process completed with exit code 1.\n";

std::string pytest_failure(std::string_view test, std::string_view reason) {
  return fmt::format("FAILED tests/test_io.py::{} - {}\n", test, reason);
}

std::string gtest_failure(const Names& checks) {
  std::string log = "[ RUN      ] Ring.Wraps\n";
  for (const auto& check : checks) log += fmt::format("ring.cc:5: Failure\nValue of: {}\n  Actual: false\n", check);
  return log + "[  FAILED  ] Ring.Wraps (0 ms)\n";
}

std::string prefixed(std::string_view prefix, const std::string& log) {
  std::string result;
  for (const auto line : split(log, "\n")) result.append(prefix).append(line).append("\n");
  return result;
}

}  // namespace

TEST_CASE("Only the failed step counts, in each CI system's format") {
  // In each, {0} is a harmless error and {1} the one that fails the job.
  const std::string format = GENERATE(
      "\xEF\xBB\xBF"
      "2026-03-02T10:00:00.0000000Z ##[group]Run probe\n2026-03-02T10:00:00.0000000Z probe\n"
      "2026-03-02T10:00:00.0000000Z ##[endgroup]\n2026-03-02T10:00:01.0000000Z {0}\n"
      "2026-03-02T10:00:02.0000000Z ##[group]Run make\n2026-03-02T10:00:02.0000000Z \x1b[36;1mmake\x1b[0m\n"
      "2026-03-02T10:00:02.0000000Z {0}\n2026-03-02T10:00:02.0000000Z ##[endgroup]\n2026-03-02T10:00:03.0000000Z {1}\n"
      "2026-03-02T10:00:04.0000000Z ##[error]Process completed with exit code 2.\n"
      "2026-03-02T10:00:05.0000000Z Post job cleanup.\n2026-03-02T10:00:05.0000000Z {0}\n",
      "linux\tBuild\t2026-03-02T10:00:03.0000000Z {1}\n"
      "linux\tBuild\t2026-03-02T10:00:04.0000000Z ##[error]Process completed with exit code 2.\n",
      "2026-03-02T10:00:00.000000Z 00O section_start:1:get_sources\r\x1b[0K\n2026-03-02T10:00:00.000000Z 01O {0}\n"
      "2026-03-02T10:00:00.000000Z 00O section_start:2:step_script\r\x1b[0K\n2026-03-02T10:00:00.000000Z 01E {1}\n"
      "2026-03-02T10:00:00.000000Z 00O section_start:3:after_script\r\x1b[0K\n2026-03-02T10:00:00.000000Z 01O {0}\n"
      "2026-03-02T10:00:00.000000Z 00O \x1b[31;1mERROR: Job failed: exit code 1\n",
      "\x1b[8mha:////4Abc=\x1b[0m[Pipeline] sh\n[2026-03-02T10:00:00.000Z] {1}\n"
      "[Pipeline] {{ (Declarative: Post Actions)\n{0}\n[Pipeline] End of Pipeline\nFinished: FAILURE\n",
      "\x1b_bk;t=1\x07~~~ Preparing working directory\n{0}\n\x1b_bk;t=2\x07~~~ Running commands\n\x1b_bk;t=3\x07{1}\r\n"
      "🚨 Error: The command exited with status 2\n~~~ Running global pre-exit hook\n{0}\n",
      "##[section]Starting: Probe\n{0}\n##[section]Finishing: Probe\n##[section]Starting: Build\n{1}\n"
      "##[error]Bash exited with code '2'.\n##[section]Finishing: Build\n",
      "travis_time:start:01\r\x1b[0K$ probe\n{0}\nThe command \"probe\" exited with 0.\n"
      "travis_time:start:02\r\x1b[0K$ make\n10%\r50%\r{1}\nThe command \"make\" exited with 2.\n"
      "Done. Your build exited with 1.\n",
      "#!/bin/bash -eo pipefail\n{0}\nCircleCI received exit code 0\n#!/bin/bash -eo pipefail\n{1}\n"
      "Exited with code exit status 2\n");
  const std::string error = "src/ring.c:2:1: error: expected ';'";
  const auto failure = only_failure_in(fmt::format(fmt::runtime(format), "probe.c:1:1: error: no zstd", error));
  CHECK(failure.text == error);
  CHECK(failure.signature == only_failure_in(error).signature);
}

TEST_CASE("The prefixes of build tools change no signature") {
  const auto* prefix = GENERATE("#12 3.456 ", "[ERROR] ", "    [exec] ", " │ │ ", "12: ", "[10:00:00] ");
  const auto log = gtest_failure({"ring.empty()"});
  CHECK(only_failure_in(prefixed(prefix, log)).signature == only_failure_in(log).signature);
}

TEST_CASE("A runner's own report belongs to the step that it ended") {
  const auto evicted = only_failure_in(
      "section_start:1:step_script\npacking\nsection_start:2:cleanup_file_variables\n"
      "ERROR: Job failed (system failure): pod was evicted\n");
  CHECK(evicted.transient);
  CHECK(evicted.step == "step_script");
  CHECK(names_in(fmt::format("a.c:1:1: error: no type\n{}##[error]The operation was canceled.\nPost job cleanup.\n",
                             exit_code)) == Names{"a.c"});
}

TEST_CASE("One failure has one signature in every run") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {"OSError: /tmp/pytest-of-ci/pytest-3/x0/db", "OSError: /var/tmp/pytest-of-bot/pytest-17/x1/db"},
      {"TimeoutError: 127.0.0.1:41779 after 4.67s", "TimeoutError: 10.0.3.12:5001 after 31.2s"},
      {"KeyError: <Ring at 0x7f3a5c0019d0>", "KeyError: <Ring at 0x55d0aa10>"},
      {"KeyError: 9b2f6c1e-0d4a-4b7e-8a55-3c1f2e9d7b60", "KeyError: 1c9e0d2a-77ab-4301-9f00-abcdefabcdef"},
      {"OSError: 7 " + std::string(600, 'x'), "OSError: 70000 " + std::string(600, 'x')},
  }));
  CHECK(only_failure_in(pytest_failure("test_x", first)).signature ==
        only_failure_in(work(9) + pytest_failure("test_x", second)).signature);
}

TEST_CASE("A file has one name in every workspace") {
  const std::string workspace = GENERATE("/home/runner/work/app/app/", "/builds/acme/app/", "D:\\a\\app\\app\\",
                                         "/var/lib/jenkins/workspace/app_PR-7/", "/home/ci/builds/Xy1/0/acme/app/");
  CHECK(only_failure_in(workspace + "src/ring.c:2:1: error: no type\n").subject == "src/ring.c");
}

TEST_CASE("Another test, file or reason has another signature") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {pytest_failure("test_x", "KeyError: 'a'"), pytest_failure("test_y", "KeyError: 'a'")},
      {pytest_failure("test_x[1]", "KeyError: 'a'"), pytest_failure("test_x[2]", "KeyError: 'a'")},
      {pytest_failure("test_x", "KeyError: 'a'"), pytest_failure("test_x", "KeyError: 'b'")},
      {"a.c:1:1: error: no type\n", "b.c:1:1: error: no type\n"},
      {gtest_failure({"ring.empty()"}), gtest_failure({"ring.empty()", "ring.sound()"})},
      {"the ledger is out of date\n", "the index is out of date\n"},
  }));
  CHECK(only_failure_in(first).signature != only_failure_in(second).signature);
}

TEST_CASE("A test is one failure however many of its assertions fail") {
  CHECK(only_failure_in(gtest_failure({"a()", "b()"})).signature ==
        only_failure_in(gtest_failure({"a()", "b()", "b()", "a()"})).signature);
}

TEST_CASE("What the job got over is no failure") {
  const std::string harmless =
      GENERATE("+ cc probe.c\nprobe.c:1:1: error: no zstd\n+ true\n",
               "[ RUN      ] Cc.Rejects\nbad.c:1:1: error: on purpose\n[       OK ] Cc.Rejects (1 ms)\n",
               "=== XFAILURES ===\n___ test_old ___\nE   OSError: known\n=== 1 xfailed in 0.1s ===\n",
               "tests/a.py::test_ring RERUN\ntests/a.py::test_ring PASSED\n",
               "curl: (28) Timed out after 9 seconds\nWarning: Problem : timeout. Will retry in 1 seconds.\n",
               "+ sccache --stop-server\nerror: couldn't connect to server\ncaused by: Connection refused (os error "
               "111)\n+ true\n");
  CHECK(names_in(harmless + "+ make\nsrc/ring.c:2:1: error: no type\n") == Names{"src/ring.c"});
  CHECK(names_in(harmless + "+ ./check\nthe ledger is stale\n") == Names{"the ledger is stale"});
}

TEST_CASE("An unknown tool's errors are found by their shape") {
  const std::string first = "docs/a.md:3: DOC4 A heading ends in a period\n";
  const std::string second = "docs/b.md:9: DOC7 A link is dead\n";
  const auto both = failures_in(first + second + "Found 2 problems\n");
  CHECK(names_of(both) == Names{"docs/a.md", "docs/b.md"});
  CHECK(both.front().signature == only_failure_in(first + "Found 1 problems\n").signature);
  // The shaped line may be harmless, and the reason in the line after it.
  CHECK(only_failure_in(first + "the ledger is stale\n").signature !=
        only_failure_in(first + "the index is stale\n").signature);
  CHECK(names_in(first + "the ledger is stale\n", first) == Names{"the ledger is stale"});
  CHECK(names_in("draws a table ... FAILED\n" + work(400) + "draws a list ... FAILED\n") ==
        Names{"draws a table", "draws a list"});
}

TEST_CASE("A pass cancels a failure only in an announced rerun") {
  CHECK(
      names_in("--- FAIL: TestNew (0.00s)\n    a_test.go:3: nil\nFAIL\tex.org/a\t0.1s\n--- PASS: TestNew (0.00s)\n") ==
      Names{"ex.org/a.TestNew"});
  CHECK(names_in("a.py::test_x RERUN\na.py::test_x FAILED\na.py::test_x PASSED\n") == Names{"a.py::test_x"});
  const auto scan = scan_text(builtin_matcher(), "a.py::test_x RERUN\na.py::test_x PASSED\na.py::test_y SKIPPED\n");
  CHECK(names_of(scan.recovered) == Names{"a.py::test_x"});
  CHECK(scan.digest.passed == std::vector{test_key("test_x")});
  CHECK(scan.digest.skipped == std::vector{test_key("test_y")});
}

TEST_CASE("A network fault does not hide what the step died of later") {
  const auto all_transient = [](const std::string& log) {
    return std::ranges::all_of(failures_in(log + exit_code), &Failure::transient);
  };
  CHECK(all_transient(network_fault));
  CHECK(all_transient(fmt::format("{}tar: cannot read the archive\n", network_fault)));
  CHECK_FALSE(all_transient(fmt::format("{}+ ./check\nthe ledger is out of date\n", network_fault)));
  for (const int lines : {40, 100, 400}) {
    CAPTURE(lines);
    CHECK_FALSE(all_transient(network_fault + work(lines) + "the ledger is out of date\n"));
    CHECK_FALSE(all_transient(network_fault + work(lines)));
  }
}

TEST_CASE("A failed test does not hide another tool's error later in its step") {
  const std::string report = GENERATE(pytest_failure("test_x", "KeyError: 1") + "=== 1 failed in 1s ===\n",
                                      gtest_failure({"a()"}) + " 1 FAILED TEST\n", gtest_failure({"a()"}) + work(200),
                                      gtest_failure({"a()"}) + "+ ./check\n");
  const std::string error = GENERATE("packer: error: the template has no builders", "the totals differ",
                                     "docs/a.md:3: DOC4 A heading ends in a period");
  CAPTURE(report, error);
  const auto failures = failures_in(report + error + "\nmake: *** [all] Error 1\n" + exit_code);
  REQUIRE(failures.size() == 2);
  CHECK(failures.front().kind == Kind::test);
  CHECK(failures.back().text == error);
  CHECK(failures.back().signature == only_failure_in(error + "\n").signature);
}

TEST_CASE("What follows a failed test is no further failure if it sums up, or if the step got over it") {
  const std::string after = GENERATE(as<std::string>{}, "ERROR: the unit tests failed in 2 shards\n",
                                     "error: see test_closes_period\n", "error: the cache is cold\n" + work(100));
  const auto report = pytest_failure("test_closes_period", "KeyError: 1") + "=== 1 failed in 1s ===\n";
  CHECK(only_failure_in(report + after + exit_code).kind == Kind::test);
}

TEST_CASE("A cause that the step ran on from does not hide the error that it ended with") {
  const std::string probe = "probe.c:1:1: error: no zstd\n";
  const auto rest = work(400) + "docs/a.md:3: DOC4 A heading ends in a period\n";
  CHECK(names_in(probe + rest) == Names{"probe.c", "docs/a.md"});
  CHECK(names_in(probe + "make: *** [probe] Error 1\n" + rest) == Names{"probe.c", "docs/a.md"});
}

TEST_CASE("A log that breaks off in a step fails only if it ends with an error's shape") {
  const auto found = [](const std::string& output) {
    return names_of(select_failures(scan_text(builtin_matcher(), "travis_time:start:01\n" + output), Ended::unknown));
  };
  const std::string error = "docs/a.md:3: DOC4 A heading ends in a period\n";
  CHECK(found(error) == Names{"docs/a.md"});
  CHECK(found(error + work(50)).empty());
  CHECK(found("the ledger is stale\n").empty());
}

TEST_CASE("An unknown runner's test is shown where it is explained") {
  const auto failure = only_failure_in("  ✗ draws a wide table\n" + work(60) +
                                       "  draws a wide table\n    the right edge is at 81\n" + work(3));
  CHECK(failure.line == 62);
  CHECK_THAT(failure.excerpt.text, holds("the right edge"));
}

TEST_CASE("A log with CR alone between its lines is marked as cut") {
  CHECK_THAT(scan_text(builtin_matcher(), "a.c:1:1: error: x\rb.c:1:1: error: y\r").cut, holds("CR alone"));
  CHECK(scan_text(builtin_matcher(), "10%\r50%\r100%\r\na.c:1:1: error: x\r\n").cut.empty());
}

TEST_CASE("Every error of an unknown tool is reported, or the scan says that it was cut") {
  const auto errors = [](int count) {
    std::string log;
    for (int i = 0; i < count; ++i) log += fmt::format("packer: error: part{} is empty\n", i);
    return log;
  };
  CHECK(failures_in(errors(60)).size() == 60);
  CHECK(scan_text(builtin_matcher(), errors(60)).cut.empty());
  CHECK_THAT(scan_text(builtin_matcher(), errors(300)).cut, holds("more than 200"));
}

TEST_CASE("A scan is cut when the runner counts more failures than were found") {
  const auto log = pytest_failure("test_x", "KeyError: 1");
  CHECK(scan_text(builtin_matcher(), log + "=== 1 failed in 1s ===\n").cut.empty());
  CHECK_THAT(scan_text(builtin_matcher(), log + "=== 2 failed in 1s ===\n").cut, holds("line 2 counts 2"));
}

TEST_CASE("A second finding of one sort does not hide behind the first") {
  const std::string first = "/src/a.js\n  1:1  error  'x' is not defined  no-undef\n";
  const auto both = failures_in(first + "  7:1  error  'x' is not defined  no-undef\n");
  REQUIRE(both.size() == 2);
  CHECK(both[0].signature == only_failure_in(first + first).signature);
}

TEST_CASE("A test program gives way to the failure inside it, unless that is noise") {
  const std::string header = "1/1 Test #1: Wraps ......***Failed    0.01 sec\n";
  CHECK(names_in(header + gtest_failure({"a()"})) == Names{"Ring.Wraps"});
  const std::string usual = "probe.c:1:1: error: no zstd\n";
  CHECK(names_in(header + usual, usual) == Names{"Wraps"});
}

TEST_CASE("A failed test ranks above lint that the step ran on from") {
  const std::string lint = "a.py:1:1: F401 'os' imported but unused\n";
  CHECK(names_in(lint + work(50) + pytest_failure("test_x", "KeyError: 1")) ==
        Names{"tests/test_io.py::test_x", "a.py"});
}

TEST_CASE("A guess leaves out what green runs print") {
  const std::string usual = "cannot reach the telemetry server, which failed\n";
  const auto log = "the ledger is stale\n" + usual + exit_code;
  CHECK_THAT(failures_in(log).front().text, holds("telemetry"));
  const auto guess = failures_in(log, usual + work(9)).front();
  CHECK(guess.text == "the ledger is stale");
  CHECK(guess.kind == Kind::opaque);
  CHECK(only_failure_in(exit_code).nameless);
}

TEST_CASE("Each broken operator and each conflict is a failure") {
  CHECK(names_in("Broken ops: [\n\taten::a(Tensor x) -> Tensor\n\taten::b.out(Tensor x) -> Tensor\n]\n") ==
        Names{"aten::a", "aten::b.out"});
  CHECK(names_in("CONFLICT (content): Merge conflict in a.c\nCONFLICT (content): Merge conflict in b.c\n"
                 "Automatic merge failed; fix conflicts and then commit the result.\n") == Names{"a.c", "b.c"});
}

TEST_CASE("A JUnit report adds only the tests that the log lacks") {
  const auto report = scan_junit(builtin_matcher(), parse_report(R"(<testsuites><testsuite>
    <testcase classname="tests.test_io" name="test_x"><failure message="KeyError: 1"/></testcase>
    <testcase classname="tests.test_net" name="test_x"><error message="OSError: closed"/></testcase>
    <testcase classname="cart adds tax" name="cart adds tax"><failure>Error: no tax</failure></testcase>
    <testcase classname="tests.test_io" name="test_flaky"><flakyFailure message="busy"/></testcase>
    <testcase classname="tests.test_io" name="test_skipped"><skipped/></testcase>
    </testsuite></testsuites>)",
                                                                 "report.xml"));
  auto scan = scan_text(builtin_matcher(), pytest_failure("test_x", "KeyError: 1") +
                                               "FAIL a.test.js\n  ● cart › adds tax\n\n    no tax\n");
  add_report(scan, report);
  CHECK(names_of(select_failures(scan, Ended::failed)) ==
        Names{"tests/test_io.py::test_x", "a.test.js > cart > adds tax", "tests.test_net.test_x"});
  CHECK(names_of(scan.recovered) == Names{"tests.test_io.test_flaky"});
  CHECK(scan.digest.skipped == std::vector{test_key("test_skipped")});
  CHECK_THROWS_WITH(parse_report("<testsuite>\n<testcase", "cut.xml"), holds("cut.xml:2"));
}

TEST_CASE("A reported test's signature covers each of its assertions") {
  const auto signature = [](const Names& values) {
    std::string xml = R"(<testsuite><testcase classname="Ring" name="Wraps">)";
    for (const auto& value : values) xml += fmt::format("<failure>r.cc:5\nExpected equality:\n  {}</failure>", value);
    const auto scan = scan_junit(builtin_matcher(), parse_report(xml + "</testcase></testsuite>", "report.xml"));
    REQUIRE(scan.candidates.size() == 1);
    return scan.candidates.front().failure.signature;
  };
  CHECK(signature({"size"}) == signature({"size", "size"}));
  CHECK(signature({"size"}) != signature({"head"}));
  CHECK(signature({"size"}) != signature({"size", "head"}));
}

TEST_CASE("Any mix of samples and stray bytes gives well-formed failures") {
  const auto samples = load_library({}).samples;
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 300; ++round) {
    std::string log;
    for (int i = 0; i < 12; ++i) log += samples[random() % samples.size()].log + '\n';
    for (int i = 0; i < round % 20; ++i) log[random() % log.size()] = "\0\r\n\x1b\xff "[random() % 6];
    CAPTURE(round);
    const auto failures = failures_in(log);
    REQUIRE_FALSE(failures.empty());
    for (const auto& failure : failures) {
      const auto& [first, last, text] = failure.excerpt;
      CAPTURE(failure.pattern, failure.line, first, last);
      REQUIRE((first <= failure.line && failure.line <= last && last - first < Excerpt::max_lines));
      REQUIRE(count_lines(text) == last - first);
      REQUIRE(printable(failure.message, 600) == failure.message);
    }
  }
}

}  // namespace redcause::test
