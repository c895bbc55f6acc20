#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/hosts/forge.hpp"
#include "adapters/forge/net/crypto.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

constexpr std::int64_t reporter = 20;
constexpr std::int64_t developer = 30;
constexpr std::int64_t maintainer = 40;
constexpr std::size_t max_files_listed = 1000;
constexpr int max_nesting = 2;

std::optional<Conclusion> conclusion_of(const json::value& job) {
  const auto status = text_at(job, "/status");
  if (status == "success") return Conclusion::success;
  if (status == "canceled") return Conclusion::cancelled;
  if (status == "skipped") return Conclusion::skipped;
  if (status != "failed") return std::nullopt;
  const bool late = is_among(text_at(job, "/failure_reason"), "job_execution_timeout server_timeout_running");
  return late ? Conclusion::timed_out : Conclusion::failure;
}

/// A job that no runner takes is not among these: the change may have given it the wrong tags.
bool lost_its_runner(const json::value& job) {
  const auto reason = text_at(job, "/failure_reason");
  if (text_at(job, "/status") != "failed") return false;
  return is_among(reason,
                  "runner_system_failure runner_interrupted no_updates_running scheduler_failure api_failure") ||
         (reason == "stuck_or_timeout_failure" && time_at(job, "/started_at") != 0);
}

/// What a job, a trigger job and a commit status have in common.
Run run_from(const json::value& job) {
  const auto started = time_at(job, "/started_at");
  return {.id = required_at(job, "/id"),
          .job = required_at(job, "/name"),
          .started_at = started != 0 ? started : time_at(job, "/created_at"),
          .finished_at = time_at(job, "/finished_at"),
          .conclusion = conclusion_of(job),
          .url = text_at(job, "/web_url") + text_at(job, "/target_url"),
          .runner = text_at(job, "/runner/description"),
          .required = !is_true_at(job, "/allow_failure"),
          .lost = lost_its_runner(job)};
}

/// A fork's pipeline is in the fork's project, so an id is a path: PROJECT/pipelines/ID.
std::string id_of(const json::value& pipeline) {
  return required_at(pipeline, "/project_id") + "/pipelines/" + required_at(pipeline, "/id");
}

Pipeline pipeline_from(const json::value& pipeline) {
  const auto status = text_at(pipeline, "/status");
  const bool done = is_among(status, "success failed canceled skipped manual");
  return {.id = id_of(pipeline),
          .stamp = done ? status + ' ' + text_at(pipeline, "/updated_at") : "",
          .event = text_at(pipeline, "/source"),
          .commit = text_at(pipeline, "/sha"),
          .created_at = time_at(pipeline, "/created_at"),
          .updated_at = time_at(pipeline, "/updated_at"),
          .done = done,
          .failed = status == "failed",
          .passed = status == "success",
          .skipped = status == "skipped",
          .fields = pipeline};
}

Pull pull_from_json(const json::value& request) {
  const auto source = text_at(request, "/source_project_id");
  const auto state = text_at(request, "/state");
  return {.number = number_at(request, "/iid"),
          .head = text_at(request, "/sha"),
          .branch = text_at(request, "/source_branch"),
          .target = text_at(request, "/target_branch"),
          .fork = source == text_at(request, "/target_project_id") ? ""
                  : source.empty()                                 ? "deleted"
                                                                   : source,
          .author = text_at(request, "/author/username"),
          .title = text_at(request, "/title"),
          .body = text_at(request, "/description"),
          .state = state == "merged"   ? PullState::merged
                   : state == "closed" ? PullState::closed
                                       : PullState::open,
          .updated_at = time_at(request, "/updated_at")};
}

Diff diff_from(const json::array& files) {
  if (files.size() >= max_files_listed) return std::nullopt;
  std::vector<FileChange> diff;
  for (const auto& file : files) {
    diff.push_back({text_at(file, "/new_path"), is_true_at(file, "/renamed_file") ? text_at(file, "/old_path") : "",
                    text_at(file, "/diff")});
  }
  return diff;
}

class GitLab : public Forge {
public:
  GitLab(Connection& connection, const ForgeConfig& config, std::string repo)
      : m_name{std::move(repo)},
        m_api{connection, "", [&config](bool) { return Headers{{"Authorization", "Bearer " + config.token}}; }} {}

  [[nodiscard]] ForgeKind kind() const override { return ForgeKind::gitlab; }

  Project project() override {
    const auto project = m_api.get("/projects/" + escaped(m_name));
    m_id = required_at(project, "/id");
    return {required_at(project, "/path_with_namespace"), required_at(project, "/default_branch"),
            text_at(project, "/web_url")};
  }

  std::string own_login() override { return required_at(m_api.get("/user"), "/username"); }

  std::vector<Right> rights(const RepoConfig& config, const std::string& /*branch*/) override {
    const auto reads = [this](const std::string& path) {
      return [this, path] { m_api.get(own(path) + "?per_page=1"); };
    };
    const auto has_role = [this](std::int64_t least) {
      return [this, least] {
        if (role_of(required_at(m_api.get("/user"), "/id")) < least) throw std::runtime_error{"its role is lower"};
      };
    };
    const auto may_write = [this] {
      const auto token = m_api.get("/personal_access_tokens/self");
      if (std::ranges::count(list_at(token, "/scopes"), json::value("api")) == 0)
        throw std::runtime_error{"the token lacks it"};
    };
    std::vector<Right> rights{{"reading commits", reads("/repository/commits")},
                              {"reading pipelines", reads("/pipelines")},
                              {"reading merge requests", reads("/merge_requests")}};
    const bool acts = !config.status.empty() || config.reruns_per_head > 0;
    if (acts || config.comment || config.tell_suspects || config.tickets)
      rights.push_back({"the scope api", may_write});
    if (config.tickets) rights.push_back({"reading issues, which must be turned on", reads("/issues")});
    rights.push_back({acts ? "the role Developer" : "the role Reporter", has_role(acts ? developer : reporter)});
    return rights;
  }

  std::vector<TrunkCommit> history(const std::string& ref) override {
    std::vector<TrunkCommit> commits;
    for (const auto& commit : m_api.first_page(own("/repository/commits?first_parent=true&ref_name=" + escaped(ref)))) {
      commits.push_back({{.sha = required_at(commit, "/id"),
                          .parent = text_at(commit, "/parent_ids/0"),
                          .time = time_at(commit, "/committed_date"),
                          .author = text_at(commit, "/author_name")},
                         text_at(commit, "/message")});
    }
    return commits;
  }

  Diff commit_diff(const std::string& sha) override { return diff_from(m_api.all(commit_path(sha) + "/diff")); }

  std::optional<std::string> file_text(const std::string& path, const std::string& sha) override {
    const auto file = m_api.find(own(fmt::format("/repository/files/{}?ref={}", escaped(path), escaped(sha))));
    return file.is_null() ? std::nullopt : std::optional{from_base64(text_at(file, "/content"))};
  }

  std::int64_t pull_that_landed(const std::string& sha) override {
    for (const auto& request : m_api.all(commit_path(sha) + "/merge_requests")) {
      if (text_at(request, "/state") == "merged") return number_at(request, "/iid");
    }
    return 0;
  }

  std::string merge_base(const std::string& branch, const std::string& sha) override try {
    const auto path = fmt::format("/repository/merge_base?refs%5B%5D={}&refs%5B%5D={}", escaped(branch), escaped(sha));
    return text_at(m_api.find(own(path)), "/id");
  } catch (const Refused& refusal) {
    if (refusal.status != 400) throw;  // It does not know the commit.
    return {};
  }

  /// GitLab has no such list: each job has `allow_failure`.
  std::vector<std::string> required_jobs(const std::string& /*branch*/) override { return {}; }

  std::vector<Pull> pulls_updated_since(Time time) override {
    std::vector<Pull> pulls;
    for (const auto& request : m_api.all(own("/merge_requests?state=all&updated_after=" + escaped(rfc3339(time))))) {
      pulls.push_back(pull_from_json(request));
    }
    return pulls;
  }

  Pull pull(std::int64_t number) override { return pull_from_json(m_api.get(request_path(number))); }

  Diff pull_diff(std::int64_t number) override { return diff_from(m_api.all(request_path(number) + "/diffs")); }

  /// Only GitLab's own notes tell. It has other words for a target that it changed because the old one was deleted.
  Time retargeted_at(std::int64_t number) override {
    Time time = 0;
    for (const auto& note : m_api.all(request_path(number) + "/notes?sort=asc&order_by=created_at")) {
      const auto text = text_at(note, "/body");
      const bool tells = text.starts_with("changed target branch") ||
                         text.starts_with("changed automatically target branch") ||
                         (text.starts_with("deleted the ") && has(text, "now targets the"));
      if (tells && is_true_at(note, "/system")) time = std::max(time, time_at(note, "/created_at"));
    }
    return time;
  }

  std::int64_t pull_from(const std::string& branch) override {
    for (const auto& request : m_api.all(own("/merge_requests?state=all&source_branch=" + escaped(branch)))) {
      if (text_at(request, "/source_project_id") == m_id) return number_at(request, "/iid");
    }
    return 0;
  }

  std::optional<std::vector<Pipeline>> pipelines(Time from, Time until) override {
    auto path = "/pipelines?updated_after=" + escaped(rfc3339(from));
    if (until != 0) path += "&updated_before=" + escaped(rfc3339(until));
    return pipelines_at(own(path));
  }

  std::vector<Pipeline> pipelines_of(const Pull& pull) override {
    return pipelines_at(request_path(pull.number) + "/pipelines");
  }

  std::vector<Pipeline> branch_pipelines(const std::string& branch, const std::string& /*workflow*/,
                                         const std::string& commit) override {
    std::vector<Pipeline> found;
    const auto path = "/pipelines" + (branch.empty() ? "" : "?ref=" + escaped(branch)) +
                      (commit.empty() ? "" : "&sha=" + escaped(commit));
    for (const auto& pipeline : m_api.first_page(own(path))) found.push_back(pipeline_from(pipeline));
    return found;
  }

  Pipeline pipeline(const std::string& id) override { return pipeline_from(m_api.get("/projects/" + id)); }

  Subject subject_of(const Pipeline& pipeline) override {
    using enum Subject::Kind;
    const auto project = text_at(pipeline.fields, "/project_id");
    const auto sha = required_at(pipeline.fields, "/sha");
    const auto ref = text_at(pipeline.fields, "/ref");
    // These hold only commit statuses, or are read with their parent.
    if (is_among(pipeline.event, "external parent_pipeline") || is_true_at(pipeline.fields, "/tag")) return {};
    const auto number =
        pipeline.event == "merge_request_event" ? leading_number(after(ref, "refs/merge-requests/")) : 0;
    if (number == 0) {
      own("");
      return {branch, sha, project == m_id ? ref : fmt::format("{}:{}", project, ref), 0, sha};
    }
    if (ref.ends_with("/head")) return {.kind = Subject::Kind::pull, .commit = sha, .pr = number, .built_on = sha};
    const auto merge = m_api.find(fmt::format("/projects/{}/repository/commits/{}", project, escaped(sha)));
    const auto base = text_at(merge, "/parent_ids/0");
    const auto head = text_at(merge, "/parent_ids/1");
    if (ref.ends_with("/train")) return {.kind = queue, .commit = sha, .pr = number, .built_on = base};
    if (head.empty()) return {};
    return {.kind = Subject::Kind::pull, .commit = head, .pr = number, .built_on = base};
  }

  std::vector<Job> jobs(const Pipeline& pipeline) override {
    std::vector<Job> jobs;
    add_jobs(pipeline.fields, "", 0, jobs);
    std::ranges::sort(jobs, {}, [](const Job& job) { return leading_number(job.run.id); });
    std::map<std::string, std::int64_t> attempts;
    for (auto& job : jobs) job.run.attempt = ++attempts[job.run.job];
    return jobs;
  }

  std::optional<Reply> log(const Job& job, std::size_t max_bytes) override {
    return m_api.download(job.handle + "/trace", max_bytes);
  }

  /// The list has GitLab's own jobs too, which have no link.
  std::vector<Check> outside_checks(const std::string& sha, const std::vector<Pipeline>& /*pipelines*/) override {
    std::vector<Check> checks;
    for (const auto& status : m_api.all(commit_path(sha) + "/statuses")) {
      if (!text_at(status, "/target_url").empty()) checks.push_back({run_from(status)});
    }
    return checks;
  }

  std::vector<Comment> comments(std::int64_t pr) override {
    std::vector<Comment> comments;
    for (const auto& note : m_api.all(request_path(pr) + "/notes?sort=asc&order_by=created_at")) {
      if (is_true_at(note, "/system")) continue;
      comments.push_back({number_at(note, "/id"), text_at(note, "/author/username"), text_at(note, "/author/id"),
                          text_at(note, "/body"), "", time_at(note, "/created_at")});
    }
    return comments;
  }

  bool is_maintainer(const Comment& comment) override { return role_of(comment.author_id) >= maintainer; }

  std::int64_t post_comment(std::int64_t pr, const std::string& body) override {
    return number_at(m_api.write("POST", request_path(pr) + "/notes", {{"body", body}}), "/id");
  }

  void edit_comment(std::int64_t pr, std::int64_t id, const std::string& body) override {
    m_api.write("PUT", fmt::format("{}/notes/{}", request_path(pr), id), {{"body", body}});
  }

  void delete_comment(std::int64_t pr, std::int64_t id) override {
    m_api.write("DELETE", fmt::format("{}/notes/{}", request_path(pr), id));
  }

  /// A status joins a pipeline as one more job. A pending one would keep that from ending.
  void set_status(const Status& status) override {
    if (status.state == Status::State::pending || status.pr == 0) return;
    const auto request = m_api.get(request_path(status.pr));
    json::object body{{"state", status.state == Status::State::success ? "success" : "failed"},
                      {"name", status.name},
                      {"description", printable(status.text, 250)}};
    // Only a link tells a status from a job when it is read back.
    if (const auto url = text_at(request, "/web_url"); !url.empty()) body["target_url"] = url;
    auto path = own("/statuses/" + escaped(status.commit));
    if (const auto& pipeline = value_at(request, "/head_pipeline"); pipeline.is_object()) {
      if (text_at(request, "/sha") != status.commit) return;
      body["pipeline_id"] = number_at(pipeline, "/id");
      body["ref"] = text_at(pipeline, "/ref");
      path =
          fmt::format("/projects/{}/statuses/{}", required_at(pipeline, "/project_id"), required_at(pipeline, "/sha"));
    }
    m_api.write("POST", path, body);
  }

  std::size_t rerun(const std::string& pipeline, const std::vector<Run>& runs) override {
    m_api.write("POST", fmt::format("/projects/{}/jobs/{}/retry", leading_number(pipeline), runs.front().id));
    return 1;
  }

  std::vector<Issue> issues_by(const std::string& login) override {
    std::vector<Issue> issues;
    for (const auto& one : m_api.all(own("/issues?scope=all&author_username=" + escaped(login)))) {
      issues.push_back({number_at(one, "/iid"), text_at(one, "/author/username"), text_at(one, "/description"),
                        time_at(one, "/created_at")});
    }
    return issues;
  }

  std::int64_t open_issue(const std::string& title, const std::string& body) override {
    return leading_number(
        required_at(m_api.write("POST", own("/issues"), {{"title", title}, {"description", body}}), "/iid"));
  }

  void edit_issue(std::int64_t number, const std::string& body, std::optional<bool> open) override {
    json::object fields{{"description", body}};
    if (open) fields["state_event"] = *open ? "reopen" : "close";
    m_api.write("PUT", own(fmt::format("/issues/{}", number)), fields);
  }

private:
  /// Addresses the project by its id, since GitLab redirects only reads after a project is renamed.
  std::string own(const std::string& path) {
    if (m_id.empty()) project();
    return "/projects/" + m_id + path;
  }
  std::string request_path(std::int64_t number) { return own(fmt::format("/merge_requests/{}", number)); }
  std::string commit_path(const std::string& sha) { return own("/repository/commits/" + escaped(sha)); }

  std::int64_t role_of(const std::string& user) {
    return number_at(m_api.find(own("/members/all/" + escaped(user))), "/access_level");
  }

  std::vector<Pipeline> pipelines_at(const std::string& path) {
    std::vector<Pipeline> found;
    for (const auto& pipeline : m_api.all(path)) found.push_back(pipeline_from(pipeline));
    return found;
  }

  void add_jobs(const json::value& pipeline, const std::string& prefix, int depth, std::vector<Job>& to) {
    const auto project = required_at(pipeline, "/project_id");
    const auto add = [&](const json::value& job, bool external) {
      if (text_at(job, "/status") == "manual" && is_true_at(job, "/allow_failure")) return;
      auto run = run_from(job);
      run.job.insert(0, prefix);
      run.external = external;
      to.push_back({run, fmt::format("/projects/{}/jobs/{}", project, run.id)});
    };
    for (const auto& job : m_api.all("/projects/" + id_of(pipeline) + "/jobs?include_retried=true")) add(job, false);
    for (const auto& trigger : m_api.all("/projects/" + id_of(pipeline) + "/bridges")) {
      const auto& child = value_at(trigger, "/downstream_pipeline");
      if (depth < max_nesting && text_at(child, "/project_id") == project &&
          text_at(child, "/sha") == text_at(pipeline, "/sha")) {
        add_jobs(child, prefix + required_at(trigger, "/name") + " / ", depth + 1, to);
      } else if (conclusion_of(trigger) == Conclusion::skipped) {
        add(trigger, false);  // It stands for the jobs that never ran.
      } else if (!child.is_null() || conclusion_of(trigger) >= Conclusion::cancelled) {
        add(trigger, true);
      }
    }
  }

  std::string m_name;
  std::string m_id;
  Rest m_api;
};

}  // namespace

std::unique_ptr<Forge> gitlab(Connection& connection, const ForgeConfig& config, const std::string& repo) {
  return std::make_unique<GitLab>(connection, config, repo);
}

}  // namespace redcause::bot
