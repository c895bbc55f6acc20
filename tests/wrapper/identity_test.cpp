#include <boost/json/serialize.hpp>

#include "adapters/git/commits.hpp"
#include "wrapper/wrapped.hpp"

namespace redcause::test {
namespace {

struct Case {
  std::string checkout;
  std::string variables;  ///< May use $C2, $C3, $HEAD and $MERGE.
  std::string id;
  std::string expected;  ///< The job, the attempt, the commit, and then the PR and its base, or the branch.
};

TEST_CASE("The run is learnt from each CI system's variables, and from the checkout") {
  const Sandbox box;
  const Daemon daemon{box};
  make_repository(box);
  std::map<std::string, std::string> names;
  for (const auto* name : {"c2", "c3", "head", "merge"}) names[sha(box, name)] = name;
  box.write("pull.json",
            fmt::format(R"({{"pull_request":{{"number":5,"head":{{"sha":"{}"}},"base":{{"sha":"stale"}}}}}})",
                        sha(box, "head")));
  box.run(
      R"(export HOME=$PWD; cd app; git checkout -q --detach head; git merge -q --no-edit $(git rev-parse c3); git tag jenkins)");

  const std::string github =
      "GITHUB_ACTIONS=true GITHUB_REPOSITORY=acme/app GITHUB_WORKFLOW=CI GITHUB_JOB=unit GITHUB_RUN_ATTEMPT=2 ";
  const std::string pull =
      github + "GITHUB_REF=refs/pull/5/merge GITHUB_SHA=$MERGE GITHUB_BASE_REF=main GITHUB_EVENT_PATH=../pull.json ";
  const std::string gitlab = "GITLAB_CI=true CI_PROJECT_PATH=acme/app CI_JOB_NAME=unit ";
  const std::vector<Case> cases{
      {"merge", pull + "GITHUB_RUN_ID=1", "1/2/CI / unit", "CI / unit 2 head 5 c3"},
      {"head", pull + "GITHUB_RUN_ID=2", "2/2/CI / unit", "CI / unit 2 head 5 c2"},
      {"c3", github + "GITHUB_RUN_ID=3 GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/main GITHUB_SHA=$C3",
       "3/2/CI / unit", "CI / unit 2 c3 main"},
      {"head", github + "GITHUB_RUN_ID=4 GITHUB_EVENT_NAME=issue_comment GITHUB_REF=refs/heads/main GITHUB_SHA=$C3",
       "4/2/CI / unit", "CI / unit 2 c3 on issue_comment"},
      {"head",
       gitlab + "CI_JOB_ID=5 CI_COMMIT_SHA=$HEAD CI_MERGE_REQUEST_IID=5 CI_MERGE_REQUEST_DIFF_BASE_SHA=$C2 "
                "CI_JOB_RETRY_COUNT=2",
       "5", "unit 3 head 5 c2"},
      {"merge",
       gitlab + "CI_JOB_ID=6 CI_COMMIT_SHA=$MERGE CI_MERGE_REQUEST_IID=5 CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=$HEAD "
                "CI_MERGE_REQUEST_TARGET_BRANCH_SHA=$C3",
       "6", "unit 1 head 5 c3"},
      {"c3", gitlab + "CI_JOB_ID=7 CI_COMMIT_SHA=$C3 CI_COMMIT_REF_NAME=main CI_COMMIT_TAG=main", "7",
       "unit 1 c3 refs/tags/main"},
      {"jenkins", "JENKINS_URL=u JOB_NAME=team/app/PR-5 BRANCH_NAME=PR-5 CHANGE_ID=5 BUILD_NUMBER=8", "team/app/PR-5#8",
       "team/app 1 head 5 c3"},
      {"c3", "JENKINS_URL=u JOB_NAME=nightly GIT_BRANCH=origin/main GIT_COMMIT=$C3 BUILD_NUMBER=9", "nightly#9",
       "nightly 1 c3 main"},
      {"c3",
       "BUILDKITE=true BUILDKITE_REPO=https://u:p@forge.example/acme/app.git BUILDKITE_JOB_ID=10 "
       "BUILDKITE_PIPELINE_SLUG=app BUILDKITE_LABEL=unit BUILDKITE_COMMIT=HEAD BUILDKITE_PULL_REQUEST=false "
       "BUILDKITE_STEP_KEY=arm "
       "BUILDKITE_BRANCH=main BUILDKITE_RETRY_COUNT=1 BUILDKITE_PARALLEL_JOB=0 BUILDKITE_PARALLEL_JOB_COUNT=2",
       "10", "app / unit [arm] (1/2) 2 c3 main"},
      {"merge",
       "TF_BUILD=True BUILD_REPOSITORY_NAME=acme/app BUILD_BUILDID=11 SYSTEM_JOBID=j SYSTEM_JOBDISPLAYNAME=unit "
       "BUILD_SOURCEVERSION=$MERGE SYSTEM_PULLREQUEST_SOURCECOMMITID=$HEAD SYSTEM_PULLREQUEST_PULLREQUESTID=999 "
       "SYSTEM_PULLREQUEST_PULLREQUESTNUMBER=5",
       "11/j/1", "unit 1 head 5 c3"},
      {"c3",
       "TF_BUILD=True BUILD_BUILDID=14 SYSTEM_JOBID=j BUILD_DEFINITIONNAME=CI SYSTEM_JOBDISPLAYNAME=Test "
       "SYSTEM_STAGENAME=Arm SYSTEM_PHASENAME=Test SYSTEM_JOBNAME=__default BUILD_SOURCEBRANCH=refs/heads/main",
       "14/j/1", "CI / Arm / Test 1 c3 main"},
      {"c3",
       "TF_BUILD=True BUILD_BUILDID=14 SYSTEM_JOBID=k BUILD_DEFINITIONNAME=CI SYSTEM_JOBDISPLAYNAME=Test "
       "SYSTEM_STAGENAME=__default SYSTEM_PHASENAME=Test SYSTEM_JOBNAME=mac BUILD_SOURCEBRANCH=refs/heads/main",
       "14/k/1", "CI / Test / mac 1 c3 main"},
      {"head",
       "JENKINS_URL=u JOB_NAME=verify BUILD_NUMBER=15 GIT_BRANCH=main GIT_COMMIT=$HEAD GERRIT_BRANCH=main "
       "GERRIT_EVENT_TYPE=patchset-created GERRIT_CHANGE_NUMBER=5 GERRIT_PATCHSET_REVISION=$HEAD",
       "verify#15", "verify 1 head 5 c2"},
      {"c3",
       "TRAVIS=true TRAVIS_JOB_ID=16 TRAVIS_JOB_NAME=unit TRAVIS_BUILD_STAGE_NAME=Arm TRAVIS_JOB_RESTARTED=true "
       "TRAVIS_PULL_REQUEST=false TRAVIS_BRANCH=main",
       "16/2", "Arm / unit 2 c3 main"},
      {"head",
       "CIRCLECI=true CIRCLE_BUILD_NUM=12 CIRCLE_JOB=unit CIRCLE_SHA1=$HEAD "
       "CIRCLE_PULL_REQUEST=https://forge.example/acme/app/pull/5",
       "12/0", "unit 1 head 5 c2"},
      {"merge",
       "TRAVIS=true TRAVIS_REPO_SLUG=acme/app TRAVIS_JOB_ID=13 TRAVIS_JOB_NUMBER=40.2 TRAVIS_PULL_REQUEST=5 "
       "TRAVIS_PULL_REQUEST_SHA=$HEAD TRAVIS_COMMIT=$MERGE TRAVIS_BRANCH=main",
       "13", "job-2 1 head 5 c3"},
  };
  for (const auto& one : cases) {
    CAPTURE(one.id);
    box.run(fmt::format(
        R"(cd app; git checkout -q {}; C2=$(git rev-parse c2) C3=$(git rev-parse c3) HEAD=$(git rev-parse head) MERGE=$(git rev-parse merge); {} {} redcause run --socket ../api.sock -- true)",
        one.checkout, clean, one.variables));
    const auto run = ended_run(daemon, one.id);
    CHECK(run.at("repo") == "acme/app");
    std::vector<std::string> words;
    for (const auto* field : {"job", "attempt", "commit", "pr", "base", "branch"}) {
      const auto& value = run.at(field);
      const auto word = value.is_string() ? value.get_string().c_str() : boost::json::serialize(value);
      if (!value.is_null()) words.push_back(names.contains(word) ? names[word] : word);
    }
    CHECK(join(words, " ") == one.expected);
  }
}

TEST_CASE("A GitHub payload that is not JSON is named, and one that a container lacks is not") {
  const Sandbox box;
  const Daemon daemon{box};
  box.write("broken.json", R"({"pull_request":{"number":5,}})");
  const auto said_with = [&](const std::string& payload) {
    return box
        .run(fmt::format("{} GITHUB_RUN_ID={} GITHUB_EVENT_PATH={} redcause run --socket api.sock --repo acme/app "
                         "--commit c1 -- true",
                         clean, payload, payload))
        .err;
  };
  CHECK_THAT(said_with("broken.json"), holds("GITHUB_EVENT_PATH cannot be read as JSON"));
  CHECK(said_with("missing.json").empty());
}

TEST_CASE("The wrapper alone is enough for a verdict, even from shallow clones") {
  const Sandbox box;
  const Daemon daemon{box};
  make_repository(box);
  const auto build = [&](const std::string& commit, const std::string& flags, const std::string& script) {
    return box.run(
        fmt::format("git clone -q --depth 1 -b {0} file://$PWD/app {0} 2>/dev/null; cd {0}; {1} redcause run --socket "
                    "../api.sock --repo acme/app --job test --id {0} {2} -- sh -c '{3}'",
                    commit, clean, flags, script));
  };
  const std::string fails = "echo FAILED t.py::test_a - boom; exit 1";
  build("c1", "--branch main", "true");
  build("c2", "--branch main", "true");
  build("c3", "--branch main", fails);
  CHECK_THAT(build("merge", "--pr 5 --commit " + sha(box, "head"), fails).err, holds("verdict: upstream"));
  CHECK(daemon.get("/v1/windows").json().at_pointer("/windows/0/last_good") == sha(box, "c2").c_str());

  box.write("app/src/c1 file", "edited");
  box.run("cd app; " + clean + "redcause run --socket ../api.sock --id local -- false");
  CHECK(daemon.verdict_of("local").at("branch") == "main (modified)");
  box.run("cd app; " + clean + "redcause run --socket ../api.sock --id other -- false twice");
  CHECK(daemon.verdict_of("local").at("job") != daemon.verdict_of("other").at("job"));
}

TEST_CASE("Two jobs that number their builds alike are two runs") {
  const Sandbox box;
  const Daemon daemon{box};
  for (const auto* words : {"--job unit -- false", "--job lint -- true"})
    box.run(clean + "redcause run --repo acme/app --commit h1 --pr 1 --id 1 " + words);
  CHECK(ended_run(daemon, "1/unit").at("conclusion") == "failure");
  CHECK(ended_run(daemon, "1/lint").at("conclusion") == "success");
}

TEST_CASE("A run with uncommitted edits is no retry of its PR's head, nor of other edits") {
  const Sandbox box;
  const Daemon daemon{box};
  make_repository(box);
  box.run("git -C app checkout -q head");
  const auto run = [&](const std::string& id, const std::string& edit, int status) {
    if (!edit.empty()) box.write("app/src/head file", edit);
    box.write("result", fmt::format("echo FAILED t.py::test_a - boom; exit {}", status));
    box.run("cd app; " + clean + "redcause run --socket ../api.sock --pr 1 --id " + id + " -- sh ../result");
    return ended_run(daemon, id);
  };
  run("clean", "", 0);
  CHECK(run("broken", "a mistake", 1).at("base") == sha(box, "c2").c_str());
  run("mended", "a fix", 0);
  CHECK(daemon.verdict_of("broken").at("verdict") != "flaky");
  CHECK(daemon.verdict_of("broken").at("branch") == "PR 1 (modified)");
  CHECK(daemon.get("/v1/pr?repo=acme/app&pr=1").json().at("head") == sha(box, "head").c_str());
}

TEST_CASE("The base comes from the remote as it is now, and never from a stale ref") {
  const Sandbox box;
  const Daemon daemon{box};
  make_repository(box);
  box.run(R"(export HOME=$PWD; git -C app update-ref refs/remotes/origin/main c1; git -C app checkout -q head
    git clone -q origin.git other; cd other; git commit -q --allow-empty -m later; git push -q origin main)");
  const auto base_of = [&](const std::string& id) {
    box.run("cd app; " + clean + "redcause run --socket ../api.sock --pr 1 --id " + id + " -- true");
    return ended_run(daemon, id).at("base");
  };
  const auto refs = box.run("git -C app for-each-ref").out;
  CHECK(base_of("fetched") == sha(box, "c2").c_str());
  CHECK(box.run("git -C app for-each-ref").out == refs);
  remove_all(box / "origin.git");
  CHECK(base_of("unreachable").is_null());
}

TEST_CASE("An older commit that is pushed again is the newest head, and one that is only rerun is not") {
  const Sandbox box;
  const Daemon daemon{box};
  make_repository(box);
  box.run(R"(export HOME=$PWD; cd app; for year in 2020 2021; do
    GIT_COMMITTER_DATE=$year-01-01T00:00:00Z git commit -q --allow-empty -m $year; git tag y$year; done)");
  int runs = 0;
  const auto head_after = [&](const std::string& tag, const std::string& variables, int attempt) {
    const auto id = std::to_string(++runs);
    box.run(
        fmt::format("cd app; {} {} redcause run --socket ../api.sock --pr 5 --commit {} --id {} --attempt {} -- true",
                    clean, variables, sha(box, tag), id, attempt));
    ended_run(daemon, id);
    return std::string{daemon.get("/v1/pr?repo=acme/app&pr=5").json().at("head").as_string()};
  };
  CHECK(head_after("y2021", "", 2) == sha(box, "y2021"));
  CHECK(head_after("y2020", "", 2) == sha(box, "y2021"));
  CHECK(head_after("y2020", "GITLAB_CI=true CI_PIPELINE_CREATED_AT=2020-01-02T00:00:00Z", 1) == sha(box, "y2021"));
  CHECK(head_after("y2020", "", 1) == sha(box, "y2021"));
  CHECK(head_after("y2020", "GITLAB_CI=true CI_PIPELINE_CREATED_AT=2022-01-02T00:00:00Z", 1) == sha(box, "y2020"));
}

TEST_CASE("A repository is named by its path on the forge") {
  for (const auto* url : {"git@forge.example:acme/app.git", "https://me:pw@forge.example:8443/acme/app/",
                          "ssh://git@forge.example:22/acme/app.git"}) {
    CHECK(repo_in_url(url) == "acme/app");
  }
  CHECK(repo_in_url("https://forge.example/group/sub/app.git") == "group/sub/app");
  CHECK(repo_in_url("/srv/app.git").empty());
}

}  // namespace
}  // namespace redcause::test
