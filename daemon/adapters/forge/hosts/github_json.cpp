#include "adapters/forge/hosts/github_json.hpp"

#include "base/enums.hpp"

namespace redcause::bot::github_json {
namespace {

constexpr std::size_t max_files_listed = 3000;

}  // namespace

std::vector<TrunkCommit> commits_from(const json::array& commits) {
  std::vector<TrunkCommit> found;
  for (const auto& commit : commits) {
    const auto login = text_at(commit, "/author/login");
    found.push_back({{.sha = required_at(commit, "/sha"),
                      .parent = text_at(commit, "/parents/0/sha"),
                      .time = time_at(commit, "/commit/committer/date"),
                      .author = login.empty() ? text_at(commit, "/commit/author/name") : login},
                     text_at(commit, "/commit/message")});
  }
  return found;
}

std::string fork_of(const json::value& head, const json::value& own) {
  if (number_at(head, "/id") == number_at(own, "/id")) return {};
  return head.is_null() ? "deleted" : text_at(head, "/owner/login");
}

Pull pull_from(const json::value& pull) {
  const bool merged = time_at(pull, "/merged_at") != 0;
  return {.number = number_at(pull, "/number"),
          .head = text_at(pull, "/head/sha"),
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

std::vector<Pull> pulls_since(Rest& api, const std::string& path, Time time) {
  std::vector<Pull> pulls;
  api.pages(path, "", [&](auto items, const json::value& /*page*/) {
    for (const auto& pull : items) {
      if (pull.is_null()) continue;  // Gitea's way to say that it could not load one.
      if (time_at(pull, "/updated_at") < time) return false;
      pulls.push_back(pull_from(pull));
    }
    return true;
  });
  return pulls;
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

std::vector<Comment> comments_from(const json::array& comments) {
  std::vector<Comment> found;
  for (const auto& one : comments) {
    found.push_back({number_at(one, "/id"), text_at(one, "/user/login"), text_at(one, "/user/id"),
                     text_at(one, "/body"), text_at(one, "/html_url"), time_at(one, "/created_at")});
  }
  return found;
}

std::optional<Conclusion> conclusion_of(const json::value& check) {
  const auto word = text_at(check, "/conclusion");
  if (word.empty() || word == "action_required") return std::nullopt;
  if (word == "neutral") return Conclusion::skipped;
  if (word == "stale") return Conclusion::cancelled;
  return enum_named<Conclusion>(word).value_or(Conclusion::failure);
}

Run run_from(const json::value& check) {
  const auto started = time_at(check, "/started_at");
  return {.id = required_at(check, "/id"),
          .job = required_at(check, "/name"),
          .started_at = started != 0 ? started : time_at(check, "/created_at"),
          .finished_at = time_at(check, "/completed_at"),
          .conclusion = conclusion_of(check),
          .url = text_at(check, "/html_url"),
          .runner = text_at(check, "/runner_name")};
}

Run run_from_status(const json::value& status, std::string_view state_path) {
  Run run{.id = "status-" + required_at(status, "/id"),
          .job = required_at(status, "/context"),
          .started_at = time_at(status, "/created_at"),
          .url = text_at(status, "/target_url")};
  const auto state = text_at(status, state_path);
  if (state != "pending")
    run.conclusion = is_among(state, "success skipped") ? Conclusion::success : Conclusion::failure;
  return run;
}

void probe_write(Rest& api, const std::string& path) try { api.write("POST", path); } catch (const Refused& refusal) {
  if (refusal.status != 422 && refusal.status != 404) throw;
}

}  // namespace redcause::bot::github_json
