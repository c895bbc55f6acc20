#include "adapters/forge/hosts/gitea_workflows.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t max_heads_kept = 1000;

bool is_workflow(std::string_view path) {
  return (path.starts_with(".gitea/workflows/") || path.starts_with(".github/workflows/")) &&
         (path.ends_with(".yml") || path.ends_with(".yaml"));
}

/// The text may be no valid YAML, so this goes by its words. With a filter, the workflow may not be meant for this PR.
bool runs_on_every_pull(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto line : split(text, "\r\n")) {
    if (line.starts_with("jobs:")) break;
    std::ranges::copy(split(line.substr(0, line.find('#')), " \t:,[]{}\"'"), std::back_inserter(words));
  }
  const auto event = std::ranges::find(words, "pull_request");
  const auto has_after = [&](std::string_view word) { return std::find(event, words.end(), word) != words.end(); };
  return event != words.end() && !has_after("paths") && !has_after("paths-ignore") &&
         (!has_after("types") || has_after("synchronize"));
}

}  // namespace

std::string GiteaWorkflows::name_of(const std::string& file) {
  auto& name = m_names[file];
  if (name.empty()) name = text_at(m_api.find("/actions/workflows/" + escaped(file)), "/name");
  return name.empty() ? file : name;
}

const std::vector<std::string>& GiteaWorkflows::edited_for_pulls(Forge& forge, const Pull& pull) {
  if (const auto known = m_edited.find(pull.head); known != m_edited.end()) return known->second;
  std::vector<std::string> paths;
  for (const auto& file : m_api.all(fmt::format("/pulls/{}/files", pull.number))) {
    auto path = text_at(file, "/filename");
    if (is_workflow(path) && runs_on_every_pull(forge.file_text(path, pull.head).value_or("")))
      paths.push_back(std::move(path));
  }
  if (m_edited.size() >= max_heads_kept) m_edited.clear();
  return m_edited[pull.head] = std::move(paths);
}

std::vector<Check> GiteaWorkflows::checks_for(Forge& forge, const Pull& pull, const std::vector<Pipeline>& pipelines) {
  std::vector<Check> checks;
  if (std::ranges::none_of(pipelines, &Pipeline::done)) return checks;
  for (const auto& path : edited_for_pulls(forge, pull)) {
    const bool has_started = std::ranges::count(pipelines, after(path, "/workflows/"), &Pipeline::workflow) > 0;
    checks.push_back({.run = {.id = fmt::format("workflow-{}-{}", pull.head, path),
                              .job = path + " is valid and starts",
                              .started_at = pull.updated_at,
                              .conclusion = has_started ? Conclusion::success : Conclusion::failure},
                      .is_placeholder = true});
  }
  return checks;
}

}  // namespace redcause::bot
