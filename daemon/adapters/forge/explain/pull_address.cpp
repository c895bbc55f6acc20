#include "adapters/forge/explain/pull_address.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/net/rest.hpp"
#include "base/error.hpp"
#include "base/program.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

std::string token_from(const std::vector<std::string>& variables) {
  for (const auto& name : variables) {
    std::string token{trim(environment(name))};
    if (token.empty()) continue;
    if (std::ranges::any_of(token, [](char c) { return c <= ' ' || c > '~'; }))
      throw InputError{name + " must hold one word of ASCII"};
    keep_secret(token);
    return token;
  }
  throw InputError{fmt::format("put a token that can read the repository in {}", join(variables, " or "))};
}

void set_up_github(ForgeConfig& forge, const std::string& server) {
  const auto origin = origin_of(server);
  const bool is_public = origin == origin_of("https://github.com");
  const bool is_own = origin == origin_of(environment("GITHUB_SERVER_URL"));
  forge.url = is_own ? environment("GITHUB_API_URL") : "";
  if (forge.url.empty()) forge.url = is_public ? "https://api.github.com" : server + "/api/v3";
  // A token for github.com must not go to whichever host a link names. Plain HTTP is this machine.
  const bool is_known =
      is_public || is_own || origin == origin_of("https://" + environment("GH_HOST")) || origin.starts_with("http:");
  forge.token = is_known ? token_from({"GH_TOKEN", "GITHUB_TOKEN"}) : token_from({"GH_ENTERPRISE_TOKEN"});
}

}  // namespace

PullAddress parse_pull_address(const std::string& url) {
  const auto bare = url.substr(0, url.find_first_of("?#"));
  std::vector<std::string> parts;  // The scheme, the host, and the path's segments.
  for (const auto part : split(bare, "/")) parts.emplace_back(part);
  const auto is_number = [](const std::string& text) {
    return std::ranges::all_of(text, is_digit) && leading_number(text) > 0;
  };
  std::size_t at = 4;
  while (at + 1 < parts.size() && !(is_among(parts[at], "pull pulls merge_requests") && is_number(parts[at + 1]))) ++at;
  if (at + 1 >= parts.size() || origin_of(bare).empty() || has(parts[1], "@"))
    throw InputError{"expected a PR's address, such as https://github.com/acme/app/pull/12"};

  PullAddress address{.pr = leading_number(parts[at + 1])};
  auto& forge = address.forge;
  const auto marker = parts[at];
  parts.resize(parts[at - 1] == "-" ? at - 1 : at);
  // GitLab's groups nest. The others have OWNER/NAME, perhaps below a path of the server's.
  const auto name_start = marker == "merge_requests" ? parts.begin() + 2 : parts.end() - 2;
  const auto server = parts.front() + "//" + join({parts.begin() + 1, name_start}, "/");
  forge.repos = {{.name = join({name_start, parts.end()}, "/")}};
  if (!is_repo_name(forge.repos.front().name)) throw InputError{"the address does not name a repository"};
  if (!is_private_channel(server)) throw InputError{"the address must be an https one, or an http one on loopback"};
  if (marker == "pull") {
    set_up_github(forge, server);
  } else if (marker == "pulls") {
    forge.kind = ForgeKind::gitea;
    forge.url = server + "/api/v1";
    forge.token = token_from({"GITEA_TOKEN"});
  } else {
    forge.kind = ForgeKind::gitlab;
    forge.url = server + "/api/v4";
    forge.token = token_from({"GITLAB_TOKEN"});
  }
  return address;
}

}  // namespace redcause::bot
