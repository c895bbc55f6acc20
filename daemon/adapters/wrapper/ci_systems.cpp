#include "adapters/wrapper/ci_systems.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "adapters/git/commits.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// Cleaned as the daemon cleans it, so that a value which would be empty there counts as unset here.
std::string cleaned(std::string_view text) {
  return std::string{trim(printable(text, text.size()))};
}

/// The first of the variables that is set.
template <class... Names>
std::string env(const Names&... names) {
  std::string value;
  static_cast<void>((!(value = cleaned(environment(names))).empty() || ...));
  return value;
}

/// 0 for anything else, such as "false".
std::int64_t number(const std::string& text) {
  return std::clamp<std::int64_t>(std::strtoll(text.c_str(), nullptr, 10), 0, INT32_MAX);
}

std::string without(std::string_view prefix, const std::string& text) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

/// Empty if any part is.
std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return std::ranges::count(parts, "") > 0 ? "" : join(parts, separator);
}

std::string within(const std::string& pipeline, const std::string& job) {
  return pipeline.empty() || job.empty() ? job : pipeline + " / " + job;
}

std::string with_shard(const std::string& job, const std::string& from_zero, const std::string& count) {
  return number(count) > 1 ? fmt::format("{} ({}/{})", job, number(from_zero) + 1, number(count)) : job;
}

/// A tag may have the name of a trunk.
std::string branch_or_tag(const std::string& branch, const std::string& tag) {
  return tag.empty() ? branch : "refs/tags/" + tag;
}

std::string file_text(const std::string& path) try {
  return read_file(path, std::size_t{32} << 20U);
} catch (const InputError&) {
  return {};
}

Job github() {
  json::error_code error;
  const auto payload = json::parse(without_bom(file_text(environment("GITHUB_EVENT_PATH"))), error);
  // A job in a container may not have the file at all, and git then tells as much.
  const bool is_broken = error && ::access(environment("GITHUB_EVENT_PATH").c_str(), F_OK) == 0;
  const auto text = [&](std::string_view pointer) -> std::string {
    const auto* value = payload.find_pointer(pointer, error);
    if (value != nullptr && value->is_number()) return std::to_string(value->to_number<std::int64_t>(error));
    return value != nullptr && value->is_string() ? cleaned(value->get_string()) : "";
  };
  const auto repo = env("GITHUB_REPOSITORY");
  const auto attempt = std::max<std::int64_t>(number(env("GITHUB_RUN_ATTEMPT")), 1);
  const auto ref = env("GITHUB_REF");
  Job job{
      .run = {.repo = repo,
              .id = joined({env("GITHUB_RUN_ID"), std::to_string(attempt)}, "/"),
              .job = within(env("GITHUB_WORKFLOW"), env("GITHUB_JOB")),
              .commit = text("/pull_request/head/sha"),
              .attempt = attempt,
              .pr = number(ref.starts_with("refs/pull/") ? without("refs/pull/", ref) : text("/pull_request/number")),
              .url = joined({env("GITHUB_SERVER_URL"), repo, "actions/runs", env("GITHUB_RUN_ID")}, "/"),
              .runner = env("RUNNER_NAME")},
      .id_is_shared = true,
      .checked_out = env("GITHUB_SHA"),
      .target = env("GITHUB_BASE_REF"),
      .author = text("/pull_request/user/login"),
      .default_branch = text("/repository/default_branch"),
      .triggered_at = parse_time(text("/pull_request/updated_at")).value_or(0)};
  if (is_broken) job.warning = "GITHUB_EVENT_PATH cannot be read as JSON, so the run may need --pr and --commit";
  // Other events, such as a comment, name the default branch whatever code they go on to build.
  const auto event = env("GITHUB_EVENT_NAME");
  const bool builds_ref =
      event.empty() || event == "push" || event == "schedule" || event == "workflow_dispatch" || event == "merge_group";
  job.run.branch = builds_ref ? without("refs/heads/", env("GITHUB_REF", "GITHUB_REF_NAME")) : "on " + event;
  // No variable tells the legs of a matrix apart.
  const auto workflow = without(repo + '/', env("GITHUB_WORKFLOW_REF"));
  job.name_is_shared =
      has(file_text(joined({environment("GITHUB_WORKSPACE"), workflow.substr(0, workflow.find('@'))}, "/")), "matrix");
  return job;
}

Job gitlab() {
  return {.run = {.repo = env("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH"),
                  .id = env("CI_JOB_ID"),
                  .job = env("CI_JOB_NAME"),
                  .commit = env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"),
                  .attempt = env("CI_JOB_RETRY_COUNT").empty() ? 0 : number(env("CI_JOB_RETRY_COUNT")) + 1,
                  .pr = number(env("CI_MERGE_REQUEST_IID")),
                  .base = env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"),
                  .branch = branch_or_tag(env("CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"), env("CI_COMMIT_TAG")),
                  .url = env("CI_JOB_URL"),
                  .runner = env("CI_RUNNER_DESCRIPTION")},
          .checked_out = env("CI_COMMIT_SHA"),
          .merge_base = env("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
          .target = env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
          .default_branch = env("CI_DEFAULT_BRANCH"),
          .triggered_at = parse_time(env("CI_PIPELINE_CREATED_AT")).value_or(0)};
}

Job jenkins() {
  const auto name = env("JOB_NAME");
  const auto branch = env("BRANCH_NAME");
  // Gerrit Trigger gives a patch set the name of the branch that it is meant for.
  const auto change = env("GERRIT_EVENT_TYPE") == "change-merged" ? "" : env("GERRIT_CHANGE_NUMBER");
  return {.run = {.repo = repo_in_url(env("GIT_URL")),
                  .id = joined({name, env("BUILD_NUMBER")}, "#"),
                  .job = branch.empty() ? name : name.substr(0, name.rfind('/')),
                  .commit = change.empty() ? env("ghprbActualCommit") : env("GERRIT_PATCHSET_REVISION"),
                  .pr = number(change.empty() ? env("CHANGE_ID", "ghprbPullId") : change),
                  .branch = branch_or_tag(
                      branch.empty() ? without("origin/", without("refs/remotes/", env("GIT_BRANCH"))) : branch,
                      env("TAG_NAME")),
                  .url = env("BUILD_URL"),
                  .runner = env("NODE_NAME")},
          .checked_out = env("GIT_COMMIT"),
          .target = env("CHANGE_TARGET", "ghprbTargetBranch", "GERRIT_BRANCH"),
          .author = env("CHANGE_AUTHOR"),
          .default_branch = env("BRANCH_IS_PRIMARY") == "true" ? branch : ""};
}

Job buildkite() {
  const auto commit = env("BUILDKITE_COMMIT");
  // Steps may share a label, and one's pass must not look like a retry of another's failure.
  auto step = env("BUILDKITE_LABEL", "BUILDKITE_STEP_KEY");
  if (const auto key = env("BUILDKITE_STEP_KEY"); !key.empty() && key != step) step += " [" + key + ']';
  return {.run = {.repo = repo_in_url(env("BUILDKITE_REPO")),
                  .id = env("BUILDKITE_JOB_ID"),
                  .job = with_shard(within(env("BUILDKITE_PIPELINE_SLUG"), step), env("BUILDKITE_PARALLEL_JOB"),
                                    env("BUILDKITE_PARALLEL_JOB_COUNT")),
                  .commit = commit == "HEAD" ? "" : commit,
                  .attempt = number(env("BUILDKITE_RETRY_COUNT")) + 1,
                  .pr = number(env("BUILDKITE_PULL_REQUEST")),
                  .branch = branch_or_tag(env("BUILDKITE_BRANCH"), env("BUILDKITE_TAG")),
                  .url = joined({env("BUILDKITE_BUILD_URL"), env("BUILDKITE_JOB_ID")}, "#"),
                  .runner = env("BUILDKITE_AGENT_NAME")},
          .target = env("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
          .default_branch = env("BUILDKITE_PIPELINE_DEFAULT_BRANCH")};
}

/// Display names may repeat. A stage, a phase (the pipeline's `job`) and a job (its matrix leg) together do not.
std::string azure_job_name() {
  if (env("SYSTEM_PHASENAME").empty()) return env("SYSTEM_JOBDISPLAYNAME");
  std::vector parts{env("SYSTEM_STAGENAME"), env("SYSTEM_PHASENAME"), env("SYSTEM_JOBNAME")};
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "__default"; });
  return join(parts, " / ");
}

Job azure() {
  const auto attempt = std::max<std::int64_t>(number(env("SYSTEM_JOBATTEMPT")), 1);
  const auto project = env("SYSTEM_COLLECTIONURI") + env("SYSTEM_TEAMPROJECTID");
  // A job keeps its id from one build to the next.
  return {.run = {.repo = env("BUILD_REPOSITORY_NAME"),
                  .id = fmt::format("{}/{}/{}", env("BUILD_BUILDID"), env("SYSTEM_JOBID"), attempt),
                  .job = within(env("BUILD_DEFINITIONNAME"), azure_job_name()),
                  .commit = env("SYSTEM_PULLREQUEST_SOURCECOMMITID"),
                  .attempt = attempt,
                  .pr = number(env("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER", "SYSTEM_PULLREQUEST_PULLREQUESTID")),
                  .branch = without("refs/heads/", env("BUILD_SOURCEBRANCH")),
                  .url = joined({project, env("BUILD_BUILDID")}, "/_build/results?buildId="),
                  .runner = env("AGENT_NAME")},
          .checked_out = env("BUILD_SOURCEVERSION"),
          .target = without("refs/heads/", env("SYSTEM_PULLREQUEST_TARGETBRANCH"))};
}

Job circleci() {
  const auto pull = env("CIRCLE_PULL_REQUEST", "CIRCLE_PR_NUMBER");
  const auto repo = joined({env("CIRCLE_PROJECT_USERNAME"), env("CIRCLE_PROJECT_REPONAME")}, "/");
  return {.run = {.repo = repo.empty() ? repo_in_url(env("CIRCLE_REPOSITORY_URL")) : repo,
                  .id = joined({env("CIRCLE_BUILD_NUM"), std::to_string(number(env("CIRCLE_NODE_INDEX")))}, "/"),
                  .job = with_shard(env("CIRCLE_JOB"), env("CIRCLE_NODE_INDEX"), env("CIRCLE_NODE_TOTAL")),
                  .commit = env("CIRCLE_SHA1"),
                  .pr = number(pull.substr(pull.rfind('/') + 1)),
                  .branch = branch_or_tag(env("CIRCLE_BRANCH"), env("CIRCLE_TAG")),
                  .url = env("CIRCLE_BUILD_URL")}};
}

Job travis() {
  // Unless it is given a name, a job is known only by its place in the build.
  const auto place = env("TRAVIS_JOB_NUMBER");
  // Jobs of different stages may share a name.
  const auto name = within(env("TRAVIS_BUILD_STAGE_NAME"), env("TRAVIS_JOB_NAME"));
  // A restarted job keeps its id, and nothing counts the restarts.
  const bool restarted = env("TRAVIS_JOB_RESTARTED") == "true";
  return {.run = {.repo = env("TRAVIS_REPO_SLUG"),
                  .id = restarted ? joined({env("TRAVIS_JOB_ID"), "2"}, "/") : env("TRAVIS_JOB_ID"),
                  .job = name.empty() ? joined({"job", place.substr(place.find('.') + 1)}, "-") : name,
                  .commit = env("TRAVIS_PULL_REQUEST_SHA"),
                  .attempt = restarted ? 2 : 1,
                  .pr = number(env("TRAVIS_PULL_REQUEST")),
                  .branch = branch_or_tag(env("TRAVIS_BRANCH"), env("TRAVIS_TAG")),
                  .url = env("TRAVIS_JOB_WEB_URL")},
          .checked_out = env("TRAVIS_COMMIT"),
          .target = env("TRAVIS_BRANCH")};
}

}  // namespace

std::optional<Job> job_in_environment() {
  if (!env("GITHUB_ACTIONS", "GITHUB_RUN_ID").empty()) return github();
  if (!env("GITLAB_CI").empty()) return gitlab();
  if (!env("BUILDKITE", "BUILDKITE_JOB_ID").empty()) return buildkite();
  if (!env("TF_BUILD", "SYSTEM_JOBID").empty()) return azure();
  if (!env("CIRCLECI").empty()) return circleci();
  if (!env("TRAVIS", "TRAVIS_JOB_ID").empty()) return travis();
  if (!env("JENKINS_URL", "JENKINS_HOME", "JENKINS_SERVER_COOKIE").empty()) return jenkins();
  return std::nullopt;
}

}  // namespace redcause
