#include "views/ruling_preview.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/error.hpp"
#include "model/event_json.hpp"
#include "store/facts.hpp"
#include "store/failure_records.hpp"
#include "store/judgements.hpp"
#include "store/verdict_lists.hpp"
#include "verdict/rulings.hpp"
#include "views/flakes.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::size_t max_runs_listed = 100;

bool is_about_a_failure(const Ruling& ruling) {
  return ruling.kind == RulingKind::flake || ruling.kind == RulingKind::breakage;
}

std::int64_t count_concerned(Database& db, const Ruling& ruling) {
  return std::ranges::count_if(runs_concerned(db, ruling), [&](RunKey key) {
    return ruling.expires_at == 0 || ruling.kind == RulingKind::overrule ||
           load_run(db, key).value().facts.time <= ruling.expires_at;
  });
}

void add_runs(Database& db, const Standing& after, json::object& to) {
  std::int64_t changed = 0, excused = 0, blamed = 0;
  json::array listed;
  for (const auto& [key, label] : after.verdicts | std::views::reverse) {
    const auto verdict = load_verdict(db, key);
    if (!verdict || verdict->decision.label == label) continue;
    const auto was = verdict->decision.label;
    ++changed;
    excused += excuses(label) && !excuses(was) ? 1 : 0;
    blamed += excuses(label) && was == Label::introduced ? 1 : 0;
    if (listed.size() == max_runs_listed) continue;
    auto run = run_json(load_run(db, key).value());
    run["verdict"] = name_of(was);
    run["becomes"] = name_of(label);
    listed.push_back(std::move(run));
  }
  to["changes"] = changed;
  to["excuses"] = excused;
  to["introduced"] = blamed;
  to["runs"] = std::move(listed);
}

}  // namespace

void refuse_if_groundless(Database& db, const Ruling& ruling, int max_quarantined) {
  if (is_about_a_test(ruling.kind)) {
    refuse_unknown_test(db, ruling.repo, ruling.test);
    if (ruling.kind == RulingKind::quarantine) refuse_needless_quarantine(db, ruling, max_quarantined);
    return;
  }
  const auto runs = runs_concerned(db, ruling);
  if (ruling.kind == RulingKind::unstable) {
    if (std::ranges::none_of(ruling.job, is_alnum)) throw InputError{"a ruling must name its job, not every job"};
    return;
  }
  if (ruling.kind == RulingKind::overrule) {
    if (runs.empty() || !load_verdict(db, runs.front())) {
      throw NotFound{fmt::format("{} has no failed run \"{}\"", ruling.repo, ruling.run)};
    }
    return;
  }
  if (runs.empty()) {
    throw NotFound{
        fmt::format("no recognised failure in {} has the signature {}. An opaque one is only a generic line, "
                    "and cannot carry a ruling: write a pattern for it, or overrule the run",
                    ruling.repo, ruling.signature)};
  }
  const auto identity = identity_named(db, ruling.repo, from_hex(ruling.signature).value_or(0));
  const auto failure = load_failure(db, runs.front(), identity);
  if (failure && is_generic(*failure)) {
    throw InputError{
        fmt::format("\"{}\" is a generic line, which real faults print too: write a pattern for the "
                    "failure, or overrule the run",
                    failure->text.empty() ? failure->message : failure->text)};
  }
}

std::optional<Failure> failure_ruled_on(Database& db, const Ruling& ruling) {
  const auto name = from_hex(ruling.signature);
  if (!name) return std::nullopt;
  const auto identity = identity_named(db, ruling.repo, *name);
  const auto latest = latest_occurrences(db, identity, INT64_MAX, 1);
  return latest.empty() ? std::nullopt : load_failure(db, latest.front().run, identity);
}

std::vector<Ruling> rulings_replaced_by(Database& db, const Ruling& ruling) {
  const auto has_same_target = [&](const Ruling& other) {
    if (is_about_a_failure(ruling) && is_about_a_failure(other)) {
      if (from_hex(ruling.signature) == from_hex(other.signature)) return true;
      // A ruling on a failure with any values covers one on the same failure with certain values.
      const auto failure = failure_ruled_on(db, other);
      return failure && from_hex(ruling.signature) == failure->signature;
    }
    return other.kind == ruling.kind && ((ruling.kind == RulingKind::unstable && other.job == ruling.job) ||
                                         (ruling.kind == RulingKind::quarantine && other.test == ruling.test) ||
                                         (ruling.kind == RulingKind::overrule && other.run == ruling.run));
  };
  auto rulings = load_rulings(db, ruling.repo);
  std::erase_if(rulings, [&](const Ruling& other) {
    return !in_force(other) || other.source > ruling.source || (other.id != ruling.id && !has_same_target(other));
  });
  return rulings;
}

Standing standing_of(Database& db, const std::string& repo, const GateRules& rules, const std::vector<RunKey>& runs,
                     const std::vector<std::int64_t>& pulls) {
  Standing standing;
  for (const auto run : runs) {
    if (const auto label = load_result(db, run).verdict) standing.verdicts[run] = *label;
  }
  for (const auto pr : pulls) {
    const auto pull = load_pull(db, repo, pr, rules);
    if (state_of(db, pull) == PullState::open) standing.may_merge[pr] = pull.gate.passes();
  }
  return standing;
}

json::object preview_json(Database& db, const Ruling& ruling, const GateRules& rules, const Standing& after) {
  json::object object{{"concerns", count_concerned(db, ruling)}};
  add_runs(db, after, object);
  json::array opens, closes, replaced;
  for (const auto& [pr, may_merge] : after.may_merge) {
    if (load_pull(db, ruling.repo, pr, rules).gate.passes() != may_merge) (may_merge ? opens : closes).emplace_back(pr);
  }
  for (const auto& other : rulings_replaced_by(db, ruling)) replaced.push_back(event_json(other));
  object["unblocks"] = std::move(opens);
  object["blocks"] = std::move(closes);
  object["replaces"] = std::move(replaced);
  return object;
}

}  // namespace redcause
