#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/hosts/forge.hpp"
#include "adapters/forge/hosts/github_jobs.hpp"
#include "adapters/forge/hosts/github_login.hpp"
#include "base/enums.hpp"

namespace redcause::bot {
namespace {

using github_jobs::conclusion_of;
using github_jobs::jobs_from;
using github_jobs::run_from;

constexpr std::size_t max_files_listed = 3000;
constexpr std::int64_t max_runs_listed = 1000;
constexpr std::size_t max_status_bytes = 136;

Pipeline pipeline_from(const json::value& run) {
  const auto conclusion = conclusion_of(run);
  return {.id = required_at(run, "/id"),
          .stamp = fmt::format("{} {}", number_at(run, "/run_attempt"), text_at(run, "/conclusion")),
          .event = text_at(run, "/event"),
          .created_at = time_at(run, "/created_at"),
          .updated_at = time_at(run, "/updated_at"),
          .done = conclusion.has_value(),
          .failed = conclusion >= Conclusion::failure,
          .fields = run};
}

/// The other repository that `head` is in, if it is not `own`. One that was deleted has no name.
std::string fork_of(const json::value& head, const json::value& own) {
  if (number_at(head, "/id") == number_at(own, "/id")) return {};
  return head.is_null() ? "deleted" : text_at(head, "/owner/login");
}

Pull pull_from_json(const json::value& pull) {
  const bool merged = time_at(pull, "/merged_at") != 0;
  return {.number = number_at(pull, "/number"),
          .head = required_at(pull, "/head/sha"),
          .branch = text_at(pull, "/head/ref"),
          .target = text_at(pull, "/base/ref"),
          .fork = fork_of(value_at(pull, "/head/repo"), value_at(pull, "/base/repo")),
          .author = text_at(pull, "/user/login"),
          .title = text_at(pull, "/title"),
          .body = text_at(pull, "/body"),
          .state = merged                              ? PullState::merged
                   : text_at(pull, "/state") == "open" ? PullState::open
                                                       : PullState::closed,
          .updated_at = time_at(pull, "/updated_at")};
}

Diff diff_from(const json::array& files) {
  if (files.size() >= max_files_listed) return std::nullopt;
  std::vector<FileChange> diff;
  for (const auto& file : files) {
    const auto patch = text_at(file, "/patch");
    diff.push_back({text_at(file, "/filename"), text_at(file, "/previous_filename"),
                    patch.empty() ? '+' + text_at(file, "/sha") : patch});
  }
  return diff;
}

class GitHub : public Forge {
public:
  GitHub(Connection& connection, const ForgeConfig& config, const std::string& repo)
      : m_owner{repo.substr(0, repo.find('/'))},
        m_login{connection, config, repo},
        m_api{connection, "/repos/" + repo, [this](bool renew) { return m_login.headers(renew); }} {}

  Project project() override {
    const auto repo = m_api.get("");
    return {required_at(repo, "/full_name"), required_at(repo, "/default_branch"), text_at(repo, "/html_url")};
  }

  std::string own_login() override { return m_login.name(); }

  std::vector<Right> rights(const RepoConfig& config, const std::string& branch) override {
    const auto commit = "/commits/" + escaped(branch);
    const auto reads = [this](const std::string& path) { return [this, path] { m_api.get(path + "?per_page=1"); }; };
    // GitHub checks the right first, and then finds that the request is empty or names nothing.
    const auto writes = [this](const std::string& path) {
      return [this, path] {
        try {
          m_api.write("POST", path);
        } catch (const Refused& refusal) {
          if (refusal.status != 422 && refusal.status != 404) throw;
        }
      };
    };
    std::vector<Right> rights{{"Contents: read", reads("/commits")},
                              {"Actions: read", reads("/actions/runs")},
                              {"Pull requests: read", reads("/pulls")},
                              {"Checks: read", reads(commit + "/check-runs")},
                              {"Commit statuses: read", reads(commit + "/status")}};
    if (config.comment || config.tell_suspects)
      rights.push_back({"Pull requests: write", writes("/issues/0/comments")});
    if (!config.status.empty())
      rights.push_back({"Commit statuses: write", writes("/statuses/" + std::string(40, '0'))});
    if (config.reruns_per_head > 0) rights.push_back({"Actions: write", writes("/actions/jobs/0/rerun")});
    return rights;
  }

  std::vector<TrunkCommit> history(const std::string& ref) override {
    std::vector<TrunkCommit> commits;
    const auto page = m_api.get("/commits?per_page=100&sha=" + escaped(ref));
    for (const auto& commit : page.as_array()) {
      const auto login = text_at(commit, "/author/login");
      commits.push_back({{.sha = required_at(commit, "/sha"),
                          .parent = text_at(commit, "/parents/0/sha"),
                          .time = time_at(commit, "/commit/committer/date"),
                          .author = login.empty() ? text_at(commit, "/commit/author/name") : login},
                         text_at(commit, "/commit/message")});
    }
    return commits;
  }

  Diff commit_diff(const std::string& sha) override {
    return diff_from(m_api.all("/commits/" + escaped(sha), "/files"));
  }

  std::int64_t pull_that_landed(const std::string& sha) override {
    for (const auto& pull : m_api.all("/commits/" + escaped(sha) + "/pulls")) {
      if (time_at(pull, "/merged_at") != 0) return number_at(pull, "/number");
    }
    return 0;
  }

  std::string merge_base(const std::string& branch, const std::string& sha) override {
    // Only the first page has the files, which can be megabytes.
    return text_at(m_api.find(fmt::format("/compare/{}...{}?per_page=1&page=2", escaped(branch), escaped(sha))),
                   "/merge_base_commit/sha");
  }

  std::vector<std::string> required_jobs(const std::string& branch) override {
    std::vector<std::string> names;
    const auto classic = m_api.find("/branches/" + escaped(branch));
    for (const auto& name : list_at(classic, "/protection/required_status_checks/contexts"))
      names.push_back(text_at(name, ""));
    for (const auto& rule : all_if_allowed("/rules/branches/" + escaped(branch))) {
      for (const auto& check : list_at(rule, "/parameters/required_status_checks"))
        names.push_back(text_at(check, "/context"));
    }
    return names;
  }

  std::vector<Pull> pulls_updated_since(Time time) override {
    std::vector<Pull> pulls;
    m_api.pages("/pulls?state=all&sort=updated&direction=desc", [&](const json::value& page) {
      for (const auto& pull : page.as_array()) {
        if (time_at(pull, "/updated_at") < time) return false;
        pulls.push_back(pull_from_json(pull));
      }
      return true;
    });
    return pulls;
  }

  Pull pull(std::int64_t number) override { return pull_from_json(m_api.get(fmt::format("/pulls/{}", number))); }

  Diff pull_diff(std::int64_t number) override { return diff_from(m_api.all(fmt::format("/pulls/{}/files", number))); }

  std::int64_t pull_from(const std::string& branch) override {
    return number_at(pulls_from(m_owner, branch), "/0/number");
  }

  std::optional<std::vector<Pipeline>> pipelines(Time from, Time until) override {
    const auto range = until == 0 ? ">=" + rfc3339(from) : rfc3339(from) + ".." + rfc3339(until);
    std::vector<Pipeline> found;
    if (!list_runs("created=" + escaped(range), found)) return std::nullopt;
    // A run that is run again keeps its old time.
    if (until == 0) list_runs("status=in_progress", found);
    return found;
  }

  std::vector<Pipeline> pipelines_of(const Pull& pull) override {
    std::vector<Pipeline> found;
    list_runs("head_sha=" + escaped(pull.head), found);
    return found;
  }

  Pipeline pipeline(const std::string& id) override { return pipeline_from(m_api.get("/actions/runs/" + id)); }

  Subject subject_of(const Pipeline& pipeline) override {
    using enum Subject::Kind;
    const auto& run = pipeline.fields;
    const auto sha = required_at(run, "/head_sha");
    const auto name = text_at(run, "/head_branch");
    const auto fork = fork_of(value_at(run, "/head_repository"), value_at(run, "/repository"));
    if (pipeline.event == "merge_group") {
      // gh-readonly-queue/TARGET/pr-NUMBER-BASE
      const auto entry = after(std::string_view{name}.substr(name.rfind('/') + 1), "pr-");
      return {.kind = queue, .commit = sha, .pr = leading_number(entry), .built_on = std::string{after(entry, "-")}};
    }
    if (is_among(pipeline.event, "pull_request pull_request_target")) {
      return {Subject::Kind::pull, sha, fmt::format("{}:{}", fork.empty() ? m_owner : fork, name),
              pull_behind(pipeline, fork.empty() ? m_owner : fork)};
    }
    if (!fork.empty() || name.empty()) return {};
    return {.kind = branch, .commit = sha, .branch = name, .built_on = sha};
  }

  std::vector<Job> jobs(const Pipeline& pipeline) override {
    const auto& workflow = workflow_name(pipeline);
    auto jobs =
        jobs_from(m_api.all("/actions/runs/" + pipeline.id + "/jobs?filter=all", "/jobs"), workflow, pipeline.id);
    // A workflow whose file is broken fails with no job.
    if (jobs.empty() && pipeline.failed) {
      jobs.push_back({{.id = "workflow-" + pipeline.id,
                       .job = workflow,
                       .finished_at = pipeline.updated_at,
                       .conclusion = Conclusion::failure,
                       .url = text_at(pipeline.fields, "/html_url"),
                       .external = true}});
    }
    return jobs;
  }

  /// Only an annotation tells these from a cancellation and from an ordinary failure.
  void examine(Job& job) override {
    auto& run = job.run;
    const bool may_be_late = run.conclusion == Conclusion::cancelled && run.finished_at - run.started_at >= minute;
    const bool may_be_lost = run.conclusion == Conclusion::failure && run.step.empty();
    if (run.runner.empty() || (!may_be_late && !may_be_lost)) return;
    for (const auto& note : all_if_allowed("/check-runs/" + job.handle + "/annotations")) {
      const auto message = text_at(note, "/message");
      if (may_be_late && has(message, "exceeded the maximum execution time")) run.conclusion = Conclusion::timed_out;
      if (may_be_lost && has(message, "lost communication with the server")) run.lost = true;
    }
  }

  std::optional<Reply> log(const Job& job, std::size_t max_bytes) override {
    return m_api.download("/actions/jobs/" + job.handle + "/logs", max_bytes);
  }

  std::vector<Run> outside_checks(const std::string& sha) override {
    std::vector<Run> runs;
    for (const auto& check : all_if_allowed("/commits/" + escaped(sha) + "/check-runs", "/check_runs")) {
      const auto link = text_at(check, "/details_url");
      if (text_at(check, "/app/slug") == "github-actions" && has(link, "/job/")) continue;
      auto& run = runs.emplace_back(run_from(check));
      run.id = "check-" + run.id;
      if (!link.empty()) run.url = link;
    }
    for (const auto& status : m_api.all("/commits/" + escaped(sha) + "/status", "/statuses")) {
      auto& run = runs.emplace_back(Run{.id = "status-" + required_at(status, "/id"),
                                        .job = required_at(status, "/context"),
                                        .started_at = time_at(status, "/created_at"),
                                        .url = text_at(status, "/target_url")});
      const auto state = text_at(status, "/state");
      if (state != "pending") run.conclusion = state == "success" ? Conclusion::success : Conclusion::failure;
    }
    return runs;
  }

  std::vector<Comment> comments(std::int64_t pr) override {
    std::vector<Comment> comments;
    for (const auto& one : m_api.all(fmt::format("/issues/{}/comments", pr))) {
      comments.push_back({number_at(one, "/id"), text_at(one, "/user/login"), text_at(one, "/user/id"),
                          text_at(one, "/body"), text_at(one, "/html_url"), time_at(one, "/created_at")});
    }
    return comments;
  }

  bool is_maintainer(const Comment& comment) override {
    const auto rights = m_api.find("/collaborators/" + escaped(comment.author) + "/permission");
    return is_among(text_at(rights, "/permission"), "admin write");
  }

  std::int64_t post_comment(std::int64_t pr, const std::string& body) override {
    return number_at(m_api.write("POST", fmt::format("/issues/{}/comments", pr), {{"body", body}}), "/id");
  }

  void edit_comment(std::int64_t /*pr*/, std::int64_t id, const std::string& body) override {
    m_api.write("PATCH", fmt::format("/issues/comments/{}", id), {{"body", body}});
  }

  void delete_comment(std::int64_t /*pr*/, std::int64_t id) override {
    m_api.write("DELETE", fmt::format("/issues/comments/{}", id));
  }

  void set_status(const Status& status) override {
    m_api.write("POST", "/statuses/" + escaped(status.commit),
                {{"state", name_of(status.light)},
                 {"context", status.name},
                 {"description", printable(status.text, max_status_bytes)}});
  }

  /// Once one job has started again the run refuses more, so it is all that failed or only the first.
  std::size_t rerun(const std::string& id, const std::vector<Run>& runs) override {
    const auto prefix = workflow_name(pipeline(id)) + " / ";
    std::string first = runs.front().id;
    bool all = true;
    for (const auto& job : m_api.all("/actions/runs/" + id + "/jobs?filter=latest", "/jobs")) {
      const auto name = prefix + text_at(job, "/name");
      if (name == runs.front().job) first = required_at(job, "/id");
      if (conclusion_of(job) >= Conclusion::cancelled && std::ranges::count(runs, name, &Run::job) == 0) all = false;
    }
    m_api.write("POST", all ? "/actions/runs/" + id + "/rerun-failed-jobs" : "/actions/jobs/" + first + "/rerun");
    return all ? runs.size() : 1;
  }

private:
  /// Some plans and servers have no rule sets, and some tokens cannot be given the right to read checks.
  json::array all_if_allowed(const std::string& path, std::string_view field = "") try {
    return m_api.all(path, field);
  } catch (const Refused& refusal) {
    if (refusal.status != 403 && !refusal.is_gone()) throw;
    return {};
  }

  /// False if there are too many.
  bool list_runs(const std::string& filter, std::vector<Pipeline>& to) {
    bool whole = true;
    m_api.pages("/actions/runs?" + filter, [&](const json::value& page) {
      whole = number_at(page, "/total_count") <= max_runs_listed;
      for (const auto& run : page.at("workflow_runs").as_array()) to.push_back(pipeline_from(run));
      return whole;
    });
    return whole;
  }

  json::value pulls_from(const std::string& owner, const std::string& branch) {
    return m_api.get("/pulls?state=all&head=" + escaped(owner + ':' + branch));
  }

  /// A run lists neither a fork's PR nor a closed one, and may list other repositories' PRs.
  std::int64_t pull_behind(const Pipeline& pipeline, const std::string& owner) {
    const auto& run = pipeline.fields;
    const auto branch = text_at(run, "/head_branch");
    for (const auto& pull : list_at(run, "/pull_requests")) {
      if (number_at(pull, "/base/repo/id") == number_at(run, "/repository/id") &&
          number_at(pull, "/head/repo/id") == number_at(run, "/head_repository/id") &&
          text_at(pull, "/head/ref") == branch) {
        return number_at(pull, "/number");
      }
    }
    const auto pulls = pulls_from(owner, branch);
    std::int64_t open_then = 0;
    for (const auto& pull : pulls.as_array()) {
      const auto closed = time_at(pull, "/closed_at");
      if (time_at(pull, "/created_at") > pipeline.created_at || (closed != 0 && closed + minute < pipeline.created_at))
        continue;
      if (open_then == 0 || text_at(pull, "/head/sha") == text_at(run, "/head_sha"))
        open_then = number_at(pull, "/number");
    }
    return open_then;
  }

  /// A run's own name can differ each time, with `run-name`.
  const std::string& workflow_name(const Pipeline& pipeline) {
    const auto id = required_at(pipeline.fields, "/workflow_id");
    auto& name = m_workflows[id];
    if (name.empty()) name = text_at(m_api.find("/actions/workflows/" + id), "/name");
    if (name.empty()) name = required_at(pipeline.fields, "/name");
    return name;
  }

  std::string m_owner;
  GitHubLogin m_login;
  Rest m_api;
  std::map<std::string, std::string> m_workflows;
};

}  // namespace

std::unique_ptr<Forge> github(Connection& connection, const ForgeConfig& config, const std::string& repo) {
  return std::make_unique<GitHub>(connection, config, repo);
}

}  // namespace redcause::bot
