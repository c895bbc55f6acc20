#include <fmt/core.h>

#include "verdict/family.hpp"
#include "verdicts/history.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

const auto flush = failed_test("test_flush");
const std::string no_host =
    "fatal: unable to access 'https://git.example.com/a/': Could not resolve host: git.example.com\n";

json::object retry(const std::string& id, int attempt = 2) {
  return {{"id", id}, {"attempt", attempt}};
}

/// PRs from 50 up that failed on c1 and then passed on a retry.
std::string flakes(const std::string& log, int count) {
  std::string events;
  for (int pr = 50; pr < 50 + count; ++pr) {
    events += change(pr) + pull_run(pr, 1, log) + pull_run(pr, 1, "", retry(fmt::format("p{}-again", pr)));
  }
  return events;
}

TEST_CASE_METHOD(History, "Trunk's state around the base decides") {
  const auto [trunk, expected] = GENERATE(table<std::string, std::string>({
      {"PPP", "introduced base_passed fix"},
      {"FFP", "introduced base_passed fix"},
      {"PFF", "upstream broken_at_base wait"},
      {"PFFFP", "upstream broken_at_base rebase"},
      {"PFFPFF", "upstream broken_at_base wait"},
      {"PF-F", "upstream broken_around_base wait"},
      {"PF-", "upstream others_fail_alike wait"},
      {"P--P", "introduced base_passed fix"},
      {"PP-", "unknown base_untested wait"},
      {"PP", "unknown base_unknown retry"},
  }));
  CAPTURE(trunk);
  add_trunk(trunk, flush);
  add(pull_run(1, 3, flush));
  CHECK(judged("p1") == expected);
}

TEST_CASE_METHOD(History, "A run takes its worst failure, so trunk's does not hide the PR's own") {
  add_trunk("PFF", flush);
  add(pull_run(1, 3, flush + failed_test("test_seek")) + pull_run(2, 3, failed_test("test_flush", "KeyError: 'size'")));
  CHECK(judged("p1") == "introduced base_passed fix");
  CHECK(verdict("p1").at_pointer("/failures/0/verdict") == "upstream");
  CHECK(verdict("p2").at("verdict") != "upstream");
}

TEST_CASE_METHOD(History, "A quoted end marker does not hide the PR's own failure") {
  add_trunk("PFF", flush);
  add(pull_run(1, 3, failed_test("test_seek") + "Finished: SUCCESS\n" + flush + "Finished: FAILURE\n"));
  CHECK(judged("p1") == "introduced base_passed fix");
}

TEST_CASE_METHOD(History, "A window spans unbuilt commits, shards and jobs, and names its suspects and its revert") {
  add(commit(6, {{"reverts", "c2"}}));
  add_trunk("P-F-FP", flush);
  add(trunk_run(1, "", {{"id", "m1"}, {"job", "mac 1/2"}}) + trunk_run(3, flush, {{"id", "m3"}, {"job", "mac 2/2"}}));
  const auto windows = redcause("windows --json").rows();
  REQUIRE(windows.size() == 1);
  const auto& window = windows.front();
  CHECK(json::array{window.at("last_good"), window.at("first_bad"), window.at("last_bad"), window.at("fixed_by")} ==
        json::array{"c1", "c3", "c5", "c6"});
  CHECK(window.at("commits") == 3);
  CHECK(window.at("jobs") == json::array{"mac 2/2", "test"});
  CHECK(window.at("suspects").as_array().size() == 2);
  CHECK(window.at("culprit") == "c2");
  CHECK_THAT(redcause("windows").out, holds("c6 reverted c2"));
}

TEST_CASE_METHOD(History, "Trunk's own runs name the commit that broke it, and a lone failure blames nobody") {
  add_trunk("PFFPPFP", flush);
  CHECK(judged("t2") == "introduced base_passed fix");
  CHECK(judged("t3") == "upstream broken_at_base none");
  CHECK(judged("t6") == "flaky passed_on_later_commits none");
  CHECK(redcause("windows --json").rows().size() == 1);

  // A PR on that commit fails alike, so it was broken after all.
  add(pull_run(1, 6, flush));
  CHECK(verdict("t6").at("verdict") == "introduced");
  CHECK(redcause("windows --json").rows().size() == 2);
}

TEST_CASE_METHOD(History, "A guessed line or a missing log is not excused because trunk passes later") {
  add_trunk("P-P");
  add(GENERATE(trunk_run(2, "the gizmo is askew\n"), trunk_run(2, "x", {{"log", nullptr}})));
  CHECK(verdict("t2").at("verdict") == "unknown");
}

TEST_CASE_METHOD(History, "A flake's record excuses that failure, but not another reason or a third attempt") {
  add_trunk("PP");
  add(flakes(flush, 3) + pull_run(1, 2, flush) + pull_run(2, 2, failed_test("test_flush", "KeyError: 'size'")));
  CHECK(judged("p50") == "flaky passed_on_retry none");
  CHECK(judged("p1") == "flaky known_flake retry");
  CHECK(judged("p2") == "introduced base_passed fix");
  const auto ranked = redcause("flaky --json").rows();
  REQUIRE(ranked.size() == 1);
  CHECK(ranked.front().at("runs") == 4);
  CHECK(ranked.front().at("minutes") == 80);
  CHECK_THAT(redcause("explain p1").out, holds("known_flake") && holds("fails alike") && holds("run p50"));

  add(pull_run(1, 2, flush, retry("b", 2)) + pull_run(1, 2, flush, retry("c", 3)));
  CHECK(judged("p1") == "introduced base_passed fix");
}

TEST_CASE_METHOD(History, "Only a sure pass on the same base is a passing retry") {
  add_trunk("P");
  SECTION("a retry that failed for another test may have stopped there") {
    add(pull_run(1, 1, flush) + pull_run(1, 1, failed_test("test_early"), retry("again")));
  }
  SECTION("trunk may have moved since an earlier pass") {
    const json::object no_base{{"base", nullptr}, {"attempt", 2}};
    add(pull_run(1, 1, "", {{"id", "earlier"}, {"base", nullptr}}) +
        pull_run(1, 1, "io.c:3:1: error: 'flush' undeclared\n", no_base));
  }
  CHECK_THAT(judged("p1"), !holds("flaky ") && !holds("upstream"));
}

TEST_CASE_METHOD(History, "A sibling that is always red does not excuse the job that passes") {
  add_trunk("PP-");
  for (const int number : {1, 2, 3}) add(trunk_run(number, flush, {{"job", "test (windows)"}, {"id", number}}));
  add(pull_run(1, 3, flush));
  CHECK(verdict("p1").at("verdict") == "unknown");
}

TEST_CASE_METHOD(History, "Nobody vouches for themselves") {
  add_trunk("PP");
  const json::object link =
      GENERATE(json::object{{"author", "USER1"}}, json::object{{"parent_pr", 1}}, json::object{{"patch_id", "same"}});
  add(change(1, {{"patch_id", "same"}}) + pull_run(1, 2, flush));
  add(change(2, link) + pull_run(2, 1, flush) + pull_run(2, 1, "", retry("again")));
  CHECK(verdict("p1").at("verdict") == "introduced");
}

TEST_CASE_METHOD(History, "A change that was reverted cannot lean on the breakage that it caused") {
  add(commit(2, {{"pr", 1}}) + commit(4, {{"reverts", "c2"}}));
  add_trunk("PFFP", flush);
  add(change(1) + pull_run(1, 3, flush) + pull_run(2, 3, flush));
  CHECK(judged("p1") == "introduced reverted_landing fix");
  CHECK(verdict("p2").at("commands").as_array().at(1) == "git rebase c4");
}

TEST_CASE_METHOD(History, "What a job claims excuses nothing until it is confirmed") {
  add_trunk("P-");
  add(pull_run(1, 2, flush) + pull_run(1, 2, "", {{"id", "again"}, {"attempt", 2}, {"source", "job"}}) +
      trunk_run(2, flush, {{"source", "job"}}));
  CHECK(verdict("p1").at("verdict") == "unknown");
  CHECK(verdict("p1").at("superseded") == false);
  add(trunk_run(2, "x", {{"log", nullptr}, {"source", "forge"}}));
  CHECK(verdict("p1").at("verdict") == "unknown");
  add(trunk_run(2, flush, {{"source", "forge"}}));
  CHECK(verdict("p1").at("verdict") == "upstream");
}

TEST_CASE_METHOD(History, "A network fault is excused once, and again only in an outage") {
  add_trunk("P");
  add(change(1) + pull_run(1, 1, no_host) + pull_run(1, 1, no_host, retry("again")));
  CHECK(judged("p1") == "flaky infrastructure retry");
  CHECK(verdict("p1").at("masked") == true);
  CHECK(verdict("again").at("verdict") == "unknown");
  add(change(2) + pull_run(2, 1, no_host) + change(3) + pull_run(3, 1, no_host));
  CHECK(judged("again") == "flaky outage retry");
}

TEST_CASE_METHOD(History, "A fault of the infrastructure that lasts for hours is not worth a retry") {
  add(pull_run(1, 1, no_host) + pull_run(2, 4, no_host) + pull_run(3, 7, no_host));
  CHECK(judged("p3") == "upstream environment wait");
  add(pull_run(4, 5, ""));
  CHECK(judged("p3") == "flaky infrastructure retry");
}

TEST_CASE_METHOD(History, "A name server on loopback is not the job's own server") {
  add(pull_run(1, 1,
               "go: example.com/a@v1.0.0: dial tcp: lookup proxy.example.com on 127.0.0.53:53: server misbehaving\n"));
  CHECK(judged("p1") == "flaky infrastructure retry");
}

TEST_CASE_METHOD(History, "Missing logs, bare exit codes and nameless timeouts match nothing") {
  const json::object fields =
      GENERATE(json::object{{"log", nullptr}}, json::object{{"log", "##[error]Process completed with exit code 1.\n"}},
               json::object{{"log", "building\n"}, {"conclusion", "timed_out"}});
  add_trunk("P--");
  add(trunk_run(2, "x", fields) + trunk_run(3, "x", fields) + pull_run(1, 3, "x", fields));
  CHECK(verdict("p1").at("verdict") == "unknown");
}

TEST_CASE_METHOD(History, "A check that fails on old bases alone is a stale base") {
  add_trunk("PPPP");
  for (const int pr : {1, 2, 3})
    add(change(pr) +
        pull_run(pr, 1, flush, {{"started_at", "2026-03-02T05:00:00Z"}, {"finished_at", "2026-03-02T05:20:00Z"}}));
  add(pull_run(4, 4, "", {{"started_at", "2026-03-02T05:05:00Z"}}));
  CHECK(judged("p1") == "upstream stale_base rebase");
  CHECK(verdict("p1").at("masked") == true);
}

TEST_CASE_METHOD(History, "Old bases that fail days apart are stale, unless one passes in between") {
  add_trunk("PPPP");
  const auto on = [](int date) -> json::object {
    return {{"started_at", fmt::format("2026-03-{}T10:00:00Z", date)},
            {"finished_at", fmt::format("2026-03-{}T10:20:00Z", date)}};
  };
  auto again = on(10);
  again.insert({{"id", "again"}, {"attempt", 2}});
  add(pull_run(1, 2, flush, on(10)) + pull_run(1, 2, flush, again) + pull_run(2, 3, flush, on(15)) +
      pull_run(3, 1, flush, on(20)));
  CHECK(judged("p3") == "upstream environment wait");
  add(commit(5) + trunk_run(5, "", on(16)));
  CHECK(verdict("p3").at("rebase_onto") == "c5");
  add(pull_run(4, 2, "", on(17)));
  CHECK(verdict("p3").at("verdict") == "introduced");
}

TEST_CASE_METHOD(History, "Heads whose shards are still running do not hide a pass between two failures") {
  const auto shard = [](int pr, int number, const std::string& log, int hour) {
    return pull_run(pr, 1, log,
                    {{"id", fmt::format("p{}-{}", pr, number)},
                     {"job", fmt::format("test {}/2", number)},
                     {"started_at", fmt::format("2026-03-10T{:02}:00:00Z", hour)},
                     {"finished_at", fmt::format("2026-03-10T{:02}:30:00Z", hour)}});
  };
  auto events = commit(1) + shard(1, 1, flush, 1) + shard(2, 1, flush, 2) + shard(3, 1, "", 3) + shard(3, 2, "", 3);
  for (int pr = 4; pr < 9; ++pr) events += shard(pr, 2, "", pr);
  add(events + shard(9, 1, flush, 9));
  CHECK(verdict("p9-1").at("verdict") != "upstream");
}

TEST_CASE_METHOD(History, "A witness that ran on excuses a run that stopped at that failure, which is masked") {
  add_trunk("PF-", flush);
  add(pull_run(1, 3, flush + "!!!!!!!! stopping after 1 failures !!!!!!!!\n"));
  CHECK(verdict("p1").at("verdict") == "upstream");
  CHECK(verdict("p1").at("masked") == true);
}

TEST_CASE_METHOD(History, "A flake with a short name explains the line that lists it, beside trunk's failure") {
  const std::string flake =
      "[ RUN      ] Net.Drain\nnet_test.cc:6: Failure\nValue of: ready()\n[  FAILED  ] Net.Drain (15 ms)\n";
  add_trunk("PF", flush);
  add(pull_run(1, 2, flake + flush) + pull_run(1, 2, "[       OK ] Net.Drain (9 ms)\n" + flush, retry("again")));
  CHECK(verdict("p1").at("failures").as_array().size() == 2);
  CHECK(verdict("p1").at("verdict") != "unknown");
}

TEST_CASE_METHOD(History, "A test whose name is a plain word explains only a line that gives its result") {
  const std::string schema = "not ok 2 - schema\n  ---\n  error: 'got 70, want 90'\n  ...\n1..2\n";
  add_trunk("PF", schema);
  add(pull_run(1, 2, schema + "schema check failed: 3 tables differ\n") + pull_run(2, 2, schema + "schema FAILED\n"));
  CHECK(verdict("p1").at("verdict") != "upstream");
  CHECK(verdict("p2").at("verdict") == "upstream");
}

TEST_CASE_METHOD(History, "With no base, trunk's latest run at the time is the evidence") {
  add_trunk("PFF", flush);
  add(pull_run(1, 4, flush, {{"base", nullptr}}) + pull_run(2, 1, flush, {{"base", nullptr}}));
  CHECK(judged("p1") == "upstream broken_at_the_time wait");
  CHECK(judged("p2") == "unknown base_unknown retry");
}

TEST_CASE_METHOD(History, "Impossible histories give cautious verdicts") {
  SECTION("a cycle of parents") {
    add(commit(1, {{"parent", "c3"}}) + commit(2) + commit(3) + commit(4, {{"parent", "c4"}}) + trunk_run(1, ""));
    add(pull_run(1, 4, flush));
  }
  SECTION("a force push that dropped the broken commit") {
    add_trunk("PF", flush);
    add(commit(3, {{"parent", "c1"}}) + pull_run(1, 3, flush));
  }
  CHECK(verdict("p1").at("verdict") == "unknown");
  CHECK(redcause("windows").status == 0);
  CHECK(redcause("viable").status <= 1);
}

TEST_CASE("Shards and runners fall into one family, and platforms and versions stay apart") {
  const auto [a, b, same] = GENERATE(table<std::string, std::string, bool>({
      {"test (default, 2, 4, linux.2xlarge)", "test (default, 1, 5, linux.4xlarge)", true},
      {"rspec 3/10", "rspec 10/10", true},
      {"test-shard-3", "test-shard-12", true},
      {"e2e (1 of 3)", "e2e (2 of 3)", true},
      {"test (default, 2, 4, linux.2xlarge)", "test (default, 2, 4, windows.4xlarge)", false},
      {"test (default, 2, 4)", "test (slow, 2, 4)", false},
      {"test (3.11)", "test (3.12)", false},
      {"test-go 1/4", "test-go 3/4", true},
      {"test: [1, 4]", "test: [2, 4]", true},
      {"unit-tests-1", "unit-tests-2", true},
      {"test (a, 1, 2, macos-13-xlarge)", "test (a, 1, 2, macos-14-xlarge)", false},
      {"test (pg, 12, 18)", "test (pg, 14, 18)", false},
      {"node 18", "node 20", false},
      {"test (ubuntu-latest, 6)", "test (ubuntu-latest, 7)", false},
      {"build (8, 17)", "build (11, 17)", false},
  }));
  CAPTURE(a, b);
  CHECK((family_of("r", a).name == family_of("r", b).name) == same);
}

TEST_CASE_METHOD(History, "A setting overrides the guess at families, and reaches stored verdicts") {
  add_trunk("-");
  add(trunk_run(1, "", {{"job", "red"}}) + trunk_run(1, "", {{"job", "blue"}, {"id", "b"}}) +
      pull_run(1, 1, flush, {{"job", "green"}}));
  add(trunk_run(1, flush, {{"job", "pink"}, {"id", "k"}}));
  const auto before = verdict("p1").at("reason");
  box.write("own.toml", "[[family]]\nname = 'colours'\njobs = ['green', 'pink']\n");
  REQUIRE(redcause("import /dev/null --config own.toml").status == 0);
  CHECK(before != "broken_at_base");
  CHECK(verdict("p1").at("reason") == "broken_at_base");
}

}  // namespace
}  // namespace redcause::test
