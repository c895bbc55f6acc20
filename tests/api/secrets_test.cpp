#include <csignal>

#include "api/served.hpp"
#include "base/file.hpp"
#include "store/logs.hpp"
#include "store/open.hpp"

namespace redcause::test {
namespace {

/// Every planted secret holds this, and nothing else does.
const std::string mark = "Zq7PLANTEDx9";

std::string report_with(const std::string& secret) {
  return fmt::format(
      R"(<testsuite name="s {0} " time="9"><testcase classname="c {0} " name="t[{0}]" file="a {0}" time="9">)"
      R"(<failure message="m {0}">at {0}</failure><system-out>{0}</system-out></testcase>)"
      R"(<testcase name="r[{0}]" time="3"><flakyFailure message="f {0}"/></testcase></testsuite>)",
      secret);
}

TEST_CASE("Planted secrets reach no store, comment, page, export or journal line") {
  const Sandbox box;
  const auto own_token = mark + "-the-daemons-token";
  const auto link_secret = mark + "-the-links-secret";
  box.write("own.token", own_token);
  box.write("link.key", link_secret);
  box.write("conf", "public_url = 'https://ci.example'\nlink_key_file = 'link.key'\n[[token]]\nfile = 'own.token'\n");
  Daemon daemon{box, "--config conf"};
  std::string seen;
  int pr = 0;
  for (const auto& secret : {"ghp_" + mark + "abcdefghijklmnopqrstuvwx", own_token, link_secret,
                             "https://ci:" + mark + "@example.com/x", "DEPLOY_TOKEN=" + mark}) {
    const auto half = secret.find(mark) + mark.size() / 2;
    const auto head = secret.substr(0, half);
    const auto tail = secret.substr(half);
    const auto log = fmt::format(
        "##[group]Run use {0}\nuse {0}\n##[endgroup]\nwith {1}\x1b[31m{2}\x1b[0m\r{0}\n{3}"
        "9.00s call     tests/test_io.py::test_slow[ {0} ]\n",
        secret, head, tail, failed_test("test_a", "refused " + secret));
    const boost::json::object fields{{"url", "https://ci.example/?a=1&b " + secret},
                                     {"step", "use " + secret},
                                     {"runner", secret},
                                     {"job", "test " + secret},
                                     {"junit", report_with(secret)}};
    const auto bare = [&](int number, boost::json::object more) {
      more.insert({{"log", nullptr}, {"step", "use " + secret}, {"job", "test " + secret}});
      return pull_run(number, 1, "x", more);
    };
    ++pr;
    REQUIRE(daemon.post("/v1/events", change(pr, {{"author", secret}}) + pull_run(pr, 1, log, fields)).status == 200);
    seen += daemon
                .post("/v1/rulings",
                      fmt::format(
                          R"({{"type":"annotation","repo":"acme/app","id":"r{0}","kind":"overrule",)"
                          R"("run":"p{0}","verdict":"flaky","by":"me","why":"see {1}","time":"2026-03-03T00:00:00Z"}})",
                          pr, secret))
                .body;

    // A followed log, with a write that ends inside the secret.
    const auto name = fmt::format("logs/w{}", ++pr);
    box.write(name + ".log", "first\nthen " + head);
    box.write(name + ".json", bare(pr, {{"conclusion", nullptr}}));
    REQUIRE(eventually([&] { return has(daemon.get(fmt::format("/v1/lines?id=p{}", pr)).body, "first"); }));
    box.append(name + ".log", fmt::format("{}\n{}", tail, log));
    box.write(name + ".json", bare(pr, {}));
    daemon.verdict_of(fmt::format("p{}", pr));

    // An upload, likewise.
    box.write("event", bare(++pr, {}));
    for (const auto& [bytes, query] : {std::pair{head, std::string{"offset=0"}},
                                       {fmt::format("{}\n{}", tail, log), fmt::format("offset={}&done=1", half)}}) {
      box.write("chunk", bytes);
      const auto answer = daemon.get("/v1/log?part=a&" + query, "--url-query event@event --data-binary @chunk");
      REQUIRE(answer.status == 200);
      seen += answer.body;
    }

    // Errors that quote their input, whole and at a length where it might be cut.
    for (const auto& value : {secret, std::string(62, 'a') + ' ' + secret}) {
      const auto bad = bare(900, {{"conclusion", value}});
      const auto refusal = daemon.post("/v1/events", bad);
      CHECK(refusal.status == 400);
      seen += refusal.body;
      const auto stem = fmt::format("bad{}-{}", pr, value.size());
      box.write("logs/" + stem + ".log", "x\n");
      box.write("logs/" + stem + ".json", bad);
      CHECK(eventually([&] { return has(daemon.process().err(), stem + ".json: \"conclusion\""); }));
    }
  }

  for (int each = 1; each <= pr; ++each) {
    for (const auto* route : {"comment", "pr", "run", "lines", "timing"}) {
      const auto answer = daemon.get(fmt::format("/v1/{0}?repo=acme/app&pr={1}&id=p{1}", route, each));
      CHECK(answer.status == 200);
      seen += answer.body;
    }
  }
  CHECK(daemon.get("/v1/rulings").json().at("rulings").as_array().size() == 5);
  REQUIRE(box.run("redcause export --db store.db out").status == 0);
  seen += box.run("cat out/events.jsonl store.db store.db-wal").out + daemon.process().err();
  const auto db = open_for_reading(box / "store.db");
  for (const auto log : db->column<LogId>("SELECT DISTINCT log FROM frames")) {
    read_log(*db, log, [&](LineNumber, std::string_view lines) { return !seen.append(lines).empty(); });
  }
  CHECK(has(seen, "with ghp_****"));
  for (const auto& half : {mark.substr(0, mark.size() / 2), mark.substr(mark.size() / 2)}) {
    const auto at = seen.find(half);
    INFO((at == std::string::npos ? "" : printable(seen.substr(at - 150, 300))));
    CHECK(at == std::string::npos);
  }
}

TEST_CASE("A reported test is not excused by one whose name differs only in a secret") {
  const Sandbox box;
  const Daemon daemon{box};
  const auto failing = [](const char* password) {
    return boost::json::object{
        {"junit", fmt::format(R"(<testsuite><testcase name="rejects password={}"><failure message="no"/></testcase>)"
                              "</testsuite>",
                              password)}};
  };
  daemon.post("/v1/events", commit(1) + trunk_run(1, "x\n", failing("hunter2000")) +
                                pull_run(1, 1, "x\n", failing("hunter2000")) +
                                pull_run(2, 1, "x\n", failing("hunter2001")));
  CHECK(daemon.verdict_of("p1").at("verdict") == "upstream");
  CHECK(daemon.verdict_of("p2").at("verdict") != "upstream");
}

TEST_CASE("Jobs whose names differ only in a secret stay two jobs") {
  const Sandbox box;
  const Daemon daemon{box};
  daemon.post("/v1/events", pull_run(1, 1, "x\n", {{"job", "test API_KEY=first"}}) +
                                pull_run(1, 1, "", {{"id", "b"}, {"attempt", 2}, {"job", "test API_KEY=other"}}));
  CHECK(daemon.get("/v1/pr?repo=acme/app&pr=1").json().at("jobs").as_array().size() == 2);
}

}  // namespace
}  // namespace redcause::test
