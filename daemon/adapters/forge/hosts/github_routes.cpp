#include "adapters/forge/hosts/github_routes.hpp"

#include <fmt/core.h>

#include "adapters/forge/hosts/github_json.hpp"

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

}  // namespace redcause::bot
