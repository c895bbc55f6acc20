#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/hosts/github_jobs.hpp"
#include "adapters/forge/hosts/github_json.hpp"
#include "adapters/forge/hosts/github_login.hpp"
#include "adapters/forge/hosts/github_routes.hpp"
#include "adapters/forge/hosts/github_subject.hpp"
#include "base/enums.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

using github_json::conclusion_of;

constexpr std::int64_t max_runs_listed = 1000;
constexpr std::size_t max_status_bytes = 136;

Pipeline pipeline_from(const json::value& run) {
  const auto conclusion = conclusion_of(run);
  return {.id = required_at(run, "/id"),
          .stamp = fmt::format("{} {}", number_at(run, "/run_attempt"), text_at(run, "/conclusion")),
          .event = text_at(run, "/event"),
          .commit = required_at(run, "/head_sha"),
          .workflow = required_at(run, "/workflow_id"),
          .created_at = time_at(run, "/created_at"),
          .updated_at = time_at(run, "/updated_at"),
          // One that awaits approval has nothing to watch. It gets another stamp when it starts.
          .done = !text_at(run, "/conclusion").empty(),
          .failed = conclusion >= Conclusion::failure,
          .passed = conclusion == Conclusion::success,
          .skipped = conclusion == Conclusion::skipped,
          .was_rerun = number_at(run, "/run_attempt") > 1,
          .fields = run};
}

/// GitHub refuses a status that has a character of four bytes, such as an emoji.
std::string status_description(std::string_view text) {
  auto description = printable(text, max_status_bytes);
  for (std::size_t at = 0; at < description.size(); ++at) {
    if (static_cast<unsigned char>(description[at]) >= 0xF0) description.replace(at, 4, "?");
  }
  return description;
}

/// From a test report's title, such as "10 passed, 2 failed and 0 skipped" or "2 fail, 1 error, 10 pass in 3s".
std::int64_t failed_tests_in(std::string_view title) {
  const auto words = split(title, " ,.");
  std::int64_t failed = 0;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (is_among(words[i], "fail failed error errors")) failed += leading_number(words[i - 1]);
  }
  // A linter counts errors too, but no passes.
  return has(title, " pass") ? failed : 0;
}

class GitHub : public GitHubRoutes {
public:
  GitHub(Connection& connection, const ForgeConfig& config, const std::string& repo)
      : m_owner{repo.substr(0, repo.find('/'))},
        m_login{connection, config, repo},
        m_api{connection, "/repos/" + repo, [this](bool renew) { return m_login.headers(renew); }},
        m_subjects{m_api, m_owner} {}

  [[nodiscard]] ForgeKind kind() const override { return ForgeKind::github; }

  std::string own_login() override { return m_login.name(); }

  std::vector<Right> rights(const RepoConfig& config, const std::string& branch) override {
    const auto commit = "/commits/" + escaped(branch);
    const auto reads = [this](const std::string& path) { return [this, path] { m_api.get(path + "?per_page=1"); }; };
    const auto writes = [this](const std::string& path) {
      return [this, path] { github_json::probe_write(m_api, path); };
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
    if (config.tickets) rights.push_back({"Issues: write", [this] { probe_issues(); }});
    return rights;
  }

  std::vector<TrunkCommit> history(const std::string& ref) override {
    return github_json::commits_from(m_api.first_page("/commits?sha=" + escaped(ref)));
  }

  Diff commit_diff(const std::string& sha) override {
    return github_json::diff_from(m_api.all("/commits/" + escaped(sha), "/files"));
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
    return github_json::pulls_since(m_api, "/pulls?state=all&sort=updated&direction=desc", time);
  }

  Diff pull_diff(std::int64_t number) override {
    return github_json::diff_from(m_api.all(fmt::format("/pulls/{}/files", number)));
  }

  Time retargeted_at(std::int64_t number) override {
    Time time = 0;
    for (const auto& event : m_api.all(fmt::format("/issues/{}/events", number))) {
      if (is_among(text_at(event, "/event"), "base_ref_changed automatic_base_change_succeeded"))
        time = std::max(time, time_at(event, "/created_at"));
    }
    return time;
  }

  std::int64_t pull_from(const std::string& branch) override {
    return number_at(m_api.get("/pulls?state=all&head=" + escaped(m_owner + ':' + branch)), "/0/number");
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

  std::vector<Pipeline> branch_pipelines(const std::string& branch, const std::string& workflow,
                                         const std::string& commit) override try {
    const auto path = fmt::format("/actions/workflows/{}/runs{}{}", escaped(workflow),
                                  branch.empty() ? "" : "?branch=" + escaped(branch),
                                  commit.empty() ? "" : "&head_sha=" + escaped(commit));
    std::vector<Pipeline> found;
    for (const auto& run : m_api.first_page(path, "/workflow_runs")) found.push_back(pipeline_from(run));
    return found;
  } catch (const Refused& refusal) {
    if (!refusal.is_gone()) throw;
    return {};
  }

  Pipeline pipeline(const std::string& id) override { return pipeline_from(m_api.get("/actions/runs/" + id)); }

  Subject subject_of(const Pipeline& pipeline) override { return m_subjects.of(pipeline); }

  std::vector<Job> jobs(const Pipeline& pipeline) override {
    const auto workflow = workflow_name(pipeline);
    return github_jobs::jobs_from(m_api.all("/actions/runs/" + pipeline.id + "/jobs?filter=all", "/jobs"), workflow,
                                  pipeline);
  }

  /// Only an annotation tells a timeout from a cancellation, and a lost runner from an ordinary failure.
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

  std::vector<Check> outside_checks(const std::string& sha, const std::vector<Pipeline>& /*pipelines*/) override {
    std::vector<Check> checks;
    for (const auto& listed : all_if_allowed("/commits/" + escaped(sha) + "/check-runs", "/check_runs")) {
      const auto link = text_at(listed, "/details_url");
      const bool from_actions = text_at(listed, "/app/slug") == "github-actions";
      if (from_actions && has(link, "/job/")) continue;
      auto& check = checks.emplace_back(Check{github_json::run_from(listed)});
      check.run.id.insert(0, "check-");
      if (!link.empty()) check.run.url = link;
      if (from_actions) check.failed_tests = failed_tests_in(text_at(listed, "/output/title"));
    }
    for (const auto& status : m_api.all("/commits/" + escaped(sha) + "/status", "/statuses"))
      checks.push_back({github_json::run_from_status(status, "/state")});
    return checks;
  }

  std::vector<Comment> comments(std::int64_t pr) override {
    return github_json::comments_from(m_api.all(fmt::format("/issues/{}/comments", pr)));
  }

  bool is_maintainer(const Comment& comment) override {
    const auto rights = m_api.find("/collaborators/" + escaped(comment.author) + "/permission");
    return is_among(text_at(rights, "/permission"), "admin write");
  }

  void set_status(const Status& status) override {
    m_api.write(
        "POST", "/statuses/" + escaped(status.commit),
        {{"state", name_of(status.state)}, {"context", status.name}, {"description", status_description(status.text)}});
  }

  /// GitHub refuses further reruns once one has started. So this reruns all failed jobs if all are wanted, and
  /// otherwise only the first.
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
  Rest& api() override { return m_api; }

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
    m_api.pages("/actions/runs?" + filter, "/workflow_runs", [&](auto runs, const json::value& page) {
      whole = number_at(page, "/total_count") <= max_runs_listed;
      for (const auto& run : runs) to.push_back(pipeline_from(run));
      return whole;
    });
    return whole;
  }

  /// A run's own name can differ each time, with `run-name`.
  std::string workflow_name(const Pipeline& pipeline) {
    if (m_workflows.empty()) {
      for (const auto& workflow : all_if_allowed("/actions/workflows", "/workflows"))
        m_workflows[text_at(workflow, "/id")] = text_at(workflow, "/name");
    }
    auto& name = m_workflows[pipeline.workflow];
    if (name.empty()) name = text_at(m_api.find("/actions/workflows/" + pipeline.workflow), "/name");
    if (name.empty()) name = required_at(pipeline.fields, "/name");
    return name;
  }

  std::string m_owner;
  GitHubLogin m_login;
  Rest m_api;
  GitHubSubjects m_subjects;
  std::map<std::string, std::string> m_workflows;
};

}  // namespace

std::unique_ptr<Forge> github(Connection& connection, const ForgeConfig& config, const std::string& repo) {
  return std::make_unique<GitHub>(connection, config, repo);
}

}  // namespace redcause::bot
