#include <csignal>

#include <fmt/core.h>

#include "base/text.hpp"
#include "store/open.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

class Followed {
public:
  Followed() { start(); }

  void start() { daemon.emplace(box); }
  void kill() {
    daemon->process().signal(SIGKILL);
    daemon->process().wait();
  }
  void begin(int pr) const {
    box.write("logs/a.json", pull_run(pr, 1, "", {{"log", nullptr}, {"conclusion", nullptr}}));
  }
  void end(int pr) const { box.write("logs/a.json", pull_run(pr, 1, "x", {{"log", nullptr}})); }

  /// Logs a failed test, and waits until the daemon has announced it.
  void fail(const std::string& test, const std::string& file = "a.log") const {
    const auto before = daemon->published("failure").size();
    box.append("logs/" + file, failed_test(test));
    REQUIRE(eventually([&] { return daemon->published("failure").size() > before; }));
  }

  /// The names of the run's failed tests.
  std::string failures(int pr) const {
    const auto verdict = daemon->verdict_of(fmt::format("p{}", pr));
    std::vector<std::string> names;
    for (const auto& failure : verdict.at("failures").as_array()) {
      if (const auto* subject = failure.at("subject").if_string()) names.emplace_back(split(*subject, ":").back());
    }
    return join(names, " ");
  }

  Sandbox box;
  std::optional<Daemon> daemon;
};

TEST_CASE_METHOD(Followed, "Rotation and truncation lose no line, while the daemon is up or down") {
  const std::string rotate =
      GENERATE("mv a.log.1 a.log.2; mv a.log a.log.1", "mv a.log.1 a.log.2; cp a.log a.log.1; : >a.log");
  const bool down = GENERATE(false, true);
  CAPTURE(rotate, down);
  begin(1);
  fail("test_a");
  if (down) kill();
  box.append("logs/a.log", failed_test("test_b"));
  box.run("cd logs; " + rotate);
  box.append("logs/a.log", failed_test("test_c"));
  if (!down) REQUIRE(eventually([&] { return daemon->published("failure").size() == 3; }));
  box.run("cd logs; " + rotate);
  box.append("logs/a.log", failed_test("test_d"));
  if (down) start();
  end(1);
  CHECK(failures(1) == "test_a test_b test_c test_d");
}

TEST_CASE_METHOD(Followed, "A log that began and was rotated while the daemon was down is read from its start") {
  kill();
  box.write("logs/a.log.1", failed_test("test_a"));
  box.write("logs/a.log", failed_test("test_b"));
  end(1);
  start();
  CHECK(failures(1) == "test_a test_b");
}

TEST_CASE_METHOD(Followed, "A run is not excused if a part of its log was truncated or rotated away unread") {
  const std::string loss = GENERATE("mv a.log a.log.1; echo done >a.log; gzip a.log.1", "echo done >a.log", "rm a.log",
                                    "gzip <a.log >a.log.2.gz; echo | gzip >a.log.1.gz; echo done >a.log");
  CAPTURE(loss);
  daemon->post("/v1/events", commit(1) + trunk_run(1, failed_test("test_a")));
  begin(1);
  fail("test_a");
  kill();
  box.append("logs/a.log", failed_test("test_own"));
  box.run("cd logs; " + loss);
  end(1);
  start();
  CHECK(daemon->verdict_of("p1").at("reason") == "log_cut");
  CHECK_THAT(daemon->process().err(), holds("before all of it was read"));
}

TEST_CASE_METHOD(Followed, "A run is not excused if its log's start was compressed before the daemon saw it") {
  daemon->post("/v1/events", commit(1) + trunk_run(1, failed_test("test_a")));
  kill();
  box.write("logs/a.log.1", failed_test("test_own"));
  box.run("gzip logs/a.log.1");
  box.write("logs/a.log", failed_test("test_a"));
  end(1);
  start();
  CHECK(daemon->verdict_of("p1").at("reason") == "log_cut");
}

TEST_CASE_METHOD(Followed, "A line that was cut counts after a restart, and a line that says so does not") {
  const bool is_cut = GENERATE(true, false);
  daemon->post("/v1/events", commit(1) + trunk_run(1, failed_test("test_a")));
  begin(1);
  box.append("logs/a.log", (is_cut ? std::string(2U << 20U, 'x') : "[line cut]") + '\n');
  fail("test_a");
  kill();
  end(1);
  start();
  CHECK((daemon->verdict_of("p1").at("reason") == "log_cut") == is_cut);
}

TEST_CASE_METHOD(Followed, "A renamed log is followed until its writer moves on") {
  begin(1);
  fail("test_a");
  box.run("cd logs; mv a.log a.log.1; : >a.log");
  fail("test_b", "a.log.1");
  fail("test_c");
  end(1);
  CHECK(failures(1) == "test_a test_b test_c");
}

TEST_CASE_METHOD(Followed, "Truncation ends a half-written line, and is noticed though the file regrew") {
  begin(1);
  box.write("logs/a.log", failed_test("test_a") + "half a li");
  REQUIRE(eventually([&] { return !daemon->published("failure").empty(); }));
  const auto hole = std::string(GENERATE(0U, 3'000'000U), '\0');
  box.write("logs/a.log", hole + failed_test("test_b") + failed_test("test_c") + "no final newline");
  end(1);
  CHECK(failures(1) == "test_a test_b test_c");
}

TEST_CASE_METHOD(Followed, "A name that is used again starts a new run with none of the old log") {
  box.write("logs/a.log", failed_test("test_a"));
  end(1);
  CHECK(failures(1) == "test_a");

  SECTION("the log first") {
    box.write("logs/a.log", failed_test("test_b"));
  }
  SECTION("the run first") {
    begin(2);
    REQUIRE(eventually([&] { return daemon->get("/v1/run?id=p2").status == 200; }));
    box.run(GENERATE(": >logs/a.log", "true"));
    fail("test_b");
  }
  end(2);
  CHECK(failures(2) == "test_b");
  CHECK(failures(1) == "test_a");

  box.write("logs/a.log", failed_test("test_b"));
  end(3);
  CHECK(failures(3) == "test_b");
}

TEST_CASE_METHOD(Followed, "A run that is replaced or deleted before its end is lost, with its log") {
  begin(1);
  fail("test_a");
  if (GENERATE(true, false)) {
    begin(2);
  } else {
    box.run("rm logs/*");
  }
  CHECK(daemon->verdict_of("p1").at("lost") == true);
  CHECK(failures(1) == "test_a");
}

TEST_CASE_METHOD(Followed, "Lines that come after the conclusion still count") {
  box.write("logs/a.log", failed_test("test_a"));
  end(1);
  CHECK(failures(1) == "test_a");
  box.append("logs/a.log", failed_test("test_b"));
  CHECK(eventually([&] { return failures(1) == "test_a test_b"; }));
}

TEST_CASE_METHOD(Followed, "Failures seen before the run was named are announced once it is") {
  box.write("logs/a.log", failed_test("test_a"));
  if (GENERATE(false, true)) {
    kill();
    start();
  }
  begin(1);
  CHECK(eventually([&] { return daemon->published("failure").size() == 1; }));
}

TEST_CASE_METHOD(Followed, "A finished log is not taken again after a restart") {
  begin(1);
  fail("test_a");
  end(1);
  failures(1);
  kill();
  start();
  box.write("logs/z.json", pull_run(2, 1, "x", {{"log", nullptr}}));
  daemon->verdict_of("p2");
  CHECK(daemon->published("failure").size() == 1);
  CHECK(daemon->published("verdict").size() == 2);
}

TEST_CASE_METHOD(Followed, "Bad files are named in the journal, and the others are still followed") {
  box.write("elsewhere.txt", failed_test("test_elsewhere"));
  box.run("ln -s ../elsewhere.txt logs/link.log; mkfifo logs/pipe.log");
  box.write("logs/link.json", pull_run(5, 1, "x", {{"log", nullptr}}));
  box.write("logs/a.log", failed_test("test_a"));
  box.write("logs/a.json", R"({"type":"run","repo":"acme/app"})");
  for (const auto* message : {"link.log: is a link", "pipe.log: not a regular file", "a.json: a run needs \"id\""}) {
    CAPTURE(message);
    CHECK(eventually([&] { return has(daemon->process().err(), message); }));
  }
  box.write("logs/a.json", "\xEF\xBB\xBF" + pull_run(1, 1, "x", {{"log", nullptr}}) + "\r\n");
  CHECK(failures(1) == "test_a");
  CHECK_THAT(daemon->get("/v1/verdicts").body, !holds("test_elsewhere"));
}

TEST_CASE_METHOD(Followed, "A log in UTF-16 is read on after a restart in the middle of a line") {
  std::string bytes = "\xFF\xFE";
  for (const char c : failed_test("test_a") + failed_test("test_b")) bytes += {c, '\0'};
  begin(1);
  box.append("logs/a.log", bytes.substr(0, bytes.size() - 9));
  REQUIRE(eventually([&] { return !daemon->published("failure").empty(); }));
  kill();
  box.append("logs/a.log", bytes.substr(bytes.size() - 9));
  end(1);
  start();
  CHECK(failures(1) == "test_a test_b");
}

TEST_CASE_METHOD(Followed, "A log of many frames has the same lines after a restart in its middle") {
  const std::string prefix = GENERATE("", "2026-03-02T10:00:00.000000Z 01O ");
  std::string filler;
  for (int i = 0; i < 20'000; ++i) filler += fmt::format("{}compiling unit {}\n", prefix, i);
  begin(1);
  box.append("logs/a.log", filler + prefix + failed_test("test_a") + filler);
  REQUIRE(eventually([&] { return !daemon->published("failure").empty(); }));
  kill();
  box.append("logs/a.log", filler + prefix + failed_test("test_b"));
  end(1);
  start();
  const auto verdict = daemon->verdict_of("p1");
  CHECK(verdict.at_pointer("/failures/0/line") == 20'001);
  CHECK(verdict.at_pointer("/failures/1/line") == 60'002);
}

TEST_CASE_METHOD(Followed, "A followed log of any size gets the failures that the same text gets as an event") {
  const int lines = GENERATE(10, 30'000, 200'000);
  const bool overlong = GENERATE(false, true);
  CAPTURE(lines, overlong);
  std::string filler;
  for (int i = 0; i < lines; ++i) filler += fmt::format("compiling the unit number {}\n", i);
  const auto start = failed_test("test_a") + filler + failed_test("test_b");
  const auto rest = std::string(overlong ? 2U << 20U : 0, 'x') + "\nsrc/a.c:1:2: error: no final newline";
  begin(1);
  box.append("logs/a.log", start);
  REQUIRE(eventually([&] { return daemon->published("failure").size() == 2; }));
  box.append("logs/a.log", rest);
  end(1);
  const auto followed = daemon->verdict_of("p1");
  daemon->post("/v1/events", pull_run(1, 1, start + rest, {{"repo", "acme/twin"}, {"id", "twin"}}));
  const auto sent = daemon->get("/v1/run?repo=acme/twin&id=twin").json();
  CHECK(followed.at("failures").as_array().size() == 3);
  CHECK(followed.at("failures") == sent.at("failures"));
  const auto scans = open_for_reading(box / "store.db")->column<std::string>("SELECT bytes || scan FROM logs");
  REQUIRE(scans.size() == 2);
  CHECK(scans.front() == scans.back());
}

TEST_CASE_METHOD(Followed, "A line that was cut before a restart still keeps the run from being excused") {
  daemon->post("/v1/events", commit(1) + trunk_run(1, failed_test("test_a")));
  begin(1);
  box.append("logs/a.log", std::string(2U << 20U, 'x') + '\n');
  fail("test_a");
  kill();
  end(1);
  start();
  CHECK(daemon->verdict_of("p1").at("reason") == "log_cut");
}

TEST_CASE_METHOD(Followed, "A log that came a line at a time ends up in one frame") {
  const auto frames = [&] { return open_for_reading(box / "store.db")->value<int>("SELECT count(*) FROM frames"); };
  begin(1);
  for (const auto* test : {"test_a", "test_b", "test_c"}) fail(test);
  CHECK(frames() == 3);
  end(1);
  CHECK(failures(1) == "test_a test_b test_c");
  CHECK(frames() == 1);
}

TEST_CASE_METHOD(Followed, "A job that floods its log does not hold up the others") {
  kill();
  box.run("truncate -s 1T logs/a.log; yes 'src/a.c:1:2: error: the same again' | head -n 50000 >>logs/a.log");
  end(1);
  box.write("logs/b.log", failed_test("test_b"));
  box.write("logs/b.json", pull_run(2, 1, "x", {{"log", nullptr}}));
  start();
  CHECK(daemon->verdict_of("p1").at_pointer("/failures/0/line") == 1);
  CHECK(daemon->published("verdict").at(0).at("run") == "p2");
}

}  // namespace
}  // namespace redcause::test
