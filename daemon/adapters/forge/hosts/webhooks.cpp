#include "adapters/forge/hosts/webhooks.hpp"

#include <fmt/core.h>

#include "adapters/forge/net/crypto.hpp"
#include "adapters/forge/net/fields.hpp"
#include "base/error.hpp"

namespace redcause::bot {
namespace {

using Kind = Task::Kind;

/// Jobs come and go by the hundred, so those that have not failed are read together.
constexpr Time gathering = 10;

bool is_signed_by_github(const std::string& secret, const HttpRequest& request) {
  return is_same_secret(request.header("x-hub-signature-256"), "sha256=" + hex(hmac_sha256(secret, request.body)));
}

/// A signing token gives a signature as Standard Webhooks describes it. Any other secret is sent as it is.
bool is_signed_by_gitlab(const std::string& secret, const HttpRequest& request) {
  if (!secret.starts_with("whsec_")) return is_same_secret(request.header("x-gitlab-token"), secret);
  const auto key = from_base64(after(secret, "_"));
  const auto text =
      fmt::format("{}.{}.{}", request.header("webhook-id"), request.header("webhook-timestamp"), request.body);
  const auto wanted = "v1," + base64(hmac_sha256(key, text));
  const auto given = request.header("webhook-signature");
  return !key.empty() && std::ranges::any_of(split(given, " "), [&](auto one) { return is_same_secret(one, wanted); });
}

std::string id_at(const json::value& payload, std::string_view path) {
  const auto id = number_at(payload, path);
  if (id <= 0) throw InputError{fmt::format("the payload lacks the number {}", path)};
  return std::to_string(id);
}

std::string name_at(const json::value& payload, std::string_view path) {
  auto name = text_at(payload, path);
  if (name.empty() || name.size() > 1000) throw InputError{fmt::format("the payload lacks the name {}", path)};
  return name;
}

Task for_job(std::string pipeline, bool failed) {
  return {Kind::pipeline, std::move(pipeline), failed ? Rank::failure : Rank::watch, failed ? 0 : now() + gathering};
}

std::optional<Task> for_push(const json::value& payload) {
  const auto ref = name_at(payload, "/ref");
  if (!ref.starts_with("refs/heads/") || has(ref, " ")) return std::nullopt;
  return Task{Kind::trunk, std::string{after(ref, "refs/heads/")}};
}

std::optional<Task> github_task(const std::string& event, const json::value& payload) {
  const auto for_check = [&](std::string_view sha, bool failed) {
    return Task{Kind::head_hint, name_at(payload, sha), failed ? Rank::news : Rank::watch};
  };
  if (event == "workflow_job") {
    return for_job(id_at(payload, "/workflow_job/run_id"),
                   is_among(text_at(payload, "/workflow_job/conclusion"), "failure timed_out"));
  }
  if (event == "workflow_run") return Task{Kind::pipeline, id_at(payload, "/workflow_run/id")};
  if (event == "push") return for_push(payload);
  if (event == "pull_request") return Task{Kind::pull_hint, id_at(payload, "/number")};
  if (event == "issue_comment" && has(lower(text_at(payload, "/comment/body")), "/redcause") &&
      text_at(payload, "/action") == "created" && value_at(payload, "/issue/pull_request").is_object()) {
    return Task{Kind::replies, id_at(payload, "/issue/number"), Rank::publish};
  }
  if (event == "status") return for_check("/sha", is_among(text_at(payload, "/state"), "failure error"));
  if (event == "check_run" && text_at(payload, "/check_run/app/slug") != "github-actions") {
    return for_check("/check_run/head_sha", text_at(payload, "/check_run/conclusion") == "failure");
  }
  return std::nullopt;
}

std::optional<Task> gitlab_task(const json::value& payload) {
  const auto kind = name_at(payload, "/object_kind");
  const auto pipeline = [&](std::string_view project, std::string_view id) {
    return id_at(payload, project) + "/pipelines/" + id_at(payload, id);
  };
  if (kind == "build")
    return for_job(pipeline("/project_id", "/pipeline_id"), text_at(payload, "/build_status") == "failed");
  if (kind == "pipeline" && text_at(payload, "/object_attributes/source") == "parent_pipeline") {
    return Task{Kind::pipeline, pipeline("/project/id", "/source_pipeline/pipeline_id")};
  }
  if (kind == "pipeline") return Task{Kind::pipeline, pipeline("/project/id", "/object_attributes/id")};
  if (kind == "push") return for_push(payload);
  if (kind == "merge_request") return Task{Kind::pull_hint, id_at(payload, "/object_attributes/iid")};
  if (kind == "note" && has(lower(text_at(payload, "/object_attributes/note")), "/redcause") &&
      value_at(payload, "/merge_request").is_object()) {
    return Task{Kind::replies, id_at(payload, "/merge_request/iid"), Rank::publish};
  }
  return std::nullopt;
}

/// Older job hooks name their project only by its address.
std::string gitlab_project(const json::value& payload) {
  if (value_at(payload, "/project/path_with_namespace").is_string())
    return name_at(payload, "/project/path_with_namespace");
  return std::string{after(after(name_at(payload, "/repository/homepage"), "://"), "/")};
}

}  // namespace

std::optional<Hint> read_webhook(const ForgeConfig& forge, const HttpRequest& request) {
  // Gitea also sends GitHub's headers, and its payloads have the fields that we read.
  const bool github = forge.kind != ForgeKind::gitlab;
  if (!(github ? is_signed_by_github : is_signed_by_gitlab)(forge.webhook_secret, request)) {
    throw Forbidden{"the signature or token is missing or wrong"};
  }
  json::error_code error;
  const auto payload = json::parse(request.body, error);
  if (error || !payload.is_object())
    throw InputError{"the payload is not a JSON object; set the hook's content type to JSON"};
  const auto task = github ? github_task(request.header("x-github-event"), payload) : gitlab_task(payload);
  if (!task) return std::nullopt;
  return Hint{github ? name_at(payload, "/repository/full_name") : gitlab_project(payload), *task};
}

}  // namespace redcause::bot
