#include "batch/widgets.hpp"

namespace redcause::test {

TEST_CASE("Search says when a line started, and where") {
  const Sandbox box;
  import_history(box, widget_history() +
                          trunk_run(5, "2026-03-02T05:11:00.0000000Z ##[error]Widget \x1B[31mgear\x1B[0m is out\r\n",
                                    {{"id", "other"}, {"job", "other"}}));
  const auto search = [&](const std::string& arguments) {
    return ok(box, "search --db store.db --json " + arguments).rows().at(0);
  };
  const auto found = search("'^Widget gear' --limit 2");
  CHECK(found.at("runs") == 4);
  CHECK(found.at("first").at("run") == "p1");
  CHECK(found.at("first").at("lines") == json::parse(R"([{"line": 6001, "text": "Widget gear came out wobbly"}])"));
  CHECK(found.at("last").at("run") == "other");
  CHECK(found.at("sightings").as_array().size() == 2);
  CHECK(found.at("jobs").at(0) == json::parse(R"({"repo": "acme/app", "job": "test", "runs": 3, "failed": 3,
    "first_seen": "2026-03-02T03:30:00Z", "last_seen": "2026-03-02T04:30:00Z"})"));

  CHECK(search("WOBBLY").at("first").is_null());
  CHECK(search("-i WOBBLY").at("runs") == 4);
  CHECK(search("wobbly --since 2026-03-02T04:00:00Z").at("runs") == 2);
  CHECK(search("'^.' --job test").at("lines") == 4 * 300 + 3 * 302 + 6102);
  CHECK(search("'module_3/' --job test --until 2026-03-02T02:00:00Z").at("last").at("count") == 43);
  CHECK_THAT(ok(box, "search --db store.db lever").out, holds("1 line in 1 run") && holds("201 | Widget lever"));
  for (const auto* regex : {"'('", "''"})
    CHECK(box.run(std::string{"redcause search --db store.db "} + regex).status == 2);

  drop_text(box, "p2");
  CHECK_THAT(ok(box, "search --db store.db lever").err, holds("1 pruned log could not be searched"));
  const auto direct = search("'came out' --limit 200");
  const Daemon daemon{box};
  CHECK(daemon.get("/v1/search?regex=came%20out").json() == direct);
}

TEST_CASE("An export reads back to the same verdicts") {
  const Sandbox box;
  const json::object ruling{{"type", "annotation"}, {"id", "r1"}, {"kind", "overrule"}, {"run", "p2"},
                            {"verdict", "flaky"},   {"by", "me"}, {"why", "a test"}};
  import_history(
      box, widget_history() + change(9, ruling) + change(3, {{"state", "merged"}, {"files", json::array{}}}) +
               pull_run(4, 5, "caf\xE9\n" + failed_test("test_a"), {{"source", "job"}, {"id", "own"}}) +
               pull_run(4, 5, "x", {{"log", nullptr}, {"aliases", json::array{"own"}}}) +
               pull_run(5, 5, failed_test("test_pruned")) + pull_run(6, 5, chatter(6000) + failed_test("test_late")) +
               pull_run(7, 5, "no", {{"junit", R"(<testsuite><testcase name="d"><failure/></testcase></testsuite>)"}}) +
               pull_run(8, 5, "<testsuite>\n" + chatter(2000) + failed_test("test_xml")) +
               pull_run(9, 5, std::string(2 << 20, 'x') + '\n') + commit(1, {{"repo", "acme/lib"}}));
  drop_text(box, "p5");
  drop_text(box, "p6", 2);
  const auto original = verdicts_and_windows(box);
  REQUIRE_THAT(original, holds("test_pruned") && holds("test_late") && holds("overruled"));

  ok(box, "export --db store.db out");
  ok(box, "import --db copy.db out");
  CHECK(verdicts_and_windows(box, "copy.db") == original);
  CHECK_THAT(ok(box, "search --db copy.db --json wobbly").out, holds(R"("pruned":1,"incomplete":1)"));

  const auto refused = box.run("redcause export --db store.db out");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, holds("new or empty"));
  CHECK_THAT(ok(box, "export --db store.db --repo acme/lib lib").err, holds("1 event and 0 logs"));

  box.run("rm store.db*");
  const Daemon daemon{box};
  ok(box, "import --db store.db out");
  CHECK(verdicts_and_windows(box) == original);
  CHECK(daemon.post("/v1/events", pull_run(1, 1, "x", {{"kept_scans", 3}})).status == 400);
}

TEST_CASE("A log that is not UTF-8 is exported as valid JSON, and reads back to the same bytes") {
  const Sandbox box;
  import_history(box, pull_run(1, 1, "caf\xE9\n"));
  ok(box, "export --db store.db out");
  ok(box, "import --db copy.db out");
  ok(box, "export --db copy.db again");
  CHECK(box.run("iconv -f UTF-8 -t UTF-8 out/events.jsonl").status == 0);
  CHECK(box.run("zstd -dc again/logs/*/*").out == "caf\xE9\n");
}

TEST_CASE("Opaque failures are ranked until a pattern explains them") {
  const Sandbox box;
  std::string events = pull_run(1, 1, "The gizmo is sulking\n") + pull_run(2, 1, failed_test("test_a")) +
                       pull_run(3, 1, "x", {{"log", nullptr}});
  for (int pr = 4; pr <= 6; ++pr) events += pull_run(pr, pr, "Widget gear came out wobbly\n");
  import_history(box, events);
  const auto ranked = ok(box, "opaque --db store.db --json").rows();
  REQUIRE(ranked.size() == 2);
  CHECK(ranked[0].at("runs") == 3);
  CHECK(ranked[0].at("last_run") == "p6");
  CHECK(ranked[0].at("failure").at("text") == "Widget gear came out wobbly");
  CHECK_THAT(ok(box, "opaque --db store.db --limit 1").out, holds("3 runs") && !holds("gizmo"));

  ok(box, "reclassify --db store.db --patterns widget.toml");
  CHECK_THAT(ok(box, "opaque --db store.db").out, holds("gizmo") && !holds("Widget"));
}

}  // namespace redcause::test
