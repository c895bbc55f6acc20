#include <csignal>

#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

const boost::json::object no_log{{"log", nullptr}};
const boost::json::object running{{"log", nullptr}, {"conclusion", nullptr}, {"finished_at", nullptr}};

TEST_CASE("A growing log is announced, survives a restart, and gets each of the three verdicts") {
  const Sandbox box;
  std::optional<Daemon> daemon{std::in_place, box};
  const auto broken = failed_test("test_flush");
  REQUIRE(daemon
              ->post("/v1/events",
                     commit(1) + commit(2) + commit(3) + trunk_run(1, "") + trunk_run(2, broken) + trunk_run(3, ""))
              .status == 200);

  box.write("logs/pr/own.json", pull_run(7, 1, "", running));
  box.write("logs/pr/own.log", "collecting\n" + failed_test("test_first") + "FAILED tests/test_io.py::test_sec");
  REQUIRE(eventually([&] { return daemon->published("failure").size() == 1; }));
  CHECK(daemon->published("failure").front().at("run") == "p7");
  CHECK(daemon->get("/v1/pr?repo=acme/app&pr=7").json().at_pointer("/counts/pending") == 1);

  daemon->process().signal(GENERATE(SIGTERM, SIGKILL));
  daemon->process().wait();
  box.append("logs/pr/own.log", "ond - KeyError: 'size'\n");
  daemon.emplace(box);
  REQUIRE(eventually([&] { return daemon->published("failure").size() >= 2; }));
  box.write("logs/pr/own.json", pull_run(7, 1, "x", no_log));

  const auto own = daemon->verdict_of("p7");
  CHECK(own.at("verdict") == "introduced");
  REQUIRE(own.at("failures").as_array().size() == 2);
  CHECK(own.at_pointer("/failures/1/subject") == "tests/test_io.py::test_second");
  CHECK(own.at_pointer("/failures/1/line") == 3);
  CHECK(daemon->published("failure").size() == 2);

  box.write("logs/old-base.log", broken);
  box.write("logs/old-base.json", pull_run(8, 2, "x", no_log));
  const auto upstream = daemon->verdict_of("p8");
  CHECK(upstream.at("verdict") == "upstream");
  CHECK(upstream.at("rebase_onto") == "c3");
  CHECK(upstream.at_pointer("/failures/0/window/first_bad") == "c2");
  CHECK_THAT(daemon->get("/v1/comment?repo=acme/app&pr=8").body, holds("It has the fix now: rebase."));

  daemon->post("/v1/events", pull_run(9, 3, failed_test("test_lock")));
  daemon->post("/v1/events", pull_run(9, 3, "", {{"id", "p9-again"}, {"attempt", 2}}));
  const auto revised = daemon->published("verdict").back();
  CHECK(revised.at("run") == "p9");
  CHECK(revised.at("verdict") == "flaky");
  CHECK(revised.at("superseded") == true);
  CHECK(daemon->published("pr").back().at("revision") ==
        daemon->get("/v1/pr?repo=acme/app&pr=9").json().at("revision"));
  CHECK(daemon->get("/v1/windows?repo=acme/app").json().at("windows").as_array().size() == 1);
}

TEST_CASE("A bad request names its cause, stores nothing and leaves the daemon running") {
  const Sandbox box;
  const Daemon daemon{box};
  const auto [body, cause] = GENERATE(table<std::string, std::string>({
      {"{\"type\":", "events:2: not valid JSON"},
      {R"({"type":"run","repo":"r","id":"1","commit":"c"})", R"(events:2: a run needs \"job\")"},
      {R"({"type":"commit","repo":"r","branch":"b","sha":"s","time":"noon"})", "RFC 3339"},
      {R"({"type":"run","repo":"r","id":"1","job":"j","commit":"c","log_file":"own.log"})", "only `redcause import`"},
  }));
  const auto answer = daemon.post("/v1/events", pull_run(1, 1, "boom\n") + body);
  CHECK(answer.status == 400);
  CHECK_THAT(answer.body, holds(cause));
  CHECK(daemon.get("/v1/verdicts").json().at("verdicts").as_array().empty());
}

TEST_CASE("Errors are problem documents with the right status") {
  const Sandbox box;
  const Daemon daemon{box};
  CHECK_THAT(daemon.get("/nowhere", "-i").body, holds("application/problem+json"));
  CHECK(daemon.get("/nowhere").json().at("status") == 404);
  CHECK(daemon.get("/v1/events").status == 405);
  CHECK(daemon.get("/v1/pr?repo=acme/app").status == 400);
  CHECK(daemon.get("/v1/pr?repo=acme/app&pr=twelve").status == 400);
  CHECK(daemon.get("/v1/pr?repo=acme/app&pr=12").status == 404);
  CHECK(daemon.get("/v1/events", "-X POST -H 'Content-Length: 999999999999'").status == 413);
  CHECK(daemon.get("/healthz", "-I").status == 200);
}

TEST_CASE("Pages of verdicts join up, across repositories") {
  const Sandbox box;
  const Daemon daemon{box};
  std::string events;
  for (int pr = 1; pr <= 7; ++pr)
    events += pull_run(pr, 1, "boom\n", {{"repo", pr % 2 == 0 ? "acme/lib" : "acme/app"}});
  daemon.post("/v1/events", events);
  std::string runs;
  for (boost::json::value next(""); !next.is_null();) {
    const auto page = daemon.get("/v1/verdicts?limit=3&after=" + std::string{next.as_string()}).json();
    for (const auto& verdict : page.at("verdicts").as_array()) runs += verdict.at("run").as_string();
    next = page.at("next");
  }
  CHECK(runs == "p1p3p5p7p2p4p6");
}

TEST_CASE("The stream resumes after an id, and resets on one that it cannot resume from") {
  const Sandbox box;
  const Daemon daemon{box};
  daemon.post("/v1/events", pull_run(1, 1, "boom\n"));
  const auto from = [&](const std::string& id) {
    const auto curl =
        box.start("exec curl -sN -H 'Last-Event-ID: " + id + "' --unix-socket api.sock http://localhost/v1/stream");
    REQUIRE(eventually([&] { return has(curl.out(), "data: "); }));
    return curl.out();
  };
  CHECK_THAT(from("1"), holds("id: 2\nevent: pr\n") && !holds("event: verdict"));
  CHECK_THAT(from("999"), holds("id: 2\nevent: reset\n"));
}

TEST_CASE("SIGHUP loads new patterns, and keeps the old ones if the new are bad") {
  const Sandbox box;
  box.write("own.toml", "");
  Daemon daemon{box, "--patterns own.toml"};
  const auto reload = [&](const std::string& regex, const std::string& message) {
    box.write("own.toml", "[[pattern]]\nid = \"own.jam\"\nkind = \"test\"\nregex = '" + regex + "'\n");
    daemon.process().signal(SIGHUP);
    REQUIRE(eventually([&] { return has(daemon.process().err(), message); }));
  };
  box.write("logs/a.json", pull_run(1, 1, "", running));
  box.write("logs/a.log", "the spindle is jammed\n" + failed_test("test_spin"));
  REQUIRE(eventually([&] { return !daemon.published("failure").empty(); }));
  reload("spindle is jammed", "reloaded");
  reload("spindle is (jammed", "the previous patterns remain active");
  CHECK_THAT(daemon.process().err(), holds("own.toml:"));
  box.write("logs/a.json", pull_run(1, 1, "x", no_log));
  daemon.verdict_of("p1");
  CHECK_THAT(daemon.get("/v1/verdicts").body, holds("own.jam"));
}

TEST_CASE("Commands write through the daemon that holds their store") {
  const Sandbox box;
  const Daemon daemon{box};
  box.write("in/a.log", failed_test("test_flush"));
  box.write("in/events.jsonl", pull_run(1, 1, "x", {{"log", nullptr}, {"log_file", "a.log"}}));
  CHECK(box.run("gzip in/a.log && mv in/a.log.gz in/a.log && redcause import --db store.db in/events.jsonl").status ==
        0);
  CHECK(daemon.published("verdict").at(0).at_pointer("/failures/0/subject") == "tests/test_io.py::test_flush");
  CHECK(box.run("redcause verdicts --socket api.sock --json").out ==
        box.run("redcause verdicts --db store.db --json").out);

  const auto second = box.run("redcause serve --db store.db --socket other.sock");
  CHECK(second.status == 3);
  CHECK_THAT(second.err, holds("another redcause is writing"));
  CHECK_THAT(box.run("redcause serve --db other.db --socket api.sock").err, holds("another daemon is listening"));
  CHECK(daemon.get("/healthz").status == 200);
}

TEST_CASE("Secrets reach neither the store nor the stream") {
  const Sandbox box;
  const Daemon daemon{box};
  const auto token = "ghp_" + std::string(18, 'q') + "Zr81Kd03Vb55Xm27Ty";
  box.write("logs/a.json", pull_run(1, 1, "", running));
  box.write("logs/a.log", failed_test("test_login", "ValueError: refused " + token));
  REQUIRE(eventually([&] { return !daemon.published("failure").empty(); }));
  box.write("logs/a.json",
            pull_run(1, 1, "x", {{"log", nullptr}, {"url", "https://ci:" + token + "@ci.example.com/1"}}));
  CHECK(daemon.verdict_of("p1").at("url") == "https://ci.example.com/1");
  CHECK(box.run("cat store.db* | grep -c Zr81Kd03").out == "0\n");
}

TEST_CASE("The demo shows a live failure, the three verdicts and the comment") {
  const Sandbox box;
  // The programs are built already.
  box.write("scripts/build", "");
  const auto demo = box.run("chmod +x scripts/build; cp -rn '" REDCAUSE_SOURCE_DIR
                            "/scripts' .; ln -s '" REDCAUSE_BUILD_DIR "' build; scripts/demo");
  CAPTURE(demo.err);
  CHECK(demo.status == 0);
  CHECK_THAT(demo.out, holds("run 101, line") && holds("### Introduced by this PR") && holds("### Upstream") &&
                           holds("### Flaky"));
}

}  // namespace
}  // namespace redcause::test
