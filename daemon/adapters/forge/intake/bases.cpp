// Finds what trunk did at and around a PR's base, so that a verdict need not wait for all of history.
#include <fmt/core.h>

#include "adapters/forge/intake/intake.hpp"
#include "adapters/forge/intake/targets.hpp"

namespace redcause::bot {
namespace {

/// One workflow's pipelines on trunk, placed by their commits' times.
class Timeline {
public:
  Timeline(Repo& repo, const Commit& base) : m_repo{repo}, m_base{base} {}

  void add(const std::vector<Pipeline>& pipelines) {
    for (const auto& pipeline : pipelines) {
      const auto commit = m_repo.state.find<CommitRecord>(CommitRecord::key(pipeline.commit));
      if (!commit || std::ranges::count(m_repo.config.trunk_events, pipeline.event) == 0) continue;
      m_entries.push_back({commit->fact.time, pipeline});
    }
    std::ranges::stable_sort(m_entries, std::greater{},
                             [](const Entry& one) { return std::pair{one.time, one.pipeline.created_at}; });
  }

  [[nodiscard]] bool has_base() const {
    return std::ranges::any_of(m_entries, [&](const Entry& one) { return one.pipeline.commit == m_base.sha; });
  }

  [[nodiscard]] TrunkEvidence evidence() const {
    const Pipeline *at = nullptr, *running = nullptr, *before = nullptr, *after = nullptr;
    const Pipeline *green = nullptr, *newest = nullptr;
    const auto keep_first = [](const Pipeline*& kept, const Pipeline& one) { kept = kept != nullptr ? kept : &one; };
    TrunkEvidence found;
    for (const auto& [time, one] : m_entries) {
      const bool is_base = one.commit == m_base.sha;
      if (is_base && !one.done) keep_first(running, one);
      if (!one.passed && !one.failed) continue;
      keep_first(newest, one);
      if (is_base || time <= m_base.time) {
        keep_first(is_base ? at : before, one);
        if (one.passed) keep_first(green, one);
      } else {
        after = &one;
      }
      if (one.failed) found.other_failures.push_back(one);
    }
    const auto append = [](std::vector<Pipeline>& to, std::initializer_list<const Pipeline*> chosen) {
      for (const auto* one : chosen) {
        if (one != nullptr) to.push_back(*one);
      }
    };
    at != nullptr ? append(found.needed, {at}) : append(found.needed, {running, before, after});
    append(found.useful, {green, newest});
    return found;
  }

private:
  struct Entry {
    Time time = 0;
    Pipeline pipeline;
  };

  Repo& m_repo;
  const Commit& m_base;
  std::vector<Entry> m_entries;  // The newest first.
};

TrunkEvidence find_evidence(Repo& repo, const std::string& trunk, const std::string& workflow,
                            const std::string& base) {
  const auto key = CommitRecord::key(base);
  if (!repo.state.find<CommitRecord>(key)) read_trunk(repo, {Task::Kind::trunk, trunk + ' ' + base});
  const auto commit = repo.state.load<CommitRecord>(key).fact;
  Timeline timeline{repo, commit};
  timeline.add(repo.forge->branch_pipelines(trunk, workflow, {}));
  if (!timeline.has_base()) timeline.add(repo.forge->branch_pipelines(trunk, workflow, base));
  return timeline.evidence();
}

}  // namespace

bool supply_bases(Repo& repo, const PullRecord& record, const json::array& jobs) {
  const auto& pull = record.pull;
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  std::vector<Fact> facts;
  for (const auto& job : jobs) {
    const auto id = text_at(job, "/run");
    // Skip a run that only a job has reported, since our report would make it trusted.
    if (!text_at(job, "/base").empty() || is_true_at(job, "/external") || text_at(job, "/source") == "job" ||
        !head.origin_of(id).empty()) {
      continue;
    }
    const auto base = base_in_target(repo, record, pull.head);
    if (base.empty() || base == pull.head) return false;
    facts.emplace_back(Run{.repo = repo.name(),
                           .id = id,
                           .job = text_at(job, "/job"),
                           .commit = pull.head,
                           .pr = pull.number,
                           .base = base});
  }
  repo.daemon.send(facts);
  return !facts.empty();
}

void for_each_base(Repo& repo, const PullRecord& record, const json::array& failed_jobs,
                   const std::function<void(const TrunkEvidence&)>& read) {
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(record.pull.head));
  for (const auto& job : failed_jobs) {
    const auto base = text_at(job, "/base");
    const auto origin = head.origin_of(text_at(job, "/run"));
    if (base.empty() || origin.empty() || is_true_at(job, "/external")) continue;
    const auto workflow = repo.state.load<PipelineRecord>(PipelineRecord::key(origin)).workflow;
    const auto key = fmt::format("evidence/{} {}", base, workflow);
    if (repo.state.find<bool>(key)) continue;
    repo.try_part("trunk's runs at " + base,
                  [&] { read(find_evidence(repo, trunk_of(repo, record), workflow, base)); });
    repo.state.save(key, true);
  }
}

}  // namespace redcause::bot
