#include <csignal>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "jenkins/stand_in.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test::jenkins {
namespace {

namespace json = boost::json;

const std::string project = "home/jobs/team/jobs/app/branches/";

std::string flags(const Sandbox& box, const std::string& more = "") {
  box.write("conf", "jenkins_home = 'home'\n" + more);
  box.write("home/jenkins.model.JenkinsLocationConfiguration.xml",
            "<jenkins.model.JenkinsLocationConfiguration><jenkinsUrl>https://ci.example/</jenkinsUrl></"
            "jenkins.model.JenkinsLocationConfiguration>");
  return "--config conf";
}

/// Jenkins replaces the file by renaming another.
void save(const Sandbox& box, const std::string& folder, const std::string& xml) {
  box.write(folder + "/atomic.tmp", xml);
  rename(box / (folder + "/atomic.tmp"), box / (folder + "/build.xml"));
}

void branch_build(const Sandbox& box, const std::string& branch, int number, const Pipeline& pipeline,
                  const std::string& revision, const std::string& result) {
  box.write(project + branch + "/config.xml",
            "<flow-definition><properties><scm><userRemoteConfigs><hudson.plugins.git.UserRemoteConfig><url>git@forge."
            "example:acme/app.git</url>"
            "</hudson.plugins.git.UserRemoteConfig></userRemoteConfigs></scm></properties></flow-definition>");
  const auto folder = fmt::format("{}{}/builds/{}", project, branch, number);
  pipeline.write(box, folder, number % 2 == 0);
  save(box, folder, pipeline_xml(git_data("acme/library", sha('d'), "main") + revision, result));
}

json::value run_when(const Daemon& daemon, const std::string& id,
                     const std::function<bool(const json::value&)>& ready) {
  Daemon::Answer answer;
  CAPTURE(id);
  REQUIRE(eventually([&] {
    answer = daemon.get("/v1/run", fmt::format("-G --data-urlencode 'id={}'", id));
    return answer.status == 200 && ready(answer.json());
  }));
  return answer.json();
}

json::value ended(const Daemon& daemon, const std::string& id) {
  return run_when(daemon, id,
                  [](const auto& run) { return !run.at("conclusion").is_null() || run.at("lost").as_bool(); });
}

/// Each job of a PR with its verdict, or else its conclusion, and then the gate's answer.
std::string jobs_of(const Daemon& daemon, int pr) {
  const auto pull = daemon.get(fmt::format("/v1/pr?repo=acme/app&pr={}", pr)).json();
  std::string text;
  for (const auto& job : pull.at("jobs").as_array()) {
    text += fmt::format("{}: {}, ", job.at("job").as_string().c_str(),
                        job.at(job.at("verdict").is_null() ? "conclusion" : "verdict").as_string().c_str());
  }
  return text + (pull.at_pointer("/gate/pass") == true ? "pass" : "blocked");
}

/// The branch "linux" fails the test if there is one, and "mac" passes.
Pipeline two_platforms(const std::string& test) {
  const auto error = test.empty() ? "" : error_action();
  Pipeline pipeline;
  pipeline.stage("Build", "compiling\n");
  pipeline.parallel(
      {{"linux",
        {"collecting\n", test.empty() ? "" : "FAILED tests/test_io.py::", test + " - OSError: short write\n"},
        error,
        error},
       {"mac", {"one\n", "FAILED tests/test_io.py::test_expected\n", "three\n"}}},
      error);
  return pipeline;
}

TEST_CASE("Old builds of a multibranch project are filled in, with each parallel branch as a job") {
  const Sandbox box;
  branch_build(box, "main", 1, two_platforms(""), branch_revision("main", sha('1')), "SUCCESS");
  box.write(
      project + "main/builds/2/changelog8371.xml",
      fmt::format(
          "commit {}\ntree {}\nparent {}\nauthor A <a@example.com> 2026-09-21 14:00:00 +0200\n"
          "committer A <a@example.com> 2026-09-21 14:00:00 +0200\n\n    Break it (#3)\n\n:100644 100644 a b M\tio.py\n",
          sha('2'), sha('0'), sha('1')));
  branch_build(box, "main", 2, two_platforms("test_old"), branch_revision("main", sha('2')), "FAILURE");
  branch_build(box, "PR-5", 1, two_platforms("test_old"), pull_revision(5, sha('a'), sha('2')), "FAILURE");
  branch_build(box, "PR-6", 1, two_platforms("test_new"), pull_revision(6, sha('b'), sha('1')), "FAILURE");
  branch_build(box, "fix-it.k3d9a1", 1, two_platforms(""), branch_revision("fix/it", sha('c')), "SUCCESS");
  branch_build(box, "main", 99, two_platforms(""), branch_revision("main", sha('9')), "SUCCESS");
  box.run("touch -d '40 days ago' " + project + "main/builds/99; ln -s 2 " + project + "main/builds/lastFailedBuild");

  std::optional<Daemon> daemon{std::in_place, box, flags(box)};
  for (const auto* id : {"main#1", "main#2", "PR-5#1", "PR-6#1"}) ended(*daemon, std::string{"team/app/"} + id);
  CHECK(jobs_of(*daemon, 5) == "team/app: unknown, team/app / linux: upstream, team/app / mac: success, pass");
  CHECK(jobs_of(*daemon, 6) == "team/app: unknown, team/app / linux: introduced, team/app / mac: success, blocked");
  const auto linux_run = ended(*daemon, "team/app/PR-5#1/team/app / linux");
  CHECK(linux_run.at("source") == "forge");
  CHECK(linux_run.at("failures").as_array().size() == 1);
  CHECK(linux_run.at_pointer("/failures/0/subject") == "tests/test_io.py::test_old");
  CHECK(linux_run.at_pointer("/failures/0/window/suspects/0/pr") == 3);
  CHECK(linux_run.at_pointer("/failures/0/window/broken_at") == "2026-09-21T12:00:00Z");
  CHECK(daemon->get("/v1/windows").json().at("windows").as_array().size() == 1);
  CHECK(ended(*daemon, "team/app/fix%2Fit#1").at("url") ==
        "https://ci.example/job/team/job/app/job/fix%252Fit/1/console");

  // Another build of the same commit is a retry, and a restart tells nothing twice.
  const auto told = daemon->published("verdict").size();
  daemon.emplace(box, flags(box));
  branch_build(box, "PR-6", 2, two_platforms(""), pull_revision(6, sha('b'), sha('1')), "SUCCESS");
  ended(*daemon, "team/app/PR-6#2");
  CHECK(jobs_of(*daemon, 6) == "team/app: success, team/app / linux: success, team/app / mac: success, pass");
  CHECK(ended(*daemon, "team/app/PR-6#1/team/app / linux").at("reason") == "passed_on_retry");
  const auto after = daemon->published("verdict");
  CHECK(std::all_of(after.begin() + static_cast<int>(told), after.end(),
                    [](const auto& one) { return one.at("pr") == 6; }));
  CHECK(daemon->get("/v1/run?id=team/app/main%2399").status == 404);
}

TEST_CASE("An excused branch does not hide what else went wrong in its build") {
  const Sandbox box;
  branch_build(box, "main", 1, two_platforms("test_old"), branch_revision("main", sha('1')), "FAILURE");
  auto skipped = two_platforms("test_old");
  skipped.stage("System tests", "", "", skipped_action("FAILURE"));
  branch_build(box, "PR-1", 1, skipped, pull_revision(1, sha('a'), sha('1')), "FAILURE");
  auto own = two_platforms("test_old");
  own.stage("Package", "pack.c:1:1: error: expected ';'\n", error_action());
  branch_build(box, "PR-2", 1, own, pull_revision(2, sha('b'), sha('1')), "FAILURE");
  Pipeline mixed;
  const auto stopped = error_action("org.jenkinsci.plugins.workflow.steps.FlowInterruptedException", "");
  mixed.parallel(
      {{"linux", {failed_test("test_new")}, "<wf.a.WarningAction><result>UNSTABLE</result></wf.a.WarningAction>"},
       {"mac", {"half\n"}, stopped, stopped},
       {"windows", {}, "", "", skipped_action("CONDITIONAL")}});
  branch_build(box, "PR-3", 1, mixed, pull_revision(3, sha('c'), sha('1')), "UNSTABLE");

  const Daemon daemon{box, flags(box)};
  for (const auto* id : {"main#1", "PR-1#1", "PR-2#1", "PR-3#1"}) ended(daemon, std::string{"team/app/"} + id);
  CHECK(jobs_of(daemon, 1) == "team/app: cancelled, team/app / linux: upstream, team/app / mac: success, blocked");
  CHECK_THAT(jobs_of(daemon, 2), holds("linux: upstream, team/app / mac: success, blocked"));
  CHECK(ended(daemon, "team/app/PR-2#1").at_pointer("/failures/0/step") == "Package");
  CHECK(ended(daemon, "team/app/PR-3#1/team/app / linux").at("conclusion") == "failure");
  CHECK_THAT(jobs_of(daemon, 3), holds("team/app / mac: cancelled, team/app / windows: skipped, blocked"));
}

TEST_CASE("An excused stage that kept later ones from running is masked") {
  const Sandbox box;
  Pipeline stages;
  stages.stage("Unit", failed_test("test_old"), error_action());
  branch_build(box, "main", 1, stages, branch_revision("main", sha('1')), "FAILURE");
  branch_build(box, "PR-1", 1, stages, pull_revision(1, sha('a'), sha('1')), "FAILURE");
  stages.stage("System tests", "", "", skipped_action("FAILURE"));
  branch_build(box, "PR-2", 1, stages, pull_revision(2, sha('b'), sha('1')), "FAILURE");

  const Daemon daemon{box, flags(box)};
  for (const auto* id : {"main#1", "PR-1#1", "PR-2#1"}) ended(daemon, std::string{"team/app/"} + id);
  CHECK(jobs_of(daemon, 1) == "team/app: upstream, pass");
  CHECK(jobs_of(daemon, 2) == "team/app: upstream, blocked");
}

TEST_CASE("A restart from a stage is a retry only if the stages that it skips had passed") {
  const Sandbox box;
  Pipeline failed;
  failed.stage("Build", "compiling\n");
  failed.stage("Unit", failed_test("test_new"), error_action());
  failed.stage("Package", "", "", skipped_action("FAILURE"));
  const auto restart = [&](int pr, int number, const std::string& from) {
    Pipeline stages;
    bool skips = true;
    for (const std::string name : {"Build", "Unit", "Package"}) {
      skips = skips && name != from;
      stages.stage(name, "", "", skips ? skipped_action("RESTART") : "");
    }
    const auto cause = fmt::format(
        "<hudson.model.CauseAction><causeBag><entry><{0}><originRunNumber>{1}</originRunNumber><originStage>{2}"
        "</originStage></{0}></entry></causeBag></hudson.model.CauseAction>",
        "org.jenkinsci.plugins.pipeline.modeldefinition.causes.RestartDeclarativePipelineCause", number - 1, from);
    branch_build(box, fmt::format("PR-{}", pr), number, stages,
                 cause + pull_revision(pr, sha(static_cast<char>('a' + pr)), sha('1')), "SUCCESS");
  };
  branch_build(box, "PR-1", 1, failed, pull_revision(1, sha('b'), sha('1')), "FAILURE");
  branch_build(box, "PR-2", 1, failed, pull_revision(2, sha('c'), sha('1')), "FAILURE");
  restart(1, 2, "Unit");
  restart(2, 2, "Package");
  restart(2, 3, "Package");

  const Daemon daemon{box, flags(box)};
  for (const auto* id : {"PR-1#1", "PR-1#2", "PR-2#1", "PR-2#2", "PR-2#3"})
    ended(daemon, std::string{"team/app/"} + id);
  CHECK(jobs_of(daemon, 1) == "team/app: success, pass");
  CHECK(jobs_of(daemon, 2) == "team/app: cancelled, team/app: flaky, blocked");
  CHECK(ended(daemon, "team/app/PR-2#1").at("reason") != "passed_on_retry");
}

TEST_CASE("A Gerrit patch set is not trunk's, and a mangled folder gives its project's name") {
  const Sandbox box;
  const auto gerrit_build = [&](int number, const std::string& event, char built) {
    std::string parameters;
    for (const auto& [name, value] : std::map<std::string, std::string>{
             {"GERRIT_EVENT_TYPE", event}, {"GERRIT_CHANGE_NUMBER", "42"}, {"GERRIT_PATCHSET_REVISION", sha('a')}}) {
      parameters += fmt::format("<{0}><name>{1}</name><value>{2}</value></{0}>", "hudson.model.StringParameterValue",
                                name, value);
    }
    save(box, fmt::format("home/jobs/verify/builds/{}", number),
         freestyle_xml("<hudson.model.ParametersAction><parameters>" + parameters +
                           "</parameters></hudson.model.ParametersAction>" + git_data("acme/app", sha(built), "main"),
                       "SUCCESS"));
  };
  gerrit_build(1, "patchset-created", 'a');
  gerrit_build(2, "change-merged", '1');
  const std::string mangled = "home/jobs/acme/jobs/my-app.4f2k1c/";
  box.write(mangled + "config.xml",
            "<project><properties><jenkins.branch.ProjectNameProperty><name>my_app</name>"
            "</jenkins.branch.ProjectNameProperty></properties></project>");
  save(box, mangled + "branches/main/builds/1",
       pipeline_xml(git_data("acme/app", sha('1'), "main") + branch_revision("main", sha('1')), "SUCCESS"));

  const Daemon daemon{box, flags(box)};
  CHECK(ended(daemon, "verify#1").at("pr") == 42);
  CHECK(ended(daemon, "verify#1").at("branch").is_null());
  CHECK(ended(daemon, "verify#2").at("branch") == "main");
  CHECK(ended(daemon, "acme/my_app/main#1").at("url") == "https://ci.example/job/acme/job/my_app/job/main/1/console");
}

TEST_CASE("A running build is followed across a restart, and its result comes only from build.xml") {
  const Sandbox box;
  std::optional<Daemon> daemon{std::in_place, box, flags(box)};
  const std::string folder = "home/jobs/nightly/builds/7";
  box.write(folder + "/log",
            "Fetching upstream changes from https://forge.example/acme/app.git\nChecking out Revision " + sha('1') +
                " (refs/remotes/origin/main)\n" + "Finished: SUCCESS\n" + failed_test("test_first") +
                std::string(50, '\n'));
  branch_build(box, "PR-1", 1, {}, pull_revision(1, sha('a'), sha('1')), "");
  REQUIRE(eventually([&] { return !daemon->published("failure").empty(); }));
  for (const auto* id : {"nightly#7", "team/app/PR-1#1"}) {
    CHECK(run_when(*daemon, id, [](const auto&) { return true; }).at("conclusion").is_null());
  }

  daemon->process().signal(SIGKILL);
  remove_all(box / (project + "PR-1"));
  daemon.emplace(box, flags(box));
  box.append(folder + "/log", failed_test("test_second"));
  save(box, folder, freestyle_xml(git_data("acme/app", sha('1'), "refs/remotes/origin/main"), "UNSTABLE"));
  const auto run = ended(*daemon, "nightly#7");
  CHECK(run.at("conclusion") == "failure");
  CHECK(run.at("branch") == "main");
  CHECK(run.at("failures").as_array().size() == 2);
  CHECK(ended(*daemon, "team/app/PR-1#1").at("lost") == true);
  CHECK(std::ranges::count_if(daemon->published("failure"),
                              [](const auto& one) { return one.at_pointer("/failure/line") == 4; }) == 1);

  // The job is deleted and made again, so its numbers come round again.
  remove_all(box / "home/jobs/nightly");
  save(box, folder, freestyle_xml(git_data("acme/app", sha('2'), "origin/pr/9/head"), "ABORTED"));
  REQUIRE(eventually([&] { return daemon->get("/v1/pr?repo=acme/app&pr=9").status == 200; }));
  CHECK(jobs_of(*daemon, 9) == "nightly: cancelled, blocked");
  CHECK(ended(*daemon, "nightly#7").at("commit") == sha('1').c_str());
}

TEST_CASE("A bad or unclear build is told of, and stops no other") {
  const Sandbox box;
  const auto two_checkouts =
      git_data("acme/tools", sha('d'), "origin/main") + git_data("acme/app", sha('1'), "origin/main");
  save(box, "home/jobs/broken/builds/1", "<build><actions>");
  save(box, "home/jobs/unclear/builds/1", freestyle_xml(two_checkouts, "SUCCESS"));
  save(box, "home/jobs/linked/builds/1", freestyle_xml(git_data("acme/app", sha('1'), "origin/main"), "FAILURE"));
  save(box, "home/jobs/listed/builds/1", freestyle_xml(two_checkouts, "FAILURE"));
  box.write("home/jobs/listed/builds/1/log", failed_test("test_packed"));
  box.run("gzip home/jobs/listed/builds/1/log; ln -s $PWD/conf home/jobs/linked/builds/1/log");

  Daemon daemon{box,
                flags(box, "[[repo]]\nname = 'acme/tools'\n[[repo]]\nname = 'acme/app'\njenkins_jobs = ['list*']\n")};
  const auto run = ended(daemon, "listed#1");
  CHECK(run.at("commit") == sha('1').c_str());
  CHECK(run.at_pointer("/failures/0/subject") == "tests/test_io.py::test_packed");
  for (const auto* cause : {"broken XML", "jenkins_jobs", "links are not followed"}) {
    CHECK(eventually([&] { return has(daemon.process().err(), cause); }));
  }
}

}  // namespace
}  // namespace redcause::test::jenkins
