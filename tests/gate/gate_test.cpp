#include <boost/json/array.hpp>

#include "base/text.hpp"
#include "store/database.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

/// A run of PR 1 on c2, whose id is its job's name.
std::string job(const std::string& name, const std::string& log, json::object fields = {}) {
  fields.insert({{"id", name}, {"job", name}});
  return pull_run(1, 2, log, fields);
}

std::string ended(const std::string& name, const json::value& conclusion) {
  return job(name, "", {{"conclusion", conclusion}});
}

/// The job "test" of PR 1 fails as trunk does.
std::string excused() {
  return trunk_run(1, "") + trunk_run(2, failed_test("test_old")) + job("test", failed_test("test_old"));
}

std::string introduced() {
  return trunk_run(2, "", {{"id", "u2"}, {"job", "unit"}}) + job("unit", failed_test("test_new"));
}

std::string needs(std::initializer_list<json::value_ref> names) {
  return change(1, {{"required_jobs", json::array(names)}});
}

struct Checked {
  explicit Checked(const std::string& events, const std::string& repo_keys = "") {
    box.write("events", commit(1) + commit(2) + change(1) + events);
    box.write("conf", "db = 'store.db'\nsocket = 'none'\n[[repo]]\nname = 'acme/*'\n" + repo_keys);
    REQUIRE(box.run("redcause import --config conf events").status == 0);
  }

  [[nodiscard]] Finished run(const std::string& command) const {
    return box.run("redcause " + command + " --config conf --repo acme/app --pr 1");
  }

  /// "pass", or "pending" or "blocked" with each job and why.
  [[nodiscard]] std::string answer(const std::string& flags = "") const {
    const auto finished = run("check --json " + flags);
    const auto gate = finished.rows().at(0);
    CHECK(finished.status == (gate.at("pass") == true ? 0 : 1));
    std::string text = gate.at("pass") == true ? "pass" : gate.at("pending") == true ? "pending" : "blocked";
    for (const auto& one : gate.at("blocking").as_array()) {
      text.append(" ").append(one.at("job").as_string()).append(":").append(one.at("why").as_string());
    }
    return text;
  }

  Sandbox box;
};

std::string gate(const std::string& events, const std::string& repo_keys = "") {
  return Checked{events, repo_keys}.answer();
}

TEST_CASE("The gate passes what passed or is excused, and names the rest, worst first") {
  CHECK(gate(job("lint", "") + excused()) == "pass");
  CHECK(gate(excused() + ended("docs", nullptr)) == "pending docs:running");
  CHECK(gate(ended("a", nullptr) + ended("b", "cancelled") + introduced()) ==
        "blocked unit:introduced b:cancelled a:running");
  CHECK(gate(job("test", "", {{"conclusion", "failure"}, {"log", nullptr}})) == "blocked test:unknown");
  CHECK(gate(introduced() + job("unit", "", {{"id", "again"}, {"attempt", 2}})) == "pass");
  CHECK(gate(job("lint", "") + job("unit", failed_test("test_new"), {{"required", false}})) == "pass");

  const std::string error = "src/io.c:4:1: error: unknown type name 'size'\nmake: *** [Makefile:2: all] Error 1\n";
  CHECK(gate(trunk_run(1, "") + trunk_run(2, error) + job("test", error)) == "blocked test:masked");

  const auto text = Checked{introduced()}.run("check");
  CHECK_THAT(text.out, holds("blocked: `unit` failed because of this PR.\n  introduced   unit  run unit\n"));
}

TEST_CASE("An excuse that is only likely blocks and says what would prove it, unless the repository accepts it") {
  const auto likely = trunk_run(1, failed_test("test_old")) + job("test", failed_test("test_old"));
  CHECK(gate(likely) == "blocked test:unproven");
  CHECK_THAT(Checked{likely}.run("check").out, holds("in a trunk run of this job at the base `c2` would prove it"));
  CHECK(gate(likely, "accept_likely_excuses = true") == "pass");
  CHECK(gate(likely + trunk_run(2, failed_test("test_old"))) == "pass");
}

TEST_CASE("A head that nothing has tested does not pass") {
  CHECK(gate("") == "pending *:not_started");
  CHECK(gate(ended("test", "skipped") + job("cla", "", {{"external", true}})) == "pending *:not_started");
  CHECK(gate(job("test", "") + change(1, {{"head", "later"}, {"time", "2026-03-03T00:00:00Z"}})) ==
        "pending *:not_started");
  const Checked green{job("test", "")};
  CHECK(green.answer("--head h1") == "pass");
  CHECK(green.answer("--head later") == "pending *:not_started");
}

TEST_CASE("The forge and the configuration both name required jobs") {
  CHECK(gate(needs({"lint", "build"}) + job("lint", ""), "required_jobs = ['e2e *', 'build']") ==
        "pending build:not_started e2e *:not_started");
  CHECK(gate(needs({"lint"}) + job("CI / lint", "") + introduced()) == "pass");
  CHECK(gate(job("e2e 1", "") + job("e2e 2", "", {{"conclusion", "cancelled"}, {"required", false}}),
             "required_jobs = ['e2e *']") == "blocked e2e 2:cancelled");
}

/// PRs from 10 up, each of which passed `lint` and then the other job.
std::string earlier_pulls(int count, const std::string& other, const char* file = "lib/cart.py") {
  std::string events;
  for (int pr = 10; pr < 10 + count; ++pr) {
    events += change(pr, {{"files", json::array{file}}}) + pull_run(pr, 1, "", {{"job", "lint"}}) +
              pull_run(pr, 1, "", {{"job", other}, {"id", -pr}});
  }
  return events;
}

TEST_CASE("With no list, the gate waits for the jobs that nearly every recent PR ran") {
  const auto usual = earlier_pulls(10, "unit") + job("lint", "");
  const Checked early{usual + trunk_run(1, "", {{"job", "nightly"}})};
  CHECK(early.answer() == "pending unit:not_started");
  CHECK(early.run("check --json").rows().at(0).at("recheck_at").is_string());
  CHECK_THAT(early.run("comment").out, holds("Still to report: `unit`") && !holds("No failures"));
  CHECK(gate(usual + job("unit", "")) == "pass");
  CHECK(gate(usual, "required_jobs = ['lint']") == "pass");
  CHECK(gate(earlier_pulls(2, "unit") + job("lint", "")) == "pass");

  // Other PRs that have only just started do not make the job look rare.
  std::string burst;
  for (const int pr : {2, 3, 4})
    burst += pull_run(pr, 2, "", {{"job", "lint"}, {"started_at", "2026-03-02T02:20:00Z"}});
  CHECK(gate(usual + burst) == "pending unit:not_started");
}

TEST_CASE("A usual job that is not meant for this PR does not block for good") {
  const auto usual = earlier_pulls(10, "unit") + job("lint", "");
  const auto documents = [](int pr) { return change(pr, {{"files", json::array{"docs/guide.md"}}}); };
  CHECK(gate(usual + documents(1)) == "pending unit:not_started");
  CHECK(gate(usual + documents(1) + documents(2) + pull_run(2, 1, "", {{"job", "lint"}})) == "pass");
  CHECK(gate(usual + commit(9)) == "pass");

  const Checked quiet{usual};
  Database{quiet.box / "store.db", Database::Mode::write}.run("UPDATE pulls SET changed_at = changed_at - 7200");
  CHECK(quiet.answer() == "pass");
}

TEST_CASE("Two runs of one name are a retry only if one follows the other") {
  const auto second = [](const char* start, const std::string& log = "") {
    return job("unit", log, {{"id", "z"}, {"started_at", start}, {"finished_at", "2026-03-02T03:00:00Z"}});
  };
  CHECK(gate(introduced() + second("2026-03-02T02:11:00Z")) == "blocked unit:introduced");
  CHECK(gate(introduced() + second("2026-03-02T02:40:00Z")) == "pass");
  CHECK(gate(ended("unit", nullptr) + second("2026-03-02T02:11:00Z")) == "pending unit:running");
}

TEST_CASE("A head that is pushed again is the newest, but not one that is dated after its own run") {
  const auto green = job("test", "");
  const auto later = change(1, {{"head", "later"}, {"time", "2026-03-03T00:00:00Z"}});
  CHECK(gate(green + later + change(1, {{"time", "2026-03-04T00:00:00Z"}})) == "pass");
  const auto misdated =
      change(1, {{"head", "x"}, {"time", "2031-01-01T00:00:00Z"}}) + job("test", "", {{"commit", "x"}});
  CHECK(gate(misdated + later) == "pending *:not_started");
}

TEST_CASE("A job's own word never satisfies the gate") {
  CHECK(gate(job("test", "", {{"source", "job"}})) == "pending test:unconfirmed");
  CHECK(gate(ended("test", nullptr) + job("test", "", {{"source", "job"}})) == "pending test:unconfirmed");
  CHECK(gate(introduced() + job("unit", "", {{"id", "again"}, {"attempt", 2}, {"source", "job"}})) ==
        "blocked unit:introduced");
  CHECK(gate(introduced() + job("unit", "", {{"source", "job"}, {"summary", true}, {"required", false}}) + excused()) ==
        "blocked unit:introduced");
  CHECK(gate(change(1, {{"required_jobs", json::array{"test"}}, {"source", "job"}}) + excused() + introduced()) ==
        "blocked unit:introduced");
}

TEST_CASE("A job that was skipped after a failure has not tested the change") {
  CHECK(gate(job("lint", "") + ended("deploy", "skipped")) == "pass");
  CHECK(gate(job("lint", "") + ended("deploy", "skipped"), "required_jobs = ['*']") == "blocked deploy:skipped");
  CHECK(gate(excused() + ended("deploy", "skipped")) == "blocked deploy:skipped");
  CHECK(gate(excused() + job("deploy", "", {{"conclusion", "skipped"}, {"finished_at", "2026-03-02T02:10:00Z"}})) ==
        "pass");
  const auto skipped_when_green =
      pull_run(2, 1, "") + pull_run(2, 1, "", {{"id", "d2"}, {"job", "deploy"}, {"conclusion", "skipped"}});
  CHECK(gate(excused() + ended("deploy", "skipped") + skipped_when_green) == "pass");
  CHECK(gate(excused() + ended("deploy", "skipped") + skipped_when_green + pull_run(3, 1, "", {{"job", "deploy"}})) ==
        "blocked deploy:skipped");
}

TEST_CASE("A job that sums up others leaves the answer to them") {
  const std::string log = "Error: a needed job failed\n";
  const auto summary = needs({"all"}) + job("all", log, {{"summary", true}});
  CHECK(gate(summary + excused()) == "pass");
  CHECK(gate(needs({"all"}) + job("all", log) + excused(), "summary_jobs = ['al*']") == "pass");
  CHECK_THAT(gate(needs({"all"}) + job("all", log) + excused()), holds("blocked all:"));
  CHECK(gate(summary + excused() + introduced()) == "blocked unit:introduced");
  CHECK(gate(summary + excused() + ended("docs", "cancelled")) == "blocked docs:cancelled");
  CHECK_THAT(gate(summary + job("lint", "")), holds("blocked all:"));

  const auto comment = Checked{summary + excused()}.run("comment").out;
  CHECK_THAT(comment, holds("**1/1 failed jobs: upstream.**"));
  CHECK_THAT(comment, holds("1 more failed job only summed up the others."));
}

TEST_CASE("A summary that fails as trunk's does hides no other job") {
  const auto summary = needs({"test"}) + excused();
  CHECK(gate(needs({"test", "lint"}) + excused() + job("lint", "") + ended("docs", "cancelled"),
             "summary_jobs = ['test']") == "blocked docs:cancelled");
  CHECK(gate(summary + introduced()) == "blocked unit:introduced");
  CHECK(gate(summary + job("unit", failed_test("test_new"), {{"required", false}})) == "pass");
  CHECK(gate(needs({"test", "lint"}) + excused() + job("lint", "") + introduced()) == "pass");
}

TEST_CASE("A run that any report calls cut short is masked, unless a retry has passed") {
  const auto cut = job("test", "", {{"conclusion", "failure"}, {"log", nullptr}, {"cut_short", true}});
  CHECK(gate(excused() + cut) == "blocked test:masked");
  CHECK(gate(excused() + cut + job("test", "", {{"id", "again"}, {"attempt", 2}})) == "pass");
}

TEST_CASE("An outside check is listed with its link, and not excused") {
  const Checked checked{trunk_run(1, "") + trunk_run(2, failed_test("test_old")) +
                        job("test", failed_test("test_old"), {{"external", true}, {"url", "https://ci.example/7"}})};
  CHECK(checked.answer() == "blocked test:external");
  const auto comment = checked.run("comment").out;
  CHECK_THAT(comment, holds("**Outside check**"));
  CHECK_THAT(comment, holds("https://ci.example/7"));
  CHECK_FALSE(has(comment, "upstream"));
}

TEST_CASE("A rerun that stops at trunk's failure does not clear the PR's own") {
  const std::string own = "src/report.py:3: error: Name \"total\" is not defined  [name-defined]\n";
  const std::string trunks = "a.py:1:1: F401 'os' imported but unused\n";
  const auto first = trunk_run(1, "") + trunk_run(2, trunks) + pull_run(1, 1, own, {{"id", "first"}});
  const auto last = pull_run(1, 2, trunks, {{"id", "last"}, {"attempt", 3}});
  CHECK(gate(trunk_run(1, "") + trunk_run(2, trunks) + last) == "pass");
  CHECK(gate(first + last) == "blocked test:introduced");
  CHECK(gate(first + pull_run(1, 2, "", {{"id", "second"}, {"attempt", 2}}) + last) == "pass");
}

TEST_CASE("A push that does not start a job does not clear its failure") {
  const auto broke = change(1, {{"files", json::array{"lib/a.py"}}}) + job("lint", "") + introduced();
  const auto push = [](const json::array& files, const std::string& name, const std::string& id = "later") {
    const auto* time = "2026-03-20T00:00:00Z";
    return change(1, {{"head", "next"}, {"time", time}, {"files", files}}) +
           pull_run(1, 2, "",
                    {{"id", id}, {"job", name}, {"commit", "next"}, {"started_at", time}, {"finished_at", time}});
  };
  const json::array both{"lib/a.py", "README.md"};
  CHECK(gate(broke + push(both, "lint")) == "pending unit:not_started");
  CHECK(gate(broke + push(both, "lint") + push(both, "unit", "mended")) == "pass");
  CHECK(gate(broke + push({"README.md"}, "lint")) == "pass");
  CHECK(gate(broke + push(both, "lint") + push(both, "unit tests", "renamed")) == "pass");
}

}  // namespace
}  // namespace redcause::test
