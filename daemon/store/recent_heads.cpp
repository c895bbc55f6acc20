#include "store/recent_heads.hpp"

#include "store/facts.hpp"
#include "store/heads.hpp"

namespace redcause {
namespace {

constexpr int recent_pulls = 20;
constexpr int earlier_heads = 20;

TestedHead tested_head(Database& db, std::string_view repo, std::int64_t pr, std::string_view head,
                       const std::optional<Change>& change) {
  TestedHead tested{.files = change && is_trusted(change->source) ? change->files : std::nullopt};
  auto rows = db.query(
      "SELECT job, started, time, conclusion, reports ->> '$[0].required' IS 0,"
      " conclusion >= 3 AND (SELECT label FROM judgements WHERE run = key) IS 'introduced' FROM runs"
      " WHERE head = ? AND pr = ? AND (trusted OR reports ->> '$[0].source' IS NOT 'job')",
      key_of(repo, head), pr);
  for (TestedHead::Run run; rows.next(run.job, run.started, run.time, run.conclusion, run.optional, run.blamed);)
    tested.runs.push_back(run);
  return tested;
}

}  // namespace

TestedHead load_tested_head(Database& db, std::string_view repo, std::int64_t pr, std::string_view head) {
  return tested_head(db, repo, pr, head, find_change(db, repo, pr, head));
}

std::vector<TestedHead> load_recent_heads(Database& db, std::string_view repo, std::int64_t pr,
                                          std::string_view target) {
  std::vector<TestedHead> heads;
  // A job can name any PR, so only those with a trusted run count.
  for (const auto other : db.column<std::int64_t>(
           "SELECT pr FROM pulls WHERE repo = ? AND pr != ? ORDER BY pr DESC LIMIT ?", repo, pr, 5 * recent_pulls)) {
    const auto head = newest_head(db, repo, other);
    const auto change = find_change(db, repo, other, head);
    if (change && !target.empty() && !change->branch.empty() && change->branch != target) continue;
    if (auto tested = tested_head(db, repo, other, head, change); !tested.runs.empty())
      heads.push_back(std::move(tested));
    if (heads.size() == recent_pulls) break;
  }
  return heads;
}

std::vector<TestedHead> load_earlier_heads(Database& db, std::string_view repo, std::int64_t pr,
                                           std::string_view head) {
  std::vector<TestedHead> heads;
  if (!db.value<int>(
          "SELECT 1 FROM judgements WHERE repo = ? AND pr = ? AND label != '' AND pr != 0 AND label = 'introduced'",
          repo, pr))
    return heads;
  for (const auto& sha : db.column<std::string>(
           "SELECT sha FROM runs INDEXED BY runs_by_pull WHERE pull = ? AND pull != 0 AND trusted AND sha != ?"
           " GROUP BY sha ORDER BY min(started) DESC, sha LIMIT ?",
           key_of(repo, pr), head, earlier_heads)) {
    heads.push_back(load_tested_head(db, repo, pr, sha));
  }
  return heads;
}

GateClock load_gate_clock(Database& db, std::string_view repo, std::int64_t pr) {
  const auto present = now();
  const auto newest = db.value<Time>(
      "SELECT max((SELECT max(time) FROM commits WHERE repo = t.repo AND branch = t.branch AND time <= ?2 AND position "
      "> 0))"
      " FROM trunks t WHERE repo = ?1",
      repo, present);
  const auto changed = db.value<Time>("SELECT changed_at FROM pulls WHERE repo = ? AND pr = ?", repo, pr);
  return {newest.value_or(0), changed.value_or(present), present};
}

}  // namespace redcause
