// Runs a PR's failed jobs again where a pass would settle the verdict.
#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"

namespace redcause::bot {
namespace {

struct RerunRecord {
  std::vector<std::string> runs;
};
BOOST_DESCRIBE_STRUCT(RerunRecord, (), (runs))

/// The reruns of one head, and of the whole repository today.
class Allowance {
public:
  Allowance(Repo& repo, const std::string& head)
      : m_repo{repo},
        m_head_key{"reruns/" + head},
        m_day_key{fmt::format("reruns/{}", now() / day)},
        m_record{repo.written.load<RerunRecord>(m_head_key)},
        m_today{repo.written.load<std::int64_t>(m_day_key)} {}

  [[nodiscard]] std::int64_t left() const {
    return std::min(m_repo.config.reruns_per_head - std::ssize(m_record.runs), m_repo.config.reruns_per_day - m_today);
  }
  [[nodiscard]] bool was_rerun(const std::string& run) const { return std::ranges::count(m_record.runs, run) > 0; }

  void spend(const std::vector<Run>& runs) {
    for (const auto& run : runs) m_record.runs.push_back(run.id);
    save(std::ssize(runs));
  }
  /// Takes back the last few.
  void refund(std::size_t count) {
    m_record.runs.resize(m_record.runs.size() - count);
    save(-static_cast<std::int64_t>(count));
  }

private:
  void save(std::int64_t change) {
    m_repo.written.save(m_head_key, m_record);
    m_repo.written.save(m_day_key, m_today += change);
  }

  Repo& m_repo;
  std::string m_head_key;
  std::string m_day_key;
  RerunRecord m_record;
  std::int64_t m_today;
};

/// A pass proves an excuse that is only likely. A breakage seldom goes away by itself, so it gets one try.
bool deserves_rerun(const json::value& job) {
  if (is_true_at(job, "/external") || is_true_at(job, "/summary")) return false;
  const auto verdict = text_at(job, "/verdict");
  const bool may_pass = verdict == "flaky" || (verdict == "upstream" && number_at(job, "/attempt") == 1);
  return (may_pass && !is_true_at(job, "/proven")) || text_at(job, "/action") == "retry";
}

/// Returns how many of them the forge took. The allowance is spent first, so that a request with no answer is not made
/// again.
std::size_t ask_for_rerun(Repo& repo, Allowance& allowance, const std::string& pipeline, const std::vector<Run>& runs) {
  allowance.spend(runs);
  std::size_t taken = 0;
  try {
    taken = repo.forge->rerun(pipeline, runs);
  } catch (const Throttled&) {
    allowance.refund(runs.size());
    throw;
  } catch (const Refused& refusal) {
    if (refusal.status < 500) allowance.refund(runs.size());
    throw;
  }
  allowance.refund(runs.size() - taken);
  return taken;
}

}  // namespace

void rerun_jobs(Repo& repo, const PullView& view) {
  const auto& pull = view.pull();
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  Allowance allowance{repo, pull.head};
  auto room = allowance.left();
  std::map<std::string, std::vector<Run>> by_pipeline;
  for (const auto& job : view.failed_jobs()) {
    const auto id = text_at(job, "/run");
    const auto pipeline = head.origin_of(id);
    if (!deserves_rerun(job) || time_at(job, "/time") < repo.history_until() || pipeline.empty() ||
        allowance.was_rerun(id))
      continue;
    if (room-- > 0) by_pipeline[pipeline].push_back({.id = id, .job = text_at(job, "/job")});
  }

  for (const auto& entry : by_pipeline) {
    const auto& pipeline = entry.first;
    const auto& runs = entry.second;
    if (!repo.forge->pipeline(pipeline).done) continue;
    std::vector<std::string> names;
    names.reserve(runs.size());
    for (const auto& run : runs) names.push_back(run.job);
    if (repo.skips_write(fmt::format("rerun on PR {}: {}", pull.number, join(names, ", ")))) {
      allowance.spend(runs);
      continue;
    }
    std::size_t taken = 0;
    // The credentials may lack the right, or the server the route.
    if (!repo.try_part("reruns", [&] { taken = ask_for_rerun(repo, allowance, pipeline, runs); })) return;
    repo.note(fmt::format("reran {} on PR {}", counted(static_cast<std::int64_t>(taken), "job"), pull.number));
    repo.listed.erase(pipeline);
    repo.state.add({Task::Kind::pipeline, pipeline, Rank::news, now() + 5});
  }
}

}  // namespace redcause::bot
