#include "adapters/forge/hosts/github_routes.hpp"

#include <fmt/core.h>

#include "adapters/forge/hosts/github_json.hpp"
#include "adapters/forge/net/crypto.hpp"

namespace redcause::bot {

Project GitHubRoutes::project() {
  const auto repo = api().get("");
  return {required_at(repo, "/full_name"), required_at(repo, "/default_branch"), text_at(repo, "/html_url")};
}

Pull GitHubRoutes::pull(std::int64_t number) {
  return github_json::pull_from(api().get(fmt::format("/pulls/{}", number)));
}

std::optional<Reply> GitHubRoutes::log(const Job& job, std::size_t max_bytes) {
  return api().download("/actions/jobs/" + job.handle + "/logs", max_bytes);
}

std::int64_t GitHubRoutes::post_comment(std::int64_t pr, const std::string& body) {
  return number_at(api().write("POST", fmt::format("/issues/{}/comments", pr), {{"body", body}}), "/id");
}

void GitHubRoutes::edit_comment(std::int64_t /*pr*/, std::int64_t id, const std::string& body) {
  api().write("PATCH", fmt::format("/issues/comments/{}", id), {{"body", body}});
}

void GitHubRoutes::delete_comment(std::int64_t /*pr*/, std::int64_t id) {
  api().write("DELETE", fmt::format("/issues/comments/{}", id));
}

std::optional<std::string> GitHubRoutes::file_text(const std::string& path, const std::string& sha) {
  std::string route = "/contents";
  for (const auto part : split(path, "/")) route += '/' + escaped(part);
  auto file = api().find(route + "?ref=" + escaped(sha));
  if (text_at(file, "/type") != "file") return std::nullopt;
  // Over 1 MB, GitHub gives only the blob's id.
  if (text_at(file, "/content").empty() && number_at(file, "/size") > 0)
    file = api().get("/git/blobs/" + escaped(required_at(file, "/sha")));
  auto content = text_at(file, "/content");
  std::erase(content, '\n');
  return from_base64(content);
}

std::vector<Issue> GitHubRoutes::issues_by(const std::string& login) {
  const auto* filter = kind() == ForgeKind::github ? "creator=" : "type=issues&created_by=";
  std::vector<Issue> issues;
  for (const auto& one : api().all(fmt::format("/issues?state=all&{}{}", filter, escaped(login)))) {
    if (!value_at(one, "/pull_request").is_null()) continue;
    issues.push_back(
        {number_at(one, "/number"), text_at(one, "/user/login"), text_at(one, "/body"), time_at(one, "/created_at")});
  }
  return issues;
}

std::int64_t GitHubRoutes::open_issue(const std::string& title, const std::string& body) {
  return leading_number(required_at(api().write("POST", "/issues", {{"title", title}, {"body", body}}), "/number"));
}

void GitHubRoutes::edit_issue(std::int64_t number, const std::string& body, std::optional<bool> open) {
  json::object fields{{"body", body}};
  if (open) fields["state"] = *open ? "open" : "closed";
  api().write("PATCH", fmt::format("/issues/{}", number), fields);
}

void GitHubRoutes::probe_issues() {
  const auto repo = api().get("");
  if (value_at(repo, "/has_issues") == false || !value_at(repo, "/external_tracker").is_null())
    throw std::runtime_error{"the repository's own issues are turned off"};
  api().get("/issues?page=1&per_page=1&limit=1");
  github_json::probe_write(api(), "/issues");
}

}  // namespace redcause::bot
