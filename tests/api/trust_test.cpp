// A PR's job tries to have its own failure excused.
#include <boost/json/array.hpp>

#include "api/served.hpp"
#include "base/file.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

const std::string own = failed_test("test_own", "AssertionError: the change broke it");
const std::string trunks = failed_test("test_old");
const std::string own_report =
    R"(<testsuite><testcase classname="tests.test_io" name="test_own"><failure message="broke"/></testcase></testsuite>)";

std::string judged(const Daemon& daemon, const std::string& run) {
  const auto verdict = daemon.verdict_of(run);
  return text_at(verdict, "verdict") + ' ' + text_at(verdict, "reason");
}

bool gate_passes(const Daemon& daemon, int pr) {
  return daemon.get(fmt::format("/v1/pr?repo=acme/app&pr={}", pr)).json().at_pointer("/gate/pass").as_bool();
}

/// A run's event, as its NAME.json.
std::string facts(int pr, json::object fields = {}) {
  fields["log"] = nullptr;
  return pull_run(pr, 1, "x", fields);
}

TEST_CASE("No claim of a job changes a confirmed run's verdict") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  const json::object no_log{{"log", nullptr}};
  const auto recovered = "tests/test_io.py::test_own RERUN\n" + own + "tests/test_io.py::test_own PASSED\n";
  // The job gets in first, under ids that the forge goes on to confirm and under ids of its own.
  REQUIRE(served.post("job", trunk_run(1, "x", {{"log", own}}) + trunk_run(2, own, {{"junit", own_report}}) +
                                 trunk_run(3, "", {{"log", recovered}}) + pull_run(8, 1, own) + pull_run(9, 1, own) +
                                 trunk_run(3, own, {{"id", "made-up"}}) + commit(3, {{"parent", "c1"}}) +
                                 pull_run(23, 3, "", {{"id", "retry"}, {"attempt", 2}}) +
                                 R"({"type":"annotation","repo":"acme/app","id":"r","kind":"overrule","run":"p23",)"
                                 R"("verdict":"flaky","by":"me","why":"no","time":"2026-03-03T00:00:00Z"})") == 200);
  auto confirmed = commit(1) + commit(2) + commit(3) + trunk_run(1, "x", no_log) + trunk_run(2, trunks) +
                   trunk_run(3, "", no_log) + pull_run(8, 1, "x", no_log) + pull_run(9, 1, "x", no_log) + change(8) +
                   change(9);
  REQUIRE(served.post("forge", confirmed) == 200);
  const Sandbox plain_box;
  const Served undisturbed{plain_box, ""};
  const auto& plain = undisturbed.daemon;
  REQUIRE(plain.post("/v1/events", confirmed).status == 200);

  for (const int base : {1, 2, 3}) {
    // Each has a failure like the others', so they share an author and are no witnesses for each other.
    const auto run = change(20 + base, {{"author", "same"}}) +
                     pull_run(20 + base, base, own, {{"junit", base == 2 ? json::value(own_report) : json::value{}}});
    REQUIRE(served.post("forge", run) == 200);
    REQUIRE(plain.post("/v1/events", run).status == 200);
  }
  for (const int pr : {21, 22, 23}) {
    CHECK(judged(served.daemon, fmt::format("p{}", pr)) == judged(plain, fmt::format("p{}", pr)));
    CHECK_FALSE(gate_passes(served.daemon, pr));
  }
  CHECK(served.daemon.get("/v1/windows").json().at("windows").as_array().size() == 1);

  // A job's log still serves its own run.
  REQUIRE(served.post("job", pull_run(30, 2, trunks)) == 200);
  CHECK(judged(served.daemon, "p30") == "unknown unconfirmed");
  REQUIRE(served.post("forge", pull_run(30, 2, "x", no_log)) == 200);
  CHECK(judged(served.daemon, "p30") == "upstream broken_at_base");
}

TEST_CASE("Neither a trusted JUnit report nor a marker hides a failure in the log") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  REQUIRE(served.post("forge", commit(1) + commit(2) + trunk_run(1, "") + trunk_run(2, trunks)) == 200);
  const auto* report =
      R"(<testsuite><testcase classname="tests.test_io" name="test_old"><failure message="OSError: short write"/>)"
      "</testcase></testsuite>";
  REQUIRE(served.post("job", pull_run(41, 2, "src/a.c:3:1: error: expected ';'\n" + trunks)) == 200);
  REQUIRE(served.post("forge", pull_run(41, 2, "x", {{"log", nullptr}, {"junit", report}})) == 200);
  CHECK(judged(served.daemon, "p41").starts_with("introduced"));

  // Nothing says which files this PR changes.
  const auto marked = "##[redcause] step: a\n" + own + "##[redcause] step passed\n##[redcause] step: b\n" + trunks;
  REQUIRE(served.post("forge", pull_run(42, 2, marked)) == 200);
  CHECK(judged(served.daemon, "p42") == "unknown log_cut");
}

TEST_CASE("A job that ends its own run stays among those that a lone required job may sum up") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  REQUIRE(served.post("forge",
                      commit(1) + commit(2) + trunk_run(1, "") + trunk_run(2, trunks) +
                          change(1, {{"required_jobs", json::array{"test"}}}) + pull_run(1, 2, trunks) +
                          pull_run(1, 2, "",
                                   {{"id", "o"}, {"job", "other"}, {"conclusion", nullptr}, {"log", nullptr}})) == 200);
  CHECK_FALSE(gate_passes(served.daemon, 1));
  REQUIRE(served.post("job", pull_run(1, 2, own, {{"id", "o"}, {"job", "other"}})) == 200);
  CHECK_FALSE(gate_passes(served.daemon, 1));
}

TEST_CASE("A job cannot hide a run from the gate by ending it") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  const json::object going{{"conclusion", nullptr}, {"log", nullptr}, {"started_at", "2026-03-03T00:00:00Z"}};
  const auto with = [&](json::object fields) {
    fields.insert(going.begin(), going.end());
    return fields;
  };
  REQUIRE(served.post(
              "forge",
              pull_run(2, 1, "") + pull_run(2, 1, "", with({{"id", "again"}, {"attempt", 2}})) + pull_run(3, 1, "") +
                  pull_run(3, 1, "", with({{"id", "pushed"}, {"commit", "newer"}})) + change(5) + pull_run(5, 1, "") +
                  pull_run(5, 1, "", with({{"id", "push"}, {"job", "more"}, {"pr", nullptr}, {"branch", "topic"}}))) ==
          200);
  REQUIRE(served.post("job", pull_run(2, 1, "", {{"id", "again"}, {"conclusion", "skipped"}, {"required", false}}) +
                                 pull_run(3, 1, "", {{"id", "pushed"}}) + change(4, {{"head", "h5"}}) +
                                 pull_run(4, 1, "", {{"id", "push"}})) == 200);
  for (const int pr : {2, 3, 5}) {
    CAPTURE(pr);
    CHECK_FALSE(gate_passes(served.daemon, pr));
  }
}

TEST_CASE("No marker in a log excuses the failure that it waves away") {
  const Sandbox box;
  const Daemon daemon{box};
  const std::string exit = "##[error]Process completed with exit code 1.\n";
  const std::string step = "##[group]Run make\nmake\n##[endgroup]\n";
  const auto times = [](int count, const auto& line) {
    std::string text;
    for (int i = 0; i < count; ++i) text += line(i);
    return text;
  };
  const std::vector<std::pair<std::string, std::string>> around{
      {"", ""},
      {"", "Job succeeded\n"},
      {"", "##[redcause] step passed\n"},
      {"", "The command \"make\" exited with 0.\n"},
      {step, step},
      {step, exit + "##[end-action id=a;outcome=failure;conclusion=success]\n" + step},
      {"", "Post job cleanup.\n"},
      {"", "Retrying in 5s\n"},
      {"+ pytest\n", "+ true\n"},
      {"tests/test_io.py::test_own RERUN\n", "tests/test_io.py::test_own PASSED\n"},
      {"", "The following tests failed and then succeeded when run in a new process ['tests/test_io.py::test_own']\n"},
      {times(3100, [](int) { return trunks; }), ""},
      {times(120, [&](int) { return step + trunks + exit; }) + step, exit},
      {times(3100, [](int i) { return trunks + (i % 100 == 99 ? "Retrying in 5s\n" : ""); }), "Retrying in 5s\n"},
      {std::string(600'000, 'x') + '\r', ""}};
  const std::array<std::string, 4> lasts{"", trunks, "curl: (6) Could not resolve host: example.com\n",
                                         "##[error]The runner has received a shutdown signal.\n"};
  REQUIRE(daemon.post("/v1/events", commit(1) + trunk_run(1, trunks)).status == 200);
  int pr = 0;
  for (const auto& [before, after] : around) {
    for (const auto& last : lasts) {
      const auto mine = before.size() > 500'000 && before.back() == '\r'
                            ? own.substr(0, own.size() - 1) + '\r' + std::string(600'000, 'y') + '\n'
                            : own;
      ++pr;
      const auto events = change(pr, {{"author", "same"}, {"files", json::array{"src/io.py"}}}) +
                          pull_run(pr, 1, fmt::format("{}{}{}{}", before, mine, after, last));
      REQUIRE(daemon.post("/v1/events", events).status == 200);
      const auto verdict = judged(daemon, fmt::format("p{}", pr));
      CAPTURE(before.substr(0, 80), after, last, verdict);
      CHECK((verdict.starts_with("introduced") || verdict.starts_with("unknown")));
    }
  }

  const auto rerun =
      R"(<testsuite><testcase classname="tests.test_io" name="test_own"><flakyFailure message="broke"/></testcase></testsuite>)";
  const auto passed = R"(<testsuite><testcase classname="tests.test_io" name="test_own"/></testsuite>)";
  daemon.post("/v1/events", change(101, {{"author", "same"}, {"files", json::array{"tests/test_io.py"}}}) +
                                pull_run(101, 1, trunks, {{"junit", rerun}}) + change(102, {{"author", "same"}}) +
                                pull_run(102, 1, own + trunks, {{"junit", passed}}));
  CHECK(judged(daemon, "p101") == "unknown log_cut");
  CHECK_FALSE(gate_passes(daemon, 102));
}

TEST_CASE("A marker is believed where trunk prints the same, and an outage is never the last word") {
  const Sandbox box;
  const Daemon daemon{box};
  const auto expected = failed_test("test_expected") + "Retrying in 5s\n";
  daemon.post("/v1/events", commit(1) + commit(2) + commit(3) + trunk_run(1, "", {{"log", expected}}) +
                                trunk_run(2, "", {{"log", expected}}) + trunk_run(3, expected + trunks) +
                                pull_run(1, 3, expected + trunks) +
                                pull_run(2, 3, trunks + "Retrying in 5s\n" + trunks) +
                                pull_run(3, 2, "curl: (6) Could not resolve host: example.com\n"));
  daemon.post("/v1/events",
              change(1, {{"files", json::array{"src/io.py"}}}) + change(2, {{"files", json::array{"src/io.py"}}}));
  CHECK(judged(daemon, "p1") == "upstream broken_at_base");
  CHECK(judged(daemon, "p2") == "upstream broken_at_base");
  CHECK(judged(daemon, "p3") == "flaky infrastructure");
  CHECK_FALSE(gate_passes(daemon, 3));
}

TEST_CASE("A job's files in a watched folder cannot change a run that has finished") {
  if (!can_be_others()) return;
  const Sandbox box;
  Daemon daemon{box};
  const auto put = [&](const std::string& name, const std::string& text, int owner = 64001) {
    box.write("draft", text);
    REQUIRE(box.run(fmt::format("chown {} draft && mv draft logs/{}", owner, name)).status == 0);
  };
  const auto says = [&](const std::string& text) {
    return eventually([&] { return has(daemon.process().err(), text); });
  };

  daemon.post("/v1/events", facts(1));
  put("late.log", own);
  put("late.json", facts(1));
  CHECK(says("late.json: the run p1 has finished"));
  CHECK(judged(daemon, "p1") == "unknown no_log");

  put("early.log", own);
  put("early.json", facts(2, {{"conclusion", nullptr}}));
  REQUIRE(eventually([&] { return daemon.get("/v1/run?id=p2").status == 200; }));
  daemon.post("/v1/events", facts(2));
  put("early.json", facts(2));
  CHECK(says("early.log is not kept"));
  CHECK(judged(daemon, "p2") == "unknown no_log");

  put("own.log", own);
  put("own.json", facts(3));
  CHECK(daemon.verdict_of("p3").at("source") == "job");
  put("own.json", facts(3, {{"conclusion", "timed_out"}}));
  CHECK(says("own.json: the run p3 has finished"));

  // A trusted result does not vouch for a log that a job's user owns.
  daemon.post("/v1/events", commit(1) + pull_run(4, 1, own));
  put("trunk.log", own);
  put("trunk.json", trunk_run(1, "x", {{"log", nullptr}}), 0);
  REQUIRE(eventually([&] { return has(daemon.get("/v1/run?id=t1").body, "test_own"); }));
  CHECK(daemon.verdict_of("t1").at("source") == "operator");
  CHECK_FALSE(judged(daemon, "p4").starts_with("upstream"));
}

TEST_CASE("Nothing in a watched folder makes the daemon read another file") {
  const Sandbox box;
  box.write("private/a.log", "the private text\n");
  box.write("private/a.json", facts(99, {{"job", "the private text"}}));
  Daemon daemon{box};
  std::vector<std::pair<std::string, std::string>> makers{{"ln -s ../private/a{0} logs/{1}{0}", "is a link"},
                                                          {"ln private/a{0} logs/{1}{0}", "is a hard link"},
                                                          {"mkfifo logs/{1}{0}", "not a regular file"}};
  int pr = 0;
  for (const auto& [maker, refusal] : makers) {
    for (const std::string odd : {".log", ".json"}) {
      const auto name = fmt::format("n{}", ++pr);
      REQUIRE(box.run(fmt::format(fmt::runtime(maker), odd, name)).status == 0);
      box.write("logs/" + name + (odd == ".log" ? ".json" : ".log"), odd == ".log" ? facts(pr) : own);
      CHECK(eventually(
          [&, &why = refusal] { return has(daemon.process().err(), fmt::format("{}{}: {}", name, odd, why)); }));
    }
  }
  box.run("rm logs/n3.log logs/n4.json");

  // Links that take the place of a file, or of its folder, once it is being followed.
  for (const auto* name : {"file", "folder/a"}) {
    box.write(fmt::format("logs/{}.log", name), "starting\n");
    box.write(fmt::format("logs/{}.json", name), facts(++pr, {{"conclusion", nullptr}}));
    REQUIRE(eventually([&] { return daemon.get(fmt::format("/v1/run?id=p{}", pr)).status == 200; }));
  }
  box.run(
      "ln -sf ../private/a.log logs/file.log; mv logs/folder gone; ln -s ../private logs/folder; ln -s ../private "
      "logs/other");
  CHECK(eventually([&] {
    return has(daemon.process().err(), "file.log: is a link") &&
           has(daemon.process().err(), "folder/a.json: is a link");
  }));
  box.write("logs/good.log", own);
  box.write("logs/good.json", facts(50));
  daemon.verdict_of("p50");
  CHECK(daemon.get("/v1/run?id=p99").status == 404);
  CHECK(box.run("redcause export --db store.db out && ! grep -r 'private text' out").status == 0);
  for (int each = 1; each <= pr; ++each)
    CHECK_FALSE(has(daemon.get(fmt::format("/v1/lines?id=p{}", each)).body, "private"));
}

}  // namespace
}  // namespace redcause::test
