#include <fmt/core.h>

#include "base/text.hpp"
#include "verdicts/history.hpp"

namespace redcause::test {
namespace {

const auto flush = failed_test("test_flush");

TEST_CASE_METHOD(History, "A malformed event names its file, line and cause, and changes nothing") {
  add_trunk("P");
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"[1]", "expected one JSON object"},
      {R"({"type":"push"})", "expected one of commit, change, run, annotation"},
      {pull_run(2, 1, "x", {{"conclusion", "red"}}), "\"conclusion\" is \"red\""},
      {pull_run(2, 1, "x", {{"finished_at", "2026-03-02 10:00:00"}}), "with a zone"},
      {pull_run(2, 1, "x", {{"log", nullptr}, {"log_file", "gone.log"}}), "gone.log: No such file"},
      {pull_run(2, 1, "x", {{"junit", "<testsuite"}}), "XML"},
  }));
  box.write("bad.jsonl", pull_run(1, 1, flush) + "\n" + line);
  const auto refused = redcause("import bad.jsonl");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, holds("bad.jsonl:3: ") && holds(cause));
  CHECK(redcause("verdicts --json").out.empty());
}

TEST_CASE_METHOD(History, "Events give the same verdicts however the file was saved") {
  box.write("clean.jsonl", commit(1) + trunk_run(1, "") + pull_run(1, 1, flush));
  const auto clean = box.run("redcause import --db clean.db --emit clean.jsonl").out;
  REQUIRE_THAT(clean, holds("introduced"));
  const std::string save = GENERATE(R"({ printf '\xEF\xBB\xBF'; sed 's/$/\r\n/'; })", "gzip", "zstd", "head -c -1",
                                    R"(sed 's/"failure"/"FAILURE"/; s/T01:30:00Z/ 03:30:00+02:00/')");
  CHECK(box.run(save + " <clean.jsonl | redcause import --db store.db --emit -").out == clean);
}

TEST_CASE_METHOD(History, "A bad setting, flag or store is named") {
  box.write("own.toml", "\n[judge]\nflake_dayz = 3\n");
  CHECK_THAT(redcause("verdicts --config own.toml").err, holds("own.toml:3") && holds("flake_dayz"));
  CHECK_THAT(redcause("verdicts --pr twelve").err, holds("--pr"));
  CHECK_THAT(redcause("verdicts").err, holds("there is no store here"));
  box.write("store.db", "These are my notes, and not a database at all.");
  CHECK(redcause("import /dev/null").status == 2);
  CHECK_THAT(box.run("cat store.db").out, holds("These are my notes"));
}

TEST_CASE_METHOD(History, "The comment answers first, puts the author's own first, and shows like failures once") {
  add_trunk("PFFFP", flush);
  const auto job = [&](const char* name, const std::string& log, boost::json::object fields = {}) {
    fields.insert({{"job", name}, {"id", name}});
    return pull_run(1, 2, log, fields);
  };
  const auto own = failed_test("test_seek");
  add(job("test 1/2", flush) + job("test 2/2", flush) + job("test", own) +
      job("test", own, {{"id", "again"}, {"attempt", 2}}) + job("slow", "linking\n", {{"conclusion", "timed_out"}}) +
      job("silent", "x", {{"log", nullptr}}) + job("docs", "") + job("later", "", {{"conclusion", nullptr}}));
  const auto comment = redcause("comment --repo acme/app --pr 1").out;
  CAPTURE(comment);
  CHECK(comment.starts_with("**1/5 failed jobs: introduced by this PR.**"));
  CHECK_THAT(comment, holds("**2/5: upstream.** Trunk was broken at your base `c2`, from 02:00 to 05:00 UTC on 2 March "
                            "(3 commits, `c2` to `c4`). It has the fix now: rebase."));
  CHECK_THAT(comment, holds("git rebase c5") && holds("both attempts") && holds("1 pending") &&
                          holds("**Timed out**") && holds("**No log**"));
  const auto* title = "**`tests/test_io.py::test_flush`**";
  CHECK(comment.find("test_seek") < comment.find(title));
  CHECK(comment.find(title) == comment.rfind(title));

  add(change(1, {{"head", "fixed"}, {"time", "2026-03-03T00:00:00Z"}}) + pull_run(1, 5, "", {{"commit", "fixed"}}));
  CHECK(redcause("comment --repo acme/app --pr 1").out.starts_with("**No failures.**"));
  CHECK(verdict("again").at("superseded") == true);
}

TEST_CASE_METHOD(History, "Log text stays text in the comment") {
  const std::string hostile = "```` @everyone </details> <img src=x> [a](b) #1";
  add(pull_run(
          1, 1,
          "````\n/close\n" + failed_test("test_x", "Error: " + hostile + "\r/merge") + failed_test("test_y", hostile),
          {{"job", "a` @team\n/close"}, {"base", "` @team"}, {"url", "https://ci.example.com/) @team"}}) +
      pull_run(1, 1, "x", {{"id", "b"}, {"url", "javascript:alert(1)"}}));
  const auto comment = redcause("comment --repo acme/app --pr 1").out;
  CAPTURE(comment);
  // What a renderer would leave outside code: a fence or a span ends at as many backticks as began it.
  std::string prose;
  for (std::size_t at = 0; at < comment.size();) {
    if (comment[at] != '`') {
      prose += comment[at++];
      continue;
    }
    const auto run_at = [&](std::size_t start) {
      return std::min(comment.find_first_not_of('`', start), comment.size()) - start;
    };
    const auto length = run_at(at);
    do {
      at = comment.find('`', at + run_at(at));
      REQUIRE(at != std::string::npos);
    } while (run_at(at) != length);
    at += length;
  }
  CHECK_THAT(prose, !holds("@") && !holds("<img") && !holds("#1") && !holds("javascript"));
  CHECK_THAT(comment, holds("@everyone") && !holds("\n/") && !holds("\r"));
}

TEST_CASE_METHOD(History, "The comment fits the forge's limit however much has failed") {
  std::string events;
  for (int job = 0; job < 30; ++job) {
    std::string log;
    for (int test = 0; test < 40; ++test)
      log += failed_test(fmt::format("test_{}_{}", job, test), "OSError: " + std::string(400, 'x'));
    events += pull_run(1, 1, log, {{"id", job}, {"job", fmt::format("job-{}", job)}});
  }
  add(events);
  const auto comment = redcause("comment --repo acme/app --pr 1").out;
  CHECK(comment.size() <= 60'000);
  CHECK_THAT(comment, holds("30/30") && holds("more failures"));
}

TEST_CASE_METHOD(History, "The viable commit is green on every job that usually runs") {
  add_trunk("PPPPF", flush);
  for (const int number : {1, 2, 3}) add(trunk_run(number, "", {{"job", "lint"}, {"id", number}}));
  add(trunk_run(1, "", {{"job", "nightly"}, {"id", "n"}}) +
      trunk_run(3, flush, {{"job", "extra"}, {"id", "e"}, {"required", false}}));
  CHECK(redcause("viable").out == "c3\n");
  CHECK(redcause("viable --job 'te*'").out == "c4\n");
  CHECK(redcause("viable --job nightly --job test").out == "c1\n");
  CHECK(redcause("viable --job deploy").status == 1);
  CHECK(redcause("viable --branch release").status == 2);
}

TEST_CASE_METHOD(History, "A ruling is previewed, recorded with its author, expires and can be withdrawn") {
  add_trunk("P");
  add(pull_run(1, 1, flush) + pull_run(2, 1, flush, {{"finished_at", "2026-05-01T00:00:00Z"}}));
  const std::string signature{verdict("p1").at_pointer("/failures/0/signature").as_string()};
  const auto rule = "rulings flake " + signature + " --repo acme/app --by oncall --why 'a race' --until 2026-03-31";

  const auto preview = redcause(rule);
  CHECK(preview.status == 1);
  CHECK_THAT(preview.out, holds("would newly excuse 1, of which 1 were judged introduced") && holds("run p1"));
  CHECK(verdict("p1").at("verdict") == "introduced");

  REQUIRE(redcause(rule + " --yes").status == 0);
  CHECK(judged("p1") == "flaky ruled_flake retry");
  CHECK(verdict("p2").at("verdict") == "introduced");
  CHECK_THAT(redcause("comment --repo acme/app --pr 1").out, holds("`oncall` ruled it a known flake: `a race`"));

  const std::string id{redcause("rulings list --json").rows().at(0).at("id").as_string()};
  REQUIRE(redcause("rulings withdraw " + id + " --repo acme/app --why fixed").status == 0);
  CHECK(verdict("p1").at("verdict") == "introduced");
  CHECK_THAT(redcause("rulings list").out, holds("withdrawn"));
}

TEST_CASE_METHOD(History, "A job can be ruled unstable and a run overruled, but a generic line carries no ruling") {
  add(pull_run(1, 1, "something is off\n") + pull_run(2, 1, flush, {{"job", "gpu (a)"}}));
  const std::string signature{verdict("p1").at_pointer("/failures/0/signature").as_string()};
  const std::string signed_off = " --repo acme/app --why because --yes";
  const auto refused = redcause("rulings breakage " + signature + signed_off);
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, holds("generic line"));
  CHECK(redcause("rulings unstable '*'" + signed_off).status == 2);

  REQUIRE(redcause("rulings unstable 'gpu *'" + signed_off).status == 0);
  REQUIRE(redcause("rulings overrule p1 --verdict upstream" + signed_off).status == 0);
  CHECK(judged("p2") == "flaky unstable_job none");
  CHECK(judged("p1") == "upstream overruled none");
}

}  // namespace
}  // namespace redcause::test
