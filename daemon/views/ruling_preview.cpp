#include "views/ruling_preview.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "store/judgements.hpp"
#include "verdict/rulings.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_runs_listed = 100;

bool would_excuse(const Ruling& ruling, const Verdict& verdict) {
  if (ruling.kind == RulingKind::overrule) return excuses(ruling.verdict.value_or(Label::unknown));
  return std::ranges::all_of(verdict.failures, [&](const JudgedFailure& judged) {
    const auto& failure = judged.failure;
    const bool covered =
        ruling.kind == RulingKind::unstable || is_named_by(failure, from_hex(ruling.signature).value_or(0));
    return excuses(judged.decision.label) || (covered && failure.kind != Kind::conflict);
  });
}

void refuse_if_groundless(Database& db, const Ruling& ruling, const std::vector<RunKey>& runs) {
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

}  // namespace

boost::json::object preview_ruling(Database& db, const Ruling& ruling) {
  const auto keys = runs_concerned(db, ruling);
  refuse_if_groundless(db, ruling, keys);
  std::int64_t concerned = 0, excused = 0, blamed = 0;
  boost::json::array listed;
  for (const auto key : keys) {
    const auto verdict = load_verdict(db, key);
    const auto stored = load_run(db, key).value();
    if (!verdict || (ruling.kind != RulingKind::overrule && stored.facts.time > ruling.expires_at)) continue;
    ++concerned;
    const auto label = verdict->decision.label;
    if (excuses(label) || !would_excuse(ruling, *verdict)) continue;
    ++excused;
    blamed += label == Label::introduced ? 1 : 0;
    if (listed.size() < max_runs_listed) listed.emplace_back(run_json(stored)).as_object()["verdict"] = name_of(label);
  }
  return {{"concerns", concerned}, {"excuses", excused}, {"introduced", blamed}, {"runs", std::move(listed)}};
}

}  // namespace redcause
