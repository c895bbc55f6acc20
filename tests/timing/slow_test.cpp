#include <map>

#include <boost/json.hpp>
#include <fmt/core.h>

#include "base/time.hpp"
#include "scan/timing/duration.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;
using Times = std::map<std::string, double>;

const Time noon = parse_time("2026-03-02T12:00:00Z").value_or(0);

std::string stamped(const std::vector<std::pair<Time, std::string>>& lines) {
  std::string log;
  for (const auto& [after, text] : lines) log += rfc3339(noon + after) + ' ' + text + '\n';
  return log;
}

json::value slow(const std::string& log, const std::string& flags = "") {
  const Sandbox box;
  box.write("a.log", log);
  const auto result = box.run("redcause slow --json a.log " + flags);
  REQUIRE(result.status == 0);
  return result.rows().at(0);
}

Times times(const json::value& timing, std::string_view list) {
  Times found;
  for (const auto& span : timing.at(list).as_array()) {
    found[std::string{span.at("name").as_string()}] = span.at("seconds").to_number<double>();
  }
  return found;
}

std::string unit_log(const Times& tests) {
  std::string log;
  for (const auto& [name, seconds] : tests) log += fmt::format("{} (io.Disk) ... ok ({}s)\n", name, seconds);
  return log;
}

/// A trunk run of 40 minutes.
std::string green(int number, const Times& tests) {
  const auto end = noon - (10 - number) * hour;
  return commit(number) +
         trunk_run(
             number, "",
             {{"log", unit_log(tests)}, {"started_at", rfc3339(end - 40 * minute)}, {"finished_at", rfc3339(end)}});
}

}  // namespace

TEST_CASE("Durations are read in every unit that runners print") {
  CHECK(parse_duration("54.702s") == 54'702);
  CHECK(parse_duration("12 ms") == 12);
  CHECK(parse_duration("12,345 ms") == 12'345);
  CHECK(parse_duration("12,345 s") == 12'345);
  CHECK(parse_duration("1.234,5 s") == 1'234'500);
  CHECK(parse_duration("2h0m0s seconds") == 7'200'000);
  CHECK(parse_duration("1,204.5 sec") == 1'204'500);
  CHECK(parse_duration("2,5") == 2'500);
  CHECK(parse_duration("01:02 min") == 62'000);
  CHECK(parse_duration("1 m 3 s") == 63'000);
  CHECK_FALSE(parse_duration("soon"));
  CHECK_FALSE(parse_duration(std::string(400, '9')));
  CHECK(duration_text(54'702) == "54.7 s");
  CHECK(duration_text(10'920'000) == "3 h 2 min");
}

TEST_CASE("Each runner's printed durations are ranked") {
  const auto timing = slow(
      "9.50s call     tests/a.py::TestA::test_x[1]\n0.50s setup    tests/a.py::TestA::test_x[1]\n"
      "[       OK ] Ring.Joins (1500 ms)\n[  FAILED  ] Ring/0.Parts, where TypeParam = int (20 ms)\n"
      " 1/2 Test  #1: smoke ..........   Passed    3.25 sec\n 2/2 Test  #2: soak ...***Timeout  60.01 sec\n"
      "--- PASS: TestDial (2.50s)\nok  \tacme/net\t2.712s\n"
      "Running com.acme.OldTest\nTests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 4.1 sec\n"
      "[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1,024.5 s -- in com.acme.NewTest\n"
      "PASS src/cart.test.js (5.5 s)\n    ✓ adds up (120 ms)\nFAIL src/tax.test.js (6 s)\n"
      "Summary of all failing tests\nFAIL src/tax.test.js (6 s)\nTest Suites: 1 failed\n"
      "        PASS [   7.250s] acme::core ring::joins\n");
  CHECK(times(timing, "tests") == Times{{"tests/a.py::TestA::test_x[1]", 10},
                                        {"Ring.Joins", 1.5},
                                        {"Ring/0.Parts", 0.02},
                                        {"smoke", 3.25},
                                        {"soak", 60.01},
                                        {"acme/net.TestDial", 2.5},
                                        {"src/cart.test.js > adds up", 0.12},
                                        {"acme::core ring::joins", 7.25}});
  CHECK(times(timing, "classes") == Times{{"com.acme.NewTest", 1024.5},
                                          {"com.acme.OldTest", 4.1},
                                          {"tests/a.py::TestA", 10},
                                          {"Ring", 1.5},
                                          {"Ring/0", 0.02}});
  CHECK(times(timing, "suites") == Times{{"tests/a.py", 10},
                                         {"acme/net", 2.712},
                                         {"src/cart.test.js", 5.5},
                                         {"src/tax.test.js", 6},
                                         {"acme::core", 7.25}});
}

TEST_CASE("Split lines and lines with no class count, and printed durations beat timestamps") {
  const auto log = stamped({{0, "##[group]Run make test"},
                            {1, "test_a (__main__.Slow) ... a warning"},
                            {1, "more output"},
                            {1, "ok (3600.5s)"},
                            {1, "test_b (__main__.Slow.test_b) ... ok (3599.5s)"},
                            {1, "test_c ... ok (54.702s)"},
                            {10'800, "test_d (__main__.Quick) ... ok (0.5s)"}});
  const auto timing = slow(log);
  CHECK(times(timing, "classes") == Times{{"__main__.Slow", 7200}, {"__main__.Quick", 0.5}});
  CHECK(times(timing, "tests").at("test_c") == 54.702);
  CHECK(times(timing, "steps") == Times{{"Run make test", 10'800}});

  const Sandbox box;
  box.write("a.log", log);
  CHECK(box.run("redcause slow a.log").out.starts_with("a.log: The class __main__.Slow takes 2 h of 3 h (67%)"));
}

TEST_CASE("Gaps between timestamps stand in where no duration is printed") {
  const auto timing = slow("23:59:50 running 2 tests\n23:59:51 test a::quick ... ok\n00:01:51 test a::long ... ok\n");
  CHECK(times(timing, "tests") == Times{{"a::long", 120}, {"a::quick", 1}});
  CHECK(timing.at("tests").at(0).at("estimated").as_bool());
}

TEST_CASE("GitLab's and Travis's steps carry their own times") {
  CHECK(times(slow("section_start:1700000000:step_script\rgo\nsection_start:1700000001:inner\r\n"
                   "section_end:1700000002:inner\r\nsection_end:1700000090:step_script\r\n"),
              "steps") == Times{{"step_script", 90}});
  CHECK(times(slow("travis_time:start:0a\r$ make\ntravis_time:end:0a:start=1560290135252118796,"
                   "finish=1560290141325934693,duration=6073815897\r\n"),
              "steps") == Times{{"make", 6.073}});
}

TEST_CASE("JUnit reports are ranked, without the secrets in their names") {
  const auto token = "ghp_" + std::string(36, 'a');
  const auto timing = slow(R"(<testsuite name="io" time="9"><testcase classname="a.B" name="x" time="7.5"/>)"
                           R"(<testcase classname="a.B" name="y[)" +
                           token + R"(]" time="1"/></testsuite>)");
  CHECK(times(timing, "classes") == Times{{"a.B", 8.5}});
  CHECK(times(timing, "tests").at("a.B.x") == 7.5);
  CHECK_FALSE(has(json::serialize(timing), token));
}

TEST_CASE("A program's own timestamps do not move a GitLab step") {
  for (const std::string stamp : {"[18:40:00]", "2024-01-20T18:40:00.100000Z"}) {
    const auto line = stamp + " INFO started\n";
    const auto section = "section_start:1705775560:script\r\n" + line + "x\nsection_end:1705777256:script\r\n";
    CHECK(times(slow(section), "steps") == Times{{"script", 1696}});
    CHECK(times(slow(line + section), "steps") == Times{{"script", 1696}});
  }
}

TEST_CASE("A runner's own total is the job's time where nothing else tells it") {
  const Times totals{
      {"10.00s call     a.py::test_x\n=== 1 failed, 500 passed in 600.00s (0:10:00) ===", 600},
      {"3 passed in 2.50s\nRan 400 tests in 5400.5s", 5403},
      {"PASS a.test.js (12.5 s)\nPASS b.test.js (9 s)\nTime:        13.1 s, estimated 14 s", 13.1},
      {"[INFO] Total time:  31:00 min", 1860},
      {"[==========] 4 tests from 2 test suites ran. (41000 ms total)", 41},
      {"[==========] 1 test from 1 test suite ran. (9 ms total)\nTotal Test time (real) =  15.20 sec", 15.2},
      {"     Summary [  71.0s] 3 tests run", 71}};
  for (const auto& [log, seconds] : totals) CHECK(slow(log + '\n').at("seconds") == seconds);
}

TEST_CASE("Timestamps are not the job's time if one thing outlasts them") {
  const std::string test = "[       OK ] A.x (50000 ms)";
  CHECK(slow(stamped({{0, "go"}, {1, test}})).at("seconds") == 50.0);
  CHECK(slow(stamped({{0, test}, {1, "== 9 passed in 100.00s =="}})).at("seconds") == 100.0);
  CHECK(slow(stamped({{0, "go"}, {59, test}, {60, test}})).at("seconds") == 60.0);
}

TEST_CASE("Results count when other output shares their line") {
  CHECK(times(slow("[       OK ] A.z (20000 ms)I0101 noise\nno newline--- PASS: TestB (50.00s)\nok  \tp\t51s\n"
                   "test_g (m.B) ... ok (11.000s)W0101 noise\nok (12.000s)\n"),
              "tests") == Times{{"A.z", 20}, {"p.TestB", 50}, {"m.B.test_g", 11}});
}

TEST_CASE("Jest's tests are named with their file, and Surefire's classes may have spaces") {
  CHECK(times(slow("PASS a.test.js (12.5 s)\n  ✓ works (5000 ms)\nFAIL b.test.js\n  ✕ works (900 ms)\n"
                   "Test Suites: 2 total\n  ✓ of Mocha (80ms)\n"),
              "tests") == Times{{"a.test.js > works", 5}, {"b.test.js > works", 0.9}, {"of Mocha", 0.08}});
  CHECK(times(slow("[INFO] Tests run: 3, Failures: 0, Time elapsed: 500.5 s -- in Signing in twice\n"), "classes") ==
        Times{{"Signing in twice", 500.5}});
}

TEST_CASE("JUnit times may have exponents, and nested suites count once") {
  const auto timing = slow(R"(<testsuite name="all" time="100"><testsuite name="A" time="100">)"
                           R"(<testcase name="x" time="6.0E1"/><testsuite name="B" time="40">)"
                           R"(<testcase name="z" time="9.5e-05"/></testsuite></testsuite></testsuite>)");
  CHECK(times(timing, "tests") == Times{{"x", 60}, {"z", 0}});
  CHECK(times(timing, "suites") == Times{{"A", 60}, {"B", 40}});
  CHECK(timing.at("seconds") == 100.0);
}

TEST_CASE("A typed duration with an unknown unit is refused") {
  CHECK(parse_typed_duration("60") == 60'000);
  CHECK(parse_typed_duration("1H 5min") == 3'900'000);
  for (const auto* text : {"1d", "5x", "2 months", "5m!", "1.2.3"}) CHECK_FALSE(parse_typed_duration(text));
}

TEST_CASE("A log with no times says so, and a missing one is an error") {
  const Sandbox box;
  box.write("a.log", "building\ndone\n");
  CHECK(has(box.run("redcause slow a.log").out, "no durations or timestamps"));
  const auto result = box.run("redcause slow --json gone.log a.log");
  CHECK(result.status == 2);
  CHECK(result.rows().at(1).at("seconds").is_null());
  CHECK(box.run("redcause slow --baseline a.log a.log").status == 2);
}

TEST_CASE("A timeout is a hang only if progress had stopped") {
  const std::string limit = "##[error]The action 'Test' has timed out after 60 minutes.";
  const auto stall = [](const std::string& log) { return slow(log).at("timeout").at("stall").as_string(); };
  std::vector<std::pair<Time, std::string>> busy;
  std::vector<std::pair<Time, std::string>> chatty{{0, "[       OK ] A.B (1 ms)"}, {1, "[ RUN      ] Ring.Joins"}};
  for (Time time = 2; time < hour; time += 20) {
    busy.emplace_back(time, "[       OK ] A.B (20000 ms)");
    chatty.emplace_back(time, "waiting for a peer");
  }
  for (auto* lines : {&busy, &chatty}) lines->emplace_back(hour, limit);
  CHECK(stall(stamped(busy)) == "out_of_time");
  CHECK(stall(stamped(chatty)) == "hung");
  CHECK(stall("[ RUN      ] Ring.Joins\n" + limit) == "unknown");
  CHECK(stall("[ RUN      ] Ring.Joins\nToo long with no output (exceeded 10m0s): context deadline exceeded") ==
        "hung");
  CHECK(slow(stamped({{0, "go"}, {60, "[ RUN      ] Ring.Joins"}, {hour, limit}})).at("timeout").at("explanation") ==
        "It hung in `Ring.Joins`: there was no output for the last 59 min.");
}

TEST_CASE("Stored runs give baselines, trends, exports and the comment's lines") {
  const Sandbox box;
  std::string events;
  for (int number = 1; number <= 8; ++number) {
    events += green(number, {{"test_sync", number > 4 ? 90 : 30}, {"test_seek", 5}, {"test_open", 0.1}});
  }
  const auto slower = unit_log({{"test_sync", 100}, {"test_seek", 200}, {"test_open", 45}, {"test_new", 300}});
  events += change(1) + pull_run(1, 8, "", {{"log", slower}});
  events += change(2) + pull_run(2, 8, stamped({{0, "go"}, {60, "test_lock (io.Disk) ... "}}),
                                 {{"conclusion", "timed_out"},
                                  {"started_at", rfc3339(noon)},
                                  {"finished_at", rfc3339(noon + 50 * minute)}});
  box.write("events.jsonl", events);
  box.write("new.log", slower);
  box.write("old.log", unit_log({{"test_sync", 100}, {"test_seek", 50}, {"test_open", 45}, {"test_new", 300}}));
  box.write("site.toml", "public_url = 'https://ci.example.com/why/'\n");
  REQUIRE(box.run("redcause import --db s.db events.jsonl").status == 0);

  CHECK(times(box.run("redcause slow --json --baseline old.log new.log").rows().at(0), "slower") ==
        Times{{"io.Disk", 645}, {"io.Disk.test_seek", 200}});
  const auto against_trunk = box.run("redcause slow --db s.db --json --trunk test new.log").rows().at(0);
  CHECK(times(against_trunk, "slower").contains("io.Disk.test_seek"));
  CHECK_FALSE(times(against_trunk, "slower").contains("io.Disk.test_sync"));

  const auto slowest = box.run("redcause slow --db s.db --json").rows();
  REQUIRE(slowest.size() == 2);
  CHECK(slowest[0].at("seconds") == 90.0);
  CHECK(slowest[0].at("was") == 30.0);
  CHECK(box.run("redcause slow --db s.db --over 1m --export").out == "io.Disk.test_sync\n");
  CHECK(box.run("redcause slow --db s.db --over 1d").status == 2);

  const auto comment = box.run("redcause comment --db s.db --repo acme/app --pr 1").out;
  CHECK(has(comment, "`io.Disk.test_seek` takes 3 min 20 s in job `test`, and at most 5 s on trunk."));
  CHECK(has(comment, "`io.Disk.test_open` takes 45 s"));
  CHECK_FALSE(has(comment, "test_new"));
  CHECK_FALSE(has(comment, "test_sync"));

  const auto hung = box.run("redcause comment --config site.toml --db s.db --repo acme/app --pr 2").out;
  CHECK(has(hung, "It hung in `io.Disk.test_lock`: there was no output for the last 49 min."));
  CHECK(has(hung, "On trunk the job takes 40 min, 80% of the limit of 50 min."));
  CHECK(has(hung, "(https://ci.example.com/why/pr?repo=acme/app&pr=2)"));
  CHECK(has(hung, "(https://ci.example.com/why/log?repo=acme/app&id=p2#L"));
}

TEST_CASE("A slow machine is not a slow test, and a run keeps only its longest tests") {
  const Sandbox box;
  Times usual;
  Times sluggish;
  for (int i = 0; i < 300; ++i) sluggish[fmt::format("test_{}", i)] = 4 * (usual[fmt::format("test_{}", i)] = 20 + i);
  box.write("events.jsonl",
            green(1, usual) + green(2, usual) + change(1) + pull_run(1, 2, "", {{"log", unit_log(sluggish)}}));
  REQUIRE(box.run("redcause import --db s.db events.jsonl").status == 0);
  CHECK_FALSE(has(box.run("redcause comment --db s.db --repo acme/app --pr 1").out, "slower"));
  CHECK(box.run("redcause slow --db s.db --json --run p1").rows().at(0).at("tests").as_array().size() == 200);
}

TEST_CASE("Tallies follow revisions, keep first verdicts and survive a rebuild") {
  const Sandbox box;
  const auto totals = [&](const std::string& events, const std::string& flags) {
    Daemon daemon{box, flags};
    if (!events.empty()) REQUIRE(daemon.post("/v1/events", events).status == 200);
    return daemon.get("/v1/quality?repo=acme/app").json().at("totals");
  };
  const auto first = totals(commit(1) + change(1) + pull_run(1, 1, failed_test("test_a")), "");
  CHECK(first.at("unknown") == 1);
  const auto revised = totals(trunk_run(1, failed_test("test_a")), "");
  CHECK(revised.at("runs") == 2);
  CHECK(revised.at("upstream") == 1);
  CHECK(revised.at("revised") == 1);
  box.write("other.toml", "[judge]\nreach_commits = 59\n");
  CHECK(totals("", "--config other.toml") == revised);
}

}  // namespace redcause::test
