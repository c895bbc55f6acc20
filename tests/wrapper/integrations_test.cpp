#include "adapters/git/commits.hpp"
#include "wrapper/wrapped.hpp"

namespace redcause::test {
namespace {

/// Runs a job's phases as the agent does: each hook is sourced by a shell of its own, and all output goes to the log.
Finished buildkite_job(const Sandbox& box, const std::string& id, const std::string& phases) {
  box.write("job", fmt::format(R"(set -eu
    export BUILDKITE=true BUILDKITE_JOB_ID={0} BUILDKITE_JOB_LOG_TMPFILE=$PWD/log-{0} BUILDKITE_LABEL=test
    export BUILDKITE_REPO=git@forge.example:acme/app.git BUILDKITE_COMMIT=h1 BUILDKITE_PULL_REQUEST=1
    hook() {{ bash -eu -c '. "$0"' {1}/integrations/buildkite/"$1"; }}
    {{ echo '~~~ Preparing'; {2}; }} > log-{0} 2>&1
    cat log-{0}; rm log-{0})",
                               id, REDCAUSE_SOURCE_DIR, phases));
  return box.run(clean + "bash job");
}

TEST_CASE("Buildkite's hooks report each way that a job can end") {
  const Sandbox box;
  const Daemon daemon{box};
  const auto failed = buildkite_job(
      box, "a", "hook pre-command; echo FAILED t.py::test_a; BUILDKITE_COMMAND_EXIT_STATUS=2 hook pre-exit");
  CHECK(failed.status == 0);
  CHECK_THAT(failed.out, holds("+++ redcause\nredcause: verdict: "));
  CHECK(daemon.verdict_of("a").at_pointer("/failures/0/line") == 2);

  CHECK(buildkite_job(box, "b", "hook pre-command; BUILDKITE_COMMAND_EXIT_STATUS=0 hook pre-exit").out ==
        "~~~ Preparing\n");
  CHECK(ended_run(daemon, "b").at("conclusion") == "success");
  buildkite_job(box, "c", "hook pre-command; BUILDKITE_COMMAND_EXIT_STATUS=-1 hook pre-exit");
  CHECK(ended_run(daemon, "c").at("conclusion") == "cancelled");
  CHECK(buildkite_job(box, "d", "echo 'fatal: could not read from remote'; hook pre-exit").status == 0);
  CHECK(ended_run(daemon, "d").at("conclusion") == "failure");
  buildkite_job(box, "e", "hook pre-command; until redcause explain --socket api.sock e; do sleep 0.02; done");
  CHECK(ended_run(daemon, "e").at("lost") == true);
  CHECK(box.run("ls").out.find("log-") == std::string::npos);

  CHECK(buildkite_job(box, "f", "PATH=/usr/bin:/bin; hook pre-command; BUILDKITE_COMMAND_EXIT_STATUS=1 hook pre-exit")
            .status == 0);
}

TEST_CASE("The shell bot comments on a PR that fails") {
  const Sandbox box;
  const Daemon daemon{box};
  box.write("bin/gh", "#!/bin/sh\necho \"$@\"; cat\n");
  const auto bot = box.start("chmod +x bin/gh; PATH=$PWD/bin:$PATH; " + clean +
                             "bash " REDCAUSE_SOURCE_DIR "/integrations/shell-bot");
  int attempt = 0;
  REQUIRE(eventually([&] {
    const auto id = std::to_string(++attempt);
    daemon.post("/v1/events",
                pull_run(1, 1, "", {{"id", "ok" + id}}) + pull_run(2, 1, failed_test("test_a"), {{"id", id}}));
    return has(bot.out(), "test_a");
  }));
  CHECK(bot.out().starts_with("pr comment 2 --repo acme/app"));
}

TEST_CASE("A clone gives trunk's order, and PRs' bases and changes") {
  const Sandbox box;
  make_repository(box);
  box.run("git -C app update-ref refs/pull/5/head head; git clone -q --mirror app mirror.git");
  box.write("conf", "[[repo]]\nname = 'acme/app'\nclone = 'mirror.git'\nfetch_seconds = 1\n");
  const Daemon daemon{box, "--config conf"};
  const auto on_trunk = [&](int number, const std::string& log) {
    return trunk_run(number, log, {{"commit", sha(box, fmt::format("c{}", number))}});
  };
  const auto head = sha(box, "head");
  daemon.post("/v1/events",
              on_trunk(1, "") + on_trunk(2, failed_test("test_old")) + on_trunk(3, "") +
                  pull_run(5, 0, failed_test("test_old"), {{"commit", head}, {"base", nullptr}}) +
                  pull_run(6, 0, failed_test("test_old"), {{"commit", head}, {"base", nullptr}, {"source", "job"}}));
  REQUIRE(eventually([&] {
    return daemon.verdict_of("p5").at("verdict") == "upstream" && !daemon.verdict_of("p6").at("base").is_null();
  }));
  const auto verdict = daemon.verdict_of("p5");
  CHECK(verdict.at("base") == sha(box, "c2").c_str());
  CHECK(verdict.at_pointer("/failures/0/window/reverted_by") == sha(box, "c3").c_str());
  CHECK(verdict.at_pointer("/failures/0/window/suspects/0/pr") == 7);
  CHECK(daemon.verdict_of("p6").at("reason") == "unconfirmed");

  box.run(
      "cd app; export HOME=$PWD/..; git commit -q --allow-empty -m c4; git tag c4; git update-ref refs/pull/5/head "
      "merge");
  CHECK(eventually([&] { return daemon.get("/v1/viable").json().at("tip") == sha(box, "c4").c_str(); }));
  CHECK(eventually(
      [&] { return daemon.get("/v1/pr?repo=acme/app&pr=5").json().at("head") == sha(box, "merge").c_str(); }));
}

TEST_CASE("Git's history and changes come with their paths") {
  const Sandbox box;
  make_repository(box);
  const Git git{box / "app"};
  const auto commits = first_parents(git, {}, sha(box, "merge"), sha(box, "c1"), 10);
  REQUIRE(commits.size() == 3);
  CHECK(commits[0].parent == sha(box, "c3"));
  CHECK(commits[0].files == Files{{"src/head file"}});
  CHECK(commits[2].files == Files{{"src/c2 file"}});
  CHECK(commits[2].author == "t@example.com");

  Change alone;
  Change merged;
  describe_change(git, alone, sha(box, "c2"), sha(box, "head"));
  describe_change(git, merged, sha(box, "c3"), sha(box, "merge"));
  CHECK(alone.files == Files{{"src/head file"}});
  CHECK(alone.patch_id.size() == 40);
  CHECK(alone.patch_id == merged.patch_id);
}

}  // namespace
}  // namespace redcause::test
