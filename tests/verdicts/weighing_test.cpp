#include <cmath>

#include <fmt/core.h>

#include "verdicts/history.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

const auto flush = failed_test("test_flush");

json::object attempt(const std::string& id, int number, json::object fields = {}) {
  fields.insert({{"id", id}, {"attempt", number}});
  return fields;
}

json::object touching(const char* file) {
  return {{"files", json::array{file}}};
}

/// The trunk run of that commit, which `add_trunk` failed, passes on a retry.
std::string recovers(int number) {
  return trunk_run(number, "", attempt(fmt::format("t{}-again", number), 2));
}

struct Weighed : History {
  [[nodiscard]] double blame(const std::string& run) const { return verdict(run).at("blame").to_number<double>(); }
  [[nodiscard]] bool proven(const std::string& run) const { return verdict(run).at("proven").as_bool(); }

  /// `flush` flakes at c2 and c4, and trunk then passes up to the commit given.
  void add_flake(int last_commit, const std::string& log = flush) const {
    add_trunk("PFPF" + std::string(static_cast<std::size_t>(last_commit) - 4, 'P'), log);
    add(recovers(2) + recovers(4));
  }
};

TEST_CASE_METHOD(Weighed, "Only trunk's own result, a pass with the change or a ruling is proof") {
  SECTION("at the base") {
    add_trunk("PFF", flush);
  }
  SECTION("on both sides") {
    add_trunk("PF-F", flush);
  }
  SECTION("a retry") {
    add(pull_run(1, 3, "", attempt("again", 2)));
  }
  add(pull_run(1, 3, flush));
  CHECK(proven("p1"));
  CHECK(blame("p1") == 0);
  CHECK(verdict("p1").at("to_prove").is_null());
}

TEST_CASE_METHOD(Weighed, "A flake's record is proof only for a change to documents that the test is not about") {
  const auto [file, is_proof] = GENERATE(table<const char*, bool>(
      {{"docs/guide.md", true}, {"lib/cart.py", false}, {"tests/golden/report.md", false}, {"web/logo.png", false}}));
  CAPTURE(file);
  add_flake(6);
  add(change(1, touching(file)) + pull_run(1, 6, flush));
  CHECK(judged("p1") == "flaky known_flake retry");
  CHECK(proven("p1") == is_proof);
  CHECK(verdict("p1").at("to_prove").is_null() == is_proof);

  // The PR below it may edit anything.
  add(change(2, {{"files", json::array{file}}, {"parent_pr", 9}}) + pull_run(2, 6, flush));
  CHECK_FALSE(proven("p2"));
}

TEST_CASE_METHOD(Weighed,
                 "A known flake that fails once at the base proves nothing, as the change may make it certain") {
  add_trunk("PFPFPFP", flush);
  add(recovers(2) + recovers(4) + pull_run(1, 6, flush));
  CHECK(judged("p1") == "flaky known_flake retry");
  CHECK_FALSE(proven("p1"));
}

TEST_CASE_METHOD(Weighed, "A flake at the base is a likely excuse") {
  add_flake(4);
  add(pull_run(1, 4, flush));
  CHECK(judged("p1") == "flaky flaked_at_base retry");
  CHECK_FALSE(proven("p1"));
}

TEST_CASE_METHOD(Weighed,
                 "Trunk's failure with other values is likely for a distant change, and no excuse for a close one") {
  add_trunk("PFF", failed_test("test_flush", "assert 3 == 5"));
  const auto other = failed_test("test_flush", "assert 4 == 5");
  add(change(1, touching("lib/cart.py")) + pull_run(1, 3, other) + change(2, touching("io.py")) +
      pull_run(2, 3, other));
  CHECK(judged("p1") == "upstream broken_at_base wait");
  CHECK_FALSE(proven("p1"));
  CHECK(judged("p2") == "introduced touches_failing_code fix");
}

TEST_CASE_METHOD(Weighed, "A flake's record ends") {
  SECTION("when the test has kept passing") {
    add_flake(70);
    add(pull_run(1, 8, flush) + pull_run(2, 70, flush));
    CHECK(verdict("p1").at("verdict") == "flaky");
    add(change(2, {{"author", "user1"}}) + change(1));
    CHECK(judged("p2") == "unknown maybe_flaky retry");
    CHECK_THAT(redcause("explain p2").out, holds("It used to flake"));
  }
  SECTION("at another job") {
    add_flake(6);
    add(trunk_run(6, "", {{"id", "m6"}, {"job", "mac"}}) + pull_run(1, 6, flush, {{"job", "mac"}}));
    CHECK(verdict("p1").at("verdict") == "unknown");
  }
  SECTION("at a value that it never gave") {
    add_flake(6, failed_test("test_flush", "assert 503 == 200"));
    add(pull_run(1, 6, failed_test("test_flush", "assert 401 == 200")));
    CHECK(verdict("p1").at("verdict") == "unknown");
  }
  SECTION("at three failures out of three, whatever the change") {
    add_flake(6);
    add(change(1, touching(GENERATE("docs/guide.md", "lib/cart.py"))) + pull_run(1, 6, flush) +
        pull_run(1, 6, flush, attempt("b", 2)) + pull_run(1, 6, flush, attempt("c", 3)));
    CHECK(verdict("c").at("verdict") != "flaky");
    CHECK(verdict("p1").at("verdict") != "flaky");
  }
}

TEST_CASE_METHOD(Weighed, "Values that differ between a flake's own showings do not matter") {
  add_trunk("P-P-PP");
  for (const int number : {2, 4})
    add(trunk_run(number, failed_test("test_flush", fmt::format("assert {} == 5", number))) + recovers(number));
  add(pull_run(1, 6, failed_test("test_flush", "assert 3 == 5")));
  CHECK(judged("p1") == "flaky known_flake retry");
}

TEST_CASE_METHOD(Weighed, "A job's history of flakes lowers blame, and explain shows how, but it excuses nothing") {
  add_trunk("PP");
  add(pull_run(1, 2, flush));
  CHECK(judged("p1") == "introduced base_passed fix");
  std::string events;
  for (int pr = 10; pr < 30; ++pr) {
    events += pull_run(pr, 1, failed_test(fmt::format("test_race_{}", pr))) +
              pull_run(pr, 1, "", attempt(fmt::format("again{}", pr), 2));
  }
  add(events + pull_run(2, 2, "x", {{"log", nullptr}}));
  CHECK(judged("p1") == "unknown maybe_flaky retry");
  CHECK(blame("p1") <= 0.1);
  CHECK(blame("p2") > 0.1);
  CHECK_THAT(redcause("comment --repo acme/app --pr 1").out,
             holds("Probably not yours.") && holds("last 20 new test failures, 20 went away"));
  CHECK_THAT(redcause("explain p1").out, holds("x0.01") && holds("Trunk does not have it at the base `c2`."));

  // The weights that are shown are those that gave the blame.
  double change = 1, trunk = 1, environment = 1, chance = 1;
  const auto shown = verdict("p1");
  for (const auto& weight : shown.at_pointer("/failures/0/weights").as_array()) {
    change *= weight.at("change").to_number<double>();
    trunk *= weight.at("trunk").to_number<double>();
    environment *= weight.at("environment").to_number<double>();
    chance *= weight.at("chance").to_number<double>();
  }
  CHECK(std::abs(change / (change + trunk + environment + chance) - blame("p1")) < 0.001);
}

TEST_CASE_METHOD(Weighed, "Each remaining reason has its case") {
  std::string expected;
  SECTION("a conflict") {
    add(pull_run(1, 1, "CONFLICT (content): Merge conflict in lib/cart.py\n"));
    expected = "introduced merge_conflict rebase";
  }
  SECTION("a flake that only this change has") {
    add(change(1, touching("io.py")) + pull_run(1, 1, flush) + pull_run(1, 1, "", attempt("again", 2)));
    expected = "introduced new_flake fix";
  }
  SECTION("a failure of the PR below") {
    add_trunk("P");
    add(change(2) + pull_run(2, 1, flush) + change(1, {{"parent_pr", 2}}) + pull_run(1, 1, flush));
    expected = "introduced inherited fix";
  }
  SECTION("two failures with no base") {
    const std::string log = "io.c:3:1: error: 'flush' undeclared\n";
    add(pull_run(1, 1, log) + pull_run(1, 1, log, attempt("again", 2)));
    expected = "introduced repeats fix";
  }
  SECTION("a pass on a newer base") {
    add_trunk("--");
    add(pull_run(1, 1, flush) + pull_run(1, 2, "", attempt("again", 2)));
    expected = "upstream passed_on_other_base none";
  }
  SECTION("one timeout") {
    add_trunk("P");
    add(pull_run(1, 1, "building\n", {{"conclusion", "timed_out"}}));
    expected = "unknown single_timeout retry";
  }
  SECTION("a bare exit code") {
    add(pull_run(1, 1, "checking\n##[error]Process completed with exit code 1.\n"));
    expected = "unknown nothing_recognised retry";
  }
  SECTION("no log") {
    add(pull_run(1, 1, "x", {{"log", nullptr}}));
    expected = "unknown no_log retry";
  }
  SECTION("no result") {
    add(pull_run(1, 1, "x", {{"log", nullptr}, {"conclusion", nullptr}, {"lost", true}}));
    expected = "unknown lost retry";
  }
  SECTION("a network fault that repeats") {
    const std::string log = "curl: (6) Could not resolve host: cache.example.com\n";
    add(pull_run(1, 1, log, {{"attempt", 2}}) + pull_run(1, 1, log, {{"id", "first"}}));
    expected = "unknown no_evidence retry";
  }
  SECTION("an outside check") {
    add_trunk("PF", flush);
    add(pull_run(1, 2, flush, {{"external", true}}));
    expected = "unknown external retry";
  }
  SECTION("a job's own word") {
    add_trunk("PF", flush);
    add(pull_run(1, 2, flush, {{"source", "job"}}));
    expected = "unknown unconfirmed wait";
  }
  SECTION("an alarming line beside trunk's failure") {
    add_trunk("PF", flush);
    add(pull_run(1, 2, "schema-check: ERROR: column total was dropped\n" + flush));
    expected = "unknown new_lines retry";
  }
  SECTION("a ruling on a breakage") {
    add(pull_run(1, 1, flush));
    const std::string signature{verdict("p1").at_pointer("/failures/0/signature").as_string()};
    REQUIRE(redcause("rulings breakage " + signature + " --repo acme/app --why down --yes").status == 0);
    CHECK(proven("p1"));
    expected = "upstream ruled_breakage wait";
  }
  CHECK(judged("p1") == expected);
}

TEST_CASE_METHOD(Weighed, "A pass of the same head in another PR is no retry") {
  add_trunk("P");
  add(pull_run(1, 1, flush) + pull_run(2, 1, "", attempt("other", 2, {{"commit", "h1"}})));
  CHECK(verdict("p1").at("verdict") == "introduced");
}

TEST_CASE_METHOD(Weighed, "Every red trunk has a window, though a failure with no name excuses nothing") {
  const json::object fields =
      GENERATE(json::object{{"log", nullptr}}, json::object{{"log", "##[error]Process completed with exit code 1.\n"}},
               json::object{{"log", "building\n"}, {"conclusion", "timed_out"}},
               json::object{{"log", "Killed\n##[error]Process completed with exit code 137.\n"}});
  CAPTURE(fields);
  add_trunk("P--P");
  add(trunk_run(2, "x", fields) + trunk_run(3, "x", fields) + pull_run(1, 3, "x", fields));
  const auto windows = redcause("windows --json").rows();
  REQUIRE(windows.size() == 1);
  const auto& window = windows.front();
  CHECK(json::array{window.at("last_good"), window.at("first_bad"), window.at("last_bad"), window.at("fixed_by")} ==
        json::array{"c1", "c2", "c3", "c4"});
  CHECK(verdict("p1").at("verdict") == "unknown");
}

TEST_CASE_METHOD(Weighed, "The suspect that touches the failing code comes first") {
  add(commit(2, touching("web/menu.js")) + commit(3, touching("io.py")) + commit(4, touching("docs/guide.md")));
  add_trunk("P--F", flush);
  const auto suspects = redcause("windows --json").rows().at(0).at("suspects").as_array();
  REQUIRE(suspects.size() == 3);
  CHECK(suspects.front().at("sha") == "c3");
  CHECK(suspects.front().at("relatedness") == "close");
}

TEST_CASE_METHOD(Weighed, "A rebase is advised only onto a commit where the whole job passes") {
  add_trunk("PF-", flush);
  add(trunk_run(3, failed_test("test_seek")) + pull_run(1, 2, flush));
  CHECK(judged("p1") == "upstream broken_at_base wait");
  add(commit(4) + trunk_run(4, ""));
  CHECK(verdict("p1").at("rebase_onto") == "c4");
}

TEST_CASE_METHOD(Weighed, "A setting of the old rules is refused by name") {
  box.write("own.toml", "[judge]\nflake_risk = 0.01\nprior_far = 1e-7\n");
  CHECK_THAT(redcause("verdicts --config own.toml").err, holds("own.toml:3") && holds("unknown key \"prior_far\""));
}

}  // namespace
}  // namespace redcause::test
