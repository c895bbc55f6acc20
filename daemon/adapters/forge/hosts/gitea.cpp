#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "adapters/forge/hosts/gitea_workflows.hpp"
#include "adapters/forge/hosts/github_json.hpp"
#include "adapters/forge/hosts/github_routes.hpp"
#include "base/enums.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

constexpr Dialect dialect{.numbered_pages = true, .between_writes = {}};
constexpr std::size_t max_runs_listed = 10'000;
constexpr std::size_t max_diff_bytes = std::size_t{16} << 20U;
/// Leaves out what Gitea would run git for, once for each commit.
constexpr auto commits_only = "stat=false&verification=false&files=false";

/// A run's `path` is "FILE@refs/REF", and `fields` keeps only the REF.
Pipeline pipeline_from(const json::value& run) {
  const auto conclusion = github_json::conclusion_of(run);
  const auto path = text_at(run, "/path");
  // A run has no time until it starts.
  const auto started = time_at(run, "/started_at");
  const auto completed = time_at(run, "/completed_at");
  return {.id = required_at(run, "/id"),
          .stamp = fmt::format("{} {} {}", text_at(run, "/conclusion"), started, completed),
          .event = text_at(run, "/event"),
          .commit = required_at(run, "/head_sha"),
          .workflow = path.substr(0, path.find("@refs/")),
          .created_at = started != 0 ? started
                        : conclusion ? completed
                                     : now(),
          .updated_at = conclusion ? completed : now(),
          .done = conclusion.has_value(),
          .failed = conclusion >= Conclusion::failure,
          .passed = conclusion == Conclusion::success,
          .skipped = conclusion == Conclusion::skipped,
          .fields = json::value(after(path, "@refs/")),
          .url = text_at(run, "/html_url")};
}

/// A rerun keeps its job's id, and gets the next attempt's number only when a runner takes it.
Job job_from(const json::value& listed, const std::string& workflow) {
  Job job{github_json::run_from(listed)};
  auto& run = job.run;
  job.handle = run.id;
  job.created_at = time_at(listed, "/created_at");
  run.attempt =
      std::max<std::int64_t>(number_at(listed, "/run_attempt") + (time_at(listed, "/started_at") == 0 ? 1 : 0), 1);
  run.id = fmt::format("gitea-{}-{}", job.handle, run.attempt);
  run.job.insert(0, workflow + " / ");
  return job;
}

/// A job's status is named after the job and its event.
std::string job_of_status(std::string name) {
  for (const std::string_view event : {" (pull_request)", " (pull_request_target)", " (push)"}) {
    if (name.ends_with(event)) name.resize(name.size() - event.size());
  }
  return name;
}

std::int64_t run_in_link(std::string_view link) {
  return leading_number(after(link, "/actions/runs/"));
}

class Gitea : public GitHubRoutes {
public:
  Gitea(Connection& connection, const ForgeConfig& config, const std::string& repo)
      : m_server{connection, "", credentials(config), dialect},
        m_api{connection, "/repos/" + repo, credentials(config), dialect} {}

  [[nodiscard]] ForgeKind kind() const override { return ForgeKind::gitea; }

  std::string own_login() override { return required_at(m_server.get("/user"), "/login"); }

  std::vector<Right> rights(const RepoConfig& config, const std::string& /*branch*/) override {
    const auto reads = [this](const std::string& path) {
      return [this, path] { m_api.get(path + "?page=1&limit=1"); };
    };
    std::vector<Right> rights{{"reading commits", reads("/commits")},
                              {"reading pull requests", reads("/pulls")},
                              {"listing runs of Actions", [this] { check_listing(); }}};
    if (config.comment || config.tell_suspects)
      rights.push_back({"the scope write:issue", [this] { github_json::probe_write(m_api, "/issues/0/comments"); }});
    if (!config.status.empty() || config.reruns_per_head > 0)
      rights.push_back({"the scope write:repository, and write access", [this] { check_writing(); }});
    if (config.reruns_per_head > 0) rights.push_back({"rerunning jobs", [this] { check_reruns(); }, true});
    if (config.tickets) rights.push_back({"opening issues, with the scope write:issue", [this] { probe_issues(); }});
    if (config.comment) rights.push_back({"knowing who is a maintainer", [this] { check_administering(); }, true});
    return rights;
  }

  std::vector<TrunkCommit> history(const std::string& ref) override {
    return github_json::commits_from(m_api.first_page(fmt::format("/commits?sha={}&{}", escaped(ref), commits_only)));
  }

  Diff commit_diff(const std::string& sha) override {
    const auto commit = m_api.get("/git/commits/" + escaped(sha) + "?stat=false&verification=false");
    return github_json::diff_from(list_at(commit, "/files"));
  }

  std::int64_t pull_that_landed(const std::string& sha) override {
    return number_at(m_api.find("/commits/" + escaped(sha) + "/pull"), "/number");
  }

  /// Gitea has no route for this. Take the commits that the branch lacks, and pick the newest of their parents that is
  /// not among them.
  std::string merge_base(const std::string& branch, const std::string& sha) override {
    const auto ahead = compare(branch, sha);
    if (ahead.is_null()) return {};
    std::set<std::string> parents;
    for (const auto& commit : list_at(ahead, "/commits")) {
      for (const auto& parent : list_at(commit, "/parents")) parents.insert(text_at(parent, "/sha"));
    }
    for (const auto& commit : list_at(ahead, "/commits")) parents.erase(text_at(commit, "/sha"));
    std::string base = list_at(ahead, "/commits").empty() ? sha : "";
    for (const auto& parent : parents) {
      if (base.empty() || number_at(compare(base, parent), "/total_commits") > 0) base = parent;
    }
    return base;
  }

  std::vector<std::string> required_checks(const std::string& branch) override {
    const auto protection = m_api.find("/branches/" + escaped(branch));
    std::vector<std::string> names;
    if (!is_true_at(protection, "/enable_status_check")) return names;
    for (const auto& context : list_at(protection, "/status_check_contexts")) names.push_back(text_at(context, ""));
    return names;
  }

  std::vector<std::string> required_jobs(const std::string& branch) override {
    auto names = required_checks(branch);
    for (auto& name : names) {
      // A pattern names no job to wait for. With no list, every job is required.
      if (name.find_first_of("*?[{") != std::string::npos) return {};
      name = job_of_status(name);
    }
    return names;
  }

  std::vector<Pull> pulls_updated_since(Time time) override {
    return github_json::pulls_since(m_api, "/pulls?state=all&sort=recentupdate", time);
  }

  /// The list of files has no patches, so the first file is given that of the whole PR.
  Diff pull_diff(std::int64_t number) override {
    auto diff = github_json::diff_from(m_api.all(fmt::format("/pulls/{}/files", number)));
    if (!diff || diff->empty()) return diff;
    auto patch = m_api.download(fmt::format("/pulls/{}.diff?binary=true", number), max_diff_bytes);
    if (!patch) return std::nullopt;
    // Binary patches and changes of mode have no added or removed line.
    diff->front().patch = has(patch->body, "\n@@ ") ? std::move(patch->body) : '+' + to_hex(hash_of(patch->body));
    return diff;
  }

  /// Without `page`, this list comes whole.
  Time retargeted_at(std::int64_t number) override {
    Time time = 0;
    const auto timeline = m_api.get(fmt::format("/issues/{}/timeline", number));
    for (const auto& event : list_at(timeline, "")) {
      if (text_at(event, "/type") == "change_target_branch") time = std::max(time, time_at(event, "/created_at"));
    }
    return time;
  }

  std::int64_t pull_from(const std::string& branch) override {
    for (const auto& listed : m_api.all("/pulls?state=open")) {
      const auto one = github_json::pull_from(listed);
      if (one.fork.empty() && one.branch == branch) return one.number;
    }
    return 0;
  }

  [[nodiscard]] bool lists_by_time() const override { return false; }

  /// Runs come newest first, and one that is run again keeps its place.
  std::optional<std::vector<Pipeline>> pipelines(Time from, Time until) override {
    std::vector<Pipeline> found;
    list_runs("", [&](std::vector<Pipeline> page) {
      const bool goes_on = std::ranges::any_of(page, [&](const Pipeline& one) { return one.updated_at >= from; });
      std::erase_if(
          page, [&](const Pipeline& one) { return one.updated_at < from || (until != 0 && one.updated_at > until); });
      std::ranges::move(page, std::back_inserter(found));
      return goes_on && found.size() < max_runs_listed;
    });
    if (until == 0) std::ranges::move(runs_where("status=queued&status=in_progress"), std::back_inserter(found));
    return found;
  }

  std::vector<Pipeline> pipelines_of(const Pull& pull) override { return runs_where("head_sha=" + escaped(pull.head)); }

  std::vector<Pipeline> branch_pipelines(const std::string& branch, const std::string& workflow,
                                         const std::string& commit) override {
    std::vector<Pipeline> found;
    list_runs("branch=" + escaped(branch) + (commit.empty() ? "" : "&head_sha=" + escaped(commit)),
              [&](std::vector<Pipeline> page) {
                found = std::move(page);
                return false;
              });
    std::erase_if(found, [&](const Pipeline& one) { return one.workflow != workflow; });
    return found;
  }

  Pipeline pipeline(const std::string& id) override { return pipeline_from(m_api.get("/actions/runs/" + id)); }

  /// A PR's jobs build its head alone. Comments and reviews start runs on the same ref, which may build anything.
  Subject subject_of(const Pipeline& pipeline) override {
    const auto ref = text_at(pipeline.fields, "");
    const auto& sha = pipeline.commit;
    if (ref.starts_with("heads/") && !pipeline.event.starts_with("pull_request"))
      return {.kind = Subject::Kind::branch, .commit = sha, .branch = std::string{after(ref, "/")}, .built_on = sha};
    const bool tests_pull = ref.starts_with("pull/") && pipeline.event.starts_with("pull_request") &&
                            !has(pipeline.event, "comment") && !has(pipeline.event, "review");
    if (!tests_pull) return {};
    return {.kind = Subject::Kind::pull,
            .commit = sha,
            .pr = leading_number(after(ref, "/")),
            .built_on = sha,
            .from_target = is_from_target(pipeline)};
  }

  /// Gitea keeps only each job's latest attempt.
  std::vector<Job> jobs(const Pipeline& pipeline) override {
    const auto workflow = m_workflows.name_of(pipeline.workflow);
    auto listed = m_api.all("/actions/runs/" + pipeline.id + "/jobs", "/jobs");
    std::ranges::sort(listed, {}, [](const json::value& job) { return number_at(job, "/id"); });
    std::vector<Job> jobs;
    std::map<std::string, int> namesakes;
    for (const auto& one : listed) {
      auto& run = jobs.emplace_back(job_from(one, workflow)).run;
      // One's pass must not look like a retry of another's failure.
      if (const auto part = ++namesakes[run.job]; part > 1) run.job += fmt::format(" (part {})", part);
      run.aliases.push_back(fmt::format("{}/{}/{}", pipeline.id, run.attempt, run.job));  // As `redcause run` names it.
    }
    return jobs;
  }

  /// Each job of Actions has a status too. That counts only where the jobs themselves cannot be read, or are gone.
  std::vector<Check> outside_checks(const std::string& sha, const std::vector<Pipeline>& pipelines) override {
    auto statuses = m_api.all("/commits/" + escaped(sha) + "/statuses");
    std::ranges::sort(statuses, std::greater{}, [](const json::value& one) { return number_at(one, "/id"); });
    std::vector<Check> checks;
    std::set<std::string> seen;
    for (const auto& status : statuses) {
      const auto link = text_at(status, "/target_url");
      const bool is_job = value_at(status, "/creator").is_null() && has(after(link, "/actions/runs/"), "/jobs/") &&
                          text_at(status, "/context").ends_with(')');
      if (!seen.insert(text_at(status, "/context")).second) continue;
      auto run = github_json::run_from_status(status, "/status");
      const auto is_its_run = [&](const Pipeline& one) { return run_in_link(one.url) == run_in_link(link); };
      if (!is_job || !m_may_list) {
        checks.push_back({std::move(run)});
      } else if (run.failed() && std::ranges::none_of(pipelines, is_its_run)) {
        run.job = job_of_status(run.job);
        checks.push_back({.run = std::move(run), .is_remnant = true});
      }
    }
    return checks;
  }

  std::vector<std::string> stopped_workflows(const Pull& pull, const std::vector<Pipeline>& pipelines) override {
    return m_workflows.stopped_by(*this, pull, pipelines);
  }

  /// This list has no pages.
  std::vector<Comment> comments(std::int64_t pr) override {
    return github_json::comments_from(m_api.get(fmt::format("/issues/{}/comments", pr)).as_array());
  }

  bool is_maintainer(const Comment& comment) override try {
    const auto rights = m_api.find("/collaborators/" + escaped(comment.author) + "/permission");
    return is_among(text_at(rights, "/permission"), "owner admin write");
  } catch (const Refused& refusal) {
    if (refusal.status != 403) throw;  // Only an administrator may ask.
    return false;
  }

  void set_status(const Status& status) override {
    m_api.write(
        "POST", "/statuses/" + escaped(status.commit),
        {{"state", name_of(status.state)}, {"context", status.name}, {"description", printable(status.text, 250)}});
  }

  std::size_t rerun(const std::string& pipeline, const std::vector<Run>& runs) override {
    check_reruns();
    const auto job = leading_number(after(runs.front().id, "-"));
    m_api.write("POST", fmt::format("/actions/runs/{}/jobs/{}/rerun", pipeline, job));
    return 1;
  }

private:
  Rest& api() override { return m_api; }

  static Rest::Credentials credentials(const ForgeConfig& config) {
    return [&config](bool) { return Headers{{"Authorization", "Bearer " + config.token}}; };
  }

  json::value compare(const std::string& base, const std::string& head) {
    return m_api.find(fmt::format("/compare/{}...{}?{}", escaped(base), escaped(head), commits_only));
  }

  /// A bot that may not list runs, or a server without Actions, still serves another CI system.
  void list_runs(const std::string& filter, const std::function<bool(std::vector<Pipeline>)>& read) try {
    m_api.pages("/actions/runs?" + filter, "/workflow_runs", [&](auto runs, const json::value& /*page*/) {
      std::vector<Pipeline> page;
      for (const auto& run : runs) page.push_back(pipeline_from(run));
      return read(std::move(page));
    });
    m_may_list = true;
  } catch (const Refused& refusal) {
    if (refusal.status != 403 && !refusal.is_gone()) throw;
    m_may_list = false;
  }

  std::vector<Pipeline> runs_where(const std::string& filter) {
    std::vector<Pipeline> found;
    list_runs(filter, [&](std::vector<Pipeline> page) {
      std::ranges::move(page, std::back_inserter(found));
      return true;
    });
    return found;
  }

  /// A run shows the event `pull_request` for `pull_request_target` too. Only a filter tells them apart.
  bool is_from_target(const Pipeline& pipeline) {
    auto& [commit, asked_at, runs] = m_target_runs;
    if (commit != pipeline.commit || asked_at <= pipeline.created_at) {
      const auto time = now();
      runs = runs_where("event=pull_request_target&head_sha=" + escaped(pipeline.commit));
      commit = pipeline.commit;
      asked_at = time;
    }
    return std::ranges::count(runs, pipeline.id, &Pipeline::id) > 0;
  }

  void check_listing() {
    list_runs("", [](const std::vector<Pipeline>& /*page*/) { return false; });
    if (m_may_list || list_at(m_api.find("/actions/workflows"), "/workflows").empty()) return;
    throw std::runtime_error{
        "Gitea 1.25 or later lets the repository's owner do so, and an organisation's teams with administrator "
        "access, but no collaborator"};
  }

  void check_administering() {
    if (!is_true_at(m_api.get(""), "/permissions/admin"))
      throw std::runtime_error{"Gitea tells only administrators, so `/redcause overrule` will be refused"};
  }

  void check_writing() {
    if (!is_true_at(m_api.get(""), "/permissions/push")) throw std::runtime_error{"the user may only read"};
    github_json::probe_write(m_api, "/pulls");
  }

  void check_reruns() {
    const auto version = text_at(m_server.get("/version"), "/version");
    if (leading_number(version) == 1 && leading_number(after(version, ".")) <= 25)
      throw Refused{fmt::format("the API of Gitea {} cannot rerun a job; use the button on the job's page", version),
                    404};
  }

  Rest m_server;
  Rest m_api;
  bool m_may_list = false;
  GiteaWorkflows m_workflows{m_api};
  struct {
    std::string commit;
    Time asked_at = 0;
    std::vector<Pipeline> runs;
  } m_target_runs;
};

}  // namespace

std::unique_ptr<Forge> gitea(Connection& connection, const ForgeConfig& config, const std::string& repo) {
  return std::make_unique<Gitea>(connection, config, repo);
}

}  // namespace redcause::bot
