#include "verdict/flake_record.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "verdict/flake_fix.hpp"

namespace redcause {
namespace {

constexpr int points_of_known_flake = 3;
constexpr int points_of_frequent_flake = 9;
constexpr int points_of_breakage = 2;
/// A flake has stopped when the job has passed this many times as often as it used to between two failures.
constexpr std::int64_t gaps_to_fade = 8;
/// A few failures give only a rough rate, so at least this many passes, divided by the number of failures, are needed.
constexpr std::int64_t min_passes_to_fade = 100;
constexpr Time lately = 14 * day;
constexpr std::size_t attempts_that_outweigh_a_record = 3;

int points_of(Course course) {
  switch (course) {
    case Course::recovered: return 3;
    case Course::isolated:
    case Course::began: return 2;
    case Course::once: return 1;
    default: return 0;
  }
}

/// A line that no pattern knows may come from a check that never flakes, and whose fix cannot be recognised.
bool may_be_a_check(const Failure& failure) {
  return failure.kind == Kind::opaque || failure.kind == Kind::error;
}

/// The occurrences that look like flakes, the best one for each PR and each trunk commit.
struct Record {
  std::vector<const Occurrence*> flakes;
  Witnesses breakers;  ///< PRs that seem to have caused it.

  /// Whether it has gone away with no fix, which a test that changes keep breaking never does.
  [[nodiscard]] bool went_away() const {
    return std::ranges::any_of(flakes, [](const Occurrence* one) {
      return one->course == Course::recovered || one->course == Course::isolated;
    });
  }

  [[nodiscard]] int points() const {
    int sum = went_away() ? 0 : -points_of_breakage * breakers.count();
    for (const auto* flake : flakes) sum += points_of(flake->course);
    return sum;
  }

  [[nodiscard]] std::vector<std::string> runs() const {
    std::vector<std::string> ids;
    ids.reserve(flakes.size());
    for (const auto* flake : flakes) ids.push_back(flake->run_id);
    return ids;
  }
};

template <class Keep>
Record record_of(FailureContext& failure, Keep keep) {
  Record record;
  for (const auto& other : failure.occurrences().others) {
    if (!keep(other)) continue;
    if (other.course == Course::broken_by_pull) record.breakers.add(other);
    if (points_of(other.course) == 0) continue;
    const auto same = std::ranges::find_if(record.flakes, [&](const Occurrence* one) {
      return one->lane == other.lane &&
             (one->lane == Lane::trunk ? one->commit == other.commit : one->party.overlaps(other.party));
    });
    if (same == record.flakes.end()) {
      record.flakes.push_back(&other);
    } else if (points_of(other.course) > points_of((*same)->course)) {
      *same = &other;
    }
  }
  // Trunk breaking once and being mended is no flake, unless that was lately and the job often flakes.
  if (std::ranges::count(record.flakes, Lane::trunk, &Occurrence::lane) == 1) {
    std::erase_if(record.flakes, [&](const Occurrence* one) {
      return one->course == Course::began &&
             (std::abs(one->time - failure.run.time) > lately || !failure.job_often_flakes());
    });
  }
  // Many changes forget the same step, such as to update a generated file, and each gets the same line from its check.
  if (may_be_a_check(failure.failure) && !record.went_away())
    std::erase_if(record.flakes, [](const Occurrence* one) { return one->course == Course::once; });
  if (!may_be_chance(failure.failure))
    std::erase_if(record.flakes, [](const Occurrence* one) { return one->course != Course::recovered; });
  return record;
}

/// Whether the details match a recorded flake at least as closely as the recorded ones match each other.
bool covers_details(const Record& record, Hash details) {
  auto nearest = Likeness::other_wording;
  auto spread = Likeness::same;
  for (const auto* flake : record.flakes) {
    nearest = std::max(nearest, likeness(details, flake->details));
    spread = std::min(spread, likeness(record.flakes.front()->details, flake->details));
  }
  return !record.flakes.empty() && nearest >= spread;
}

/// How often the job has passed since the failure was last seen, if that shows it to have stopped. Otherwise 0.
std::int64_t passes_that_ended(FailureContext& failure, const Record& record) {
  const auto time = failure.run.time;
  Time first = time;
  Time last = 0;
  for (const auto* flake : record.flakes) {
    first = std::min(first, flake->time);
    last = std::max(last, flake->time);
  }
  auto& context = failure.context;
  const auto since = context.count_passes(last, failure.run.started);
  const auto showings = std::ssize(record.flakes);
  if (since * showings < min_passes_to_fade) return 0;
  if (since == RunContext::most_passes_counted) return since;
  // One failure gives no rate, so use the job's passes in the `flake_days` before it as the gap.
  const auto gap = showings > 1 ? context.count_passes(first, last) / (showings - 1)
                                : context.count_passes(last - context.settings.flake_days * day, last);
  return since >= gaps_to_fade * gap ? since : 0;
}

/// Whether the record applies to this job: the flake was seen in this family, or in several and so is specific to none.
bool covers_family(const Record& record, Hash family) {
  const auto first = record.flakes.front()->family;
  return first == family ||
         std::ranges::any_of(record.flakes, [&](const Occurrence* one) { return one->family != first; });
}

std::optional<Clue> clue_for(FailureContext& failure) {
  const auto here = record_of(failure, [&](const Occurrence& other) { return other.family == failure.run.family; });
  const auto anywhere = record_of(failure, [](const Occurrence&) { return true; });
  if (anywhere.breakers.count() >= 2 && anywhere.points() <= 0 && here.points() <= 0) {
    return Clue{Sign::others_broke_it,
                fmt::format("{} broke it by themselves.", counted(anywhere.breakers.count(), "other change")),
                anywhere.breakers.runs()};
  }
  const auto& record = here.points() > anywhere.points() ? here : anywhere;
  const auto points = record.points();
  // One PR's single failure may be that PR's own.
  if (points <= 1) return std::nullopt;
  // It cannot have come and gone if the job never passes.
  const auto only_once = [](const Occurrence* one) { return one->course == Course::once; };
  const auto first = (*std::ranges::min_element(record.flakes, {}, &Occurrence::time))->time;
  if (std::ranges::all_of(record.flakes, only_once) &&
      failure.context.count_passes(first - day, failure.run.started) == 0)
    return std::nullopt;
  const bool seen_here = covers_family(record, failure.run.family) || !here.flakes.empty();
  const auto runs = record.runs();
  const auto others = counted(std::ssize(runs), "other run");
  if (const auto passes = passes_that_ended(failure, record)) {
    return Clue{Sign::faded_flake,
                fmt::format("It used to flake, but the job has passed at least {} times since.", passes), runs};
  }
  const auto marked =
      last_marked_fixed(failure.history, flake_key(failure.tested.run.repo, failure.failure), failure.run.time);
  if (marked != 0 && std::ranges::all_of(record.flakes, [&](const Occurrence* one) { return one->time < marked; }))
    return Clue{Sign::faded_flake, "It used to flake, but was marked as fixed and has not come back since.", runs};
  if (!covers_details(record, failure.failure.details)) {
    if (failure.close) return std::nullopt;
    return Clue{Sign::flake_with_other_details,
                fmt::format("It came and went in {}, but never with these details.", others), runs};
  }
  if (!seen_here) {
    return Clue{Sign::flake_of_other_jobs, fmt::format("It came and went in {}, but never in this job.", others), runs};
  }
  if (const auto& base = failure.at_base(); base.state == State::both && points < points_of_frequent_flake)
    return Clue{Sign::flaked_at_base, fmt::format("It failed and then passed at {}.", failure.base_name()), base.runs};
  if (points < points_of_known_flake)
    return Clue{Sign::flaked_once, fmt::format("It came and went in {} without this change.", others), runs};
  return Clue{points < points_of_frequent_flake ? Sign::known_flake : Sign::frequent_flake,
              fmt::format("It is a known flake: it came and went in {} without this change.", others), runs};
}

}  // namespace

bool is_known_flake(FailureContext& failure) {
  const auto record = record_of(failure, [&](const Occurrence& other) {
    // Trunk's failure at the base is the one in question, and breakages do not make it a flake.
    const bool in_question = other.lane == Lane::trunk && other.position == failure.tested.base;
    return other.family == failure.run.family && !in_question &&
           (other.course == Course::recovered || other.course == Course::isolated);
  });
  return record.points() >= points_of_known_flake && passes_that_ended(failure, record) == 0;
}

void weigh_flake_record(FailureContext& failure, Weighing& weighing) {
  if (!failure.failure.nameless && !may_be_a_check(failure.failure) && failure.isolated()) {
    weighing.add({Sign::isolated_on_trunk, "The commits before and after it passed, and none of them looks like a fix.",
                  failure.after().runs});
  }
  if (weighing.find(Sign::transient_fault) != nullptr || weighing.find(Sign::outage) != nullptr) return;
  auto clue = clue_for(failure);
  if (!clue) return;
  if (clue->sign == Sign::others_broke_it) {
    // A broken environment fails every change on a passing base too.
    const auto* unbroken = weighing.find(Sign::nothing_passes_since);
    if (unbroken != nullptr && (unbroken->times > 2 || std::ssize(clue->runs) <= unbroken->times)) return;
    if (weighing.find(Sign::several_fail_near_base) != nullptr) return;
  } else if (failure.attempts.failed.size() >= attempts_that_outweigh_a_record) {
    return;
  }
  weighing.add(std::move(*clue));
}

}  // namespace redcause
