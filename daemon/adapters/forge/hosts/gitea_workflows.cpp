#include "adapters/forge/hosts/gitea_workflows.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "adapters/forge/hosts/workflow_trigger.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t max_heads_kept = 1000;
/// Gitea reads the second only in a commit that lacks the first.
constexpr std::string_view own_folder = ".gitea/workflows";
constexpr std::string_view github_folder = ".github/workflows";

bool is_in(std::string_view folder, std::string_view path) {
  return path.starts_with(folder) && path.substr(folder.size()).starts_with('/');
}

bool is_workflow(std::string_view path) {
  return (is_in(own_folder, path) || is_in(github_folder, path)) && (path.ends_with(".yml") || path.ends_with(".yaml"));
}

}  // namespace

std::string GiteaWorkflows::name_of(const std::string& file) {
  auto& name = m_names[file];
  if (name.empty()) name = text_at(m_api.find("/actions/workflows/" + escaped(file)), "/name");
  return name.empty() ? file : name;
}

std::vector<std::string> GiteaWorkflows::files_in(std::string_view folder, const std::string& ref) {
  const auto listed = m_api.find(fmt::format("/contents/{}?ref={}", folder, escaped(ref)));
  std::vector<std::string> paths;
  for (const auto& file : list_at(listed, "")) paths.push_back(text_at(file, "/path"));
  return paths;
}

std::vector<std::string> GiteaWorkflows::files_at_risk(Forge& forge, const Pull& pull) {
  std::set<std::string> touched;
  for (const auto& file : m_api.all(fmt::format("/pulls/{}/files", pull.number))) {
    auto path = text_at(file, "/filename");
    if (is_workflow(path) || is_in(own_folder, path)) touched.insert(std::move(path));
  }
  if (touched.empty()) return {};
  const auto folder_at = [&](const std::string& ref) {
    return files_in(own_folder, ref).empty() ? github_folder : own_folder;
  };
  const auto head_folder = folder_at(pull.head);
  const auto target_folder = folder_at(pull.target);
  if (head_folder == own_folder && target_folder == github_folder) {
    for (auto& path : files_in(github_folder, pull.target)) touched.insert(std::move(path));
  }
  std::vector<std::string> paths;
  for (const auto& path : touched) {
    const auto text = is_workflow(path) ? forge.file_text(path, pull.head) : std::nullopt;
    if (!text) continue;
    // The PR's own copy may have a slip in its trigger, so the target's counts too.
    if ((is_in(head_folder, path) && runs_on_every_pull(*text, pull.target)) ||
        (is_in(target_folder, path) &&
         runs_on_every_pull(forge.file_text(path, pull.target).value_or(""), pull.target))) {
      paths.push_back(path);
    }
  }
  return paths;
}

std::vector<std::string> GiteaWorkflows::stopped_by(Forge& forge, const Pull& pull,
                                                    const std::vector<Pipeline>& pipelines) {
  if (std::ranges::none_of(pipelines, &Pipeline::done)) return {};
  if (m_at_risk.size() >= max_heads_kept) m_at_risk.clear();
  const auto key = pull.head + ' ' + pull.target;
  if (!m_at_risk.contains(key)) m_at_risk.emplace(key, files_at_risk(forge, pull));
  auto paths = m_at_risk.at(key);
  std::erase_if(paths, [&](const std::string& path) {
    return std::ranges::count(pipelines, path.substr(path.rfind('/') + 1), &Pipeline::workflow) > 0;
  });
  return paths;
}

}  // namespace redcause::bot
