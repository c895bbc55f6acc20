#include "adapters/forge/hosts/github_subject.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/hosts/github_json.hpp"
#include "base/text.hpp"

namespace redcause::bot {

Subject GitHubSubjects::of(const Pipeline& pipeline) {
  using enum Subject::Kind;
  const auto& run = pipeline.fields;
  const auto name = text_at(run, "/head_branch");
  const auto fork = github_json::fork_of(value_at(run, "/head_repository"), value_at(run, "/repository"));
  if (pipeline.event == "merge_group") {
    // gh-readonly-queue/TARGET/pr-NUMBER-BASE
    const auto entry = after(std::string_view{name}.substr(name.rfind('/') + 1), "pr-");
    return {.kind = queue,
            .commit = pipeline.commit,
            .pr = leading_number(entry),
            .built_on = std::string{after(entry, "-")}};
  }
  if (is_among(pipeline.event, "pull_request pull_request_target")) {
    Subject subject{pull, pipeline.commit, fmt::format("{}:{}", fork.empty() ? m_owner : fork, name)};
    subject.from_target = pipeline.event == "pull_request_target";
    const auto numbers = candidates(pipeline, subject.branch);
    if (numbers.size() > 1) subject.pr = pull_in_logs(pipeline, numbers);
    subject.pr_is_guess = numbers.size() > 1 && subject.pr == 0;
    if (subject.pr == 0 && !numbers.empty()) subject.pr = std::ranges::min(numbers);
    return subject;
  }
  if (!fork.empty() || name.empty()) return {};
  return {.kind = branch, .commit = pipeline.commit, .branch = name, .built_on = pipeline.commit};
}

/// A run's own list has neither forks' PRs nor closed ones, and may have other repositories' PRs.
std::vector<std::int64_t> GitHubSubjects::candidates(const Pipeline& pipeline, const std::string& branch) {
  if (branch != m_branch || m_asked_at <= pipeline.created_at) {
    const auto time = now();
    m_pulls = m_api.first_page("/pulls?state=all&head=" + escaped(branch));
    m_branch = branch;
    m_asked_at = time;
  }
  std::vector<std::int64_t> numbers;
  for (const auto& pull : m_pulls) {
    const auto closed = time_at(pull, "/closed_at");
    if (time_at(pull, "/created_at") <= pipeline.created_at && (closed == 0 || closed + minute >= pipeline.created_at))
      numbers.push_back(number_at(pull, "/number"));
  }
  if (!numbers.empty()) return numbers;
  const auto& run = pipeline.fields;
  for (const auto& pull : list_at(run, "/pull_requests")) {
    if (number_at(pull, "/base/repo/id") == number_at(run, "/repository/id") &&
        number_at(pull, "/head/repo/id") == number_at(run, "/head_repository/id") &&
        text_at(pull, "/head/ref") == text_at(run, "/head_branch")) {
      numbers.push_back(number_at(pull, "/number"));
    }
  }
  return numbers;
}

/// The checkout names the ref that it fetches. 0 if the first few logs do not.
std::int64_t GitHubSubjects::pull_in_logs(const Pipeline& pipeline, const std::vector<std::int64_t>& candidates) {
  constexpr std::size_t max_checkout_bytes = std::size_t{1} << 20U;
  int logs_left = 3;
  for (const auto& job : m_api.first_page("/actions/runs/" + pipeline.id + "/jobs?filter=all", "/jobs")) {
    if (!is_among(text_at(job, "/conclusion"), "success failure") || logs_left-- <= 0) continue;
    const auto log = m_api.download("/actions/jobs/" + required_at(job, "/id") + "/logs", max_checkout_bytes);
    const auto number = log ? leading_number(after(after(log->body, " checkout --progress"), "refs/remotes/pull/")) : 0;
    if (std::ranges::count(candidates, number) > 0) return number;
  }
  return 0;
}

}  // namespace redcause::bot
