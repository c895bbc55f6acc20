#include "adapters/jenkins/flow.hpp"

#include <set>

#include "adapters/jenkins/xml.hpp"

namespace redcause::jenkins {
namespace {

constexpr std::size_t max_branches = 500;

struct Node {
  std::int64_t parent = 0;
  std::int64_t start = 0;  ///< For the end of a block.
  std::string branch;      ///< For the start of a parallel branch.
  std::string stage;
  std::string skipped_for;
  std::optional<std::string> error;
  bool interrupted = false;
  bool timed_out = false;
  bool warning = false;
  Time time = 0;
};

using Nodes = std::map<std::int64_t, Node>;

void add_node(pugi::xml_node tag, Nodes& nodes) {
  const auto self = tag.child("node");
  const auto actions = tag.child("actions");
  const auto action = [&](std::string_view ending) {
    return actions.find_child([&](pugi::xml_node one) { return std::string_view{one.name()}.ends_with(ending); });
  };
  auto& node = nodes[self.child("id").text().as_llong()];
  node = {.parent = at(self, "parentIds/string").text().as_llong(),
          .start = self.child("startId").text().as_llong(),
          .branch = text_at(action("ParallelLabelAction"), {"branchName"}),
          .stage = text_at(action(".LabelAction"), {"displayName"}),
          .warning = !action(".WarningAction").empty(),
          .time = plausible_time(at(action(".TimingAction"), "startTime").text().as_llong() / 1000)};
  for (const auto entry : at(action(".TagsAction"), "tags")) {
    if (std::string_view{entry.first_child().child_value()} == "STAGE_STATUS") {
      if (const std::string_view status = entry.last_child().child_value(); status.starts_with("SKIPPED"))
        node.skipped_for = status;
    }
  }
  if (const auto failed = action(".ErrorAction")) {
    const auto error = at(failed, "error");
    const std::string kind = error.attribute("class").value();
    node.error = kind + text_at(error, {"detailMessage"});
    node.interrupted = has(kind, "InterruptedException");
    node.timed_out = !find_ending(at(error, "causes"), "ExceededTimeout").empty();
  }
}

Nodes read_nodes(const Folder& home, const std::filesystem::path& folder) {
  Nodes nodes;
  for (const auto* store : {"workflow-completed/flowNodeStore.xml", "workflow/flowNodeStore.xml"}) {
    const auto document = read_xml(home, folder / store);
    for (const auto entry : document.document_element()) add_node(entry.last_child(), nodes);
    if (!nodes.empty()) return nodes;
  }
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator{home.path() / folder / "workflow", error}) {
    if (file.path().extension() == ".xml")
      add_node(read_xml(home, folder / "workflow" / file.path().filename()).document_element(), nodes);
  }
  return nodes;
}

bool skips_for_restart(const Nodes& nodes) {
  return std::ranges::any_of(nodes, [](const auto& entry) { return entry.second.skipped_for.ends_with("RESTART"); });
}

/// Whether the stages that a restarted build skipped had passed before. If not, its pass is no pass of the job.
bool skipped_stages_passed(const Folder& home, const Build& build) {
  if (!build.restart || build.restart->build >= std::strtoll(build.folder.filename().c_str(), nullptr, 10))
    return false;
  const auto origin = read_restarted_build(home, build);
  const auto nodes = read_nodes(home, origin.folder);
  if (skips_for_restart(nodes) && !skipped_stages_passed(home, origin)) return false;
  if (origin.run.conclusion == Conclusion::success) return true;
  const auto stage =
      std::ranges::find_if(nodes, [&](const auto& entry) { return entry.second.stage == build.restart->stage; });
  const auto trouble =
      std::ranges::find_if(nodes, [](const auto& entry) { return entry.second.error || entry.second.warning; });
  return stage != nodes.end() && trouble != nodes.end() && stage->first < trouble->first;
}

/// The part of a build inside one parallel branch and none below it, or outside them all.
struct Part {
  std::string name;
  std::size_t outer = 0;
  Time started = 0;
  Time finished = 0;
  std::string failed_stage;
  std::set<std::string> errors;        ///< Those that its blocks ended with, or that it ended with.
  std::set<std::string> inner_errors;  ///< Those that its branches ended with.
  bool own_fault = false;              ///< One of its own steps failed or warned.
  bool cut_short = false;              ///< One of its stages was skipped because of a failure, or has never passed.
  Conclusion conclusion = Conclusion::success;
};

class Splitter {
public:
  explicit Splitter(const Nodes& nodes) {
    // A node's id is greater than those that it follows.
    for (const auto& [id, node] : nodes) visit(id, node, nodes);
  }

  std::vector<Part> parts{1};
  std::map<std::int64_t, std::size_t> part_of;

private:
  struct Enclosure {
    std::size_t part = 0;
    const Node* stage = nullptr;
  };

  void visit(std::int64_t id, const Node& node, const Nodes& nodes) {
    const auto start = nodes.find(node.start);
    const bool is_end = node.start != 0 && start != nodes.end();
    auto place = m_after[is_end ? node.start : node.parent];
    if (!node.branch.empty()) place.part = open(node, place.part);
    if (!node.stage.empty()) place.stage = &node;
    m_after[id] = is_end ? m_after[start->second.parent] : place;
    part_of[id] = place.part;

    auto& part = parts[place.part];
    part.finished = std::max(part.finished, node.time);
    if (node.warning || (node.error && !is_end && !node.interrupted)) {
      part.own_fault = true;
      if (place.stage != nullptr) part.failed_stage = place.stage->stage;
    }
    if (node.warning) part.conclusion = std::max(part.conclusion, Conclusion::failure);
    if (node.error) part.errors.insert(*node.error);
    if (node.skipped_for.ends_with("FAILURE") || node.skipped_for.ends_with("UNSTABLE")) part.cut_short = true;
    if (!node.skipped_for.empty() && place.part != 0 &&
        (!node.branch.empty() || part.name.ends_with(" / " + node.stage))) {
      m_skipped.insert(place.part);
    }
    if (is_end && !start->second.branch.empty()) close(node, place.part);
  }

  /// Branches of one name are one job, as when a platform is built in one stage and tested in the next.
  std::size_t open(const Node& node, std::size_t outer) {
    auto name = parts[outer].name + " / " + node.branch;
    const auto [entry, added] = m_by_name.try_emplace(name, parts.size());
    if (added)
      parts.push_back(
          {.name = std::move(name), .outer = outer, .started = node.time, .conclusion = Conclusion::skipped});
    return entry->second;
  }

  void close(const Node& end, std::size_t index) {
    auto& part = parts[index];
    if (end.error) parts[part.outer].inner_errors.insert(*end.error);
    if (m_skipped.erase(index) > 0) return;
    part.conclusion = std::max(part.conclusion, !end.error        ? Conclusion::success
                                                : end.timed_out   ? Conclusion::timed_out
                                                : end.interrupted ? Conclusion::cancelled
                                                                  : Conclusion::failure);
  }

  std::map<std::int64_t, Enclosure> m_after;  // Where the nodes that follow each one are.
  std::map<std::string, std::size_t> m_by_name;
  std::set<std::size_t> m_skipped;
};

Run run_of(const std::vector<Part>& parts, std::size_t index, Run run) {
  const auto& part = parts[index];
  if (index != 0) {
    run.job = printable(run.job + part.name, 2000);
    run.id += '/' + run.job;
    if (part.started != 0) std::tie(run.started_at, run.finished_at) = std::tie(part.started, part.finished);
    // If the build passed, it caught any errors of its branches.
    run.conclusion =
        run.conclusion == Conclusion::success ? std::min(part.conclusion, Conclusion::success) : part.conclusion;
  }
  if (run.failed()) run.step = part.failed_stage;
  const bool inner_failed = std::any_of(parts.begin() + 1, parts.end(), [&](const Part& inner) {
    return inner.outer == index && inner.conclusion >= Conclusion::failure;
  });
  run.summary =
      run.failed() && inner_failed && !part.own_fault && std::ranges::includes(part.inner_errors, part.errors);
  // Excusing the branch that failed must not let through the stages that never ran.
  if (part.cut_short && (run.summary || run.conclusion == Conclusion::success)) {
    run.conclusion = Conclusion::cancelled;
    run.summary = false;
  }
  run.cut_short = part.cut_short && run.failed();
  return run;
}

}  // namespace

Flow read_flow(const Folder& home, const Build& build) {
  const auto nodes = build.pipeline ? read_nodes(home, build.folder) : Nodes{};
  Splitter splitter{nodes};
  const bool is_partial = skips_for_restart(nodes) && !skipped_stages_passed(home, build);
  if (is_partial) splitter.parts.front().cut_short = true;
  Flow flow{.whole = run_of({{.cut_short = is_partial}}, 0, build.run)};
  if (splitter.parts.size() > max_branches) return {.runs = {flow.whole}, .whole = flow.whole};
  flow.run_of_node = std::move(splitter.part_of);
  for (std::size_t i = 0; i < splitter.parts.size(); ++i) flow.runs.push_back(run_of(splitter.parts, i, build.run));
  return flow;
}

}  // namespace redcause::jenkins
