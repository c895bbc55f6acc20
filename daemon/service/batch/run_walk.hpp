// Visits stored runs on several threads, each with a connection of its own.
#pragma once

#include <chrono>

#include "base/parallel.hpp"
#include "store/open.hpp"
#include "store/run_lists.hpp"
#include "store/runs.hpp"

namespace redcause {

struct RunWalk {
  RunFilter filter;
  std::size_t threads = 1;
  bool yields = false;  ///< Its threads take only the processor time that live work leaves.
  RunKey after = 0;
  /// Past this, it stops soon.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

void lower_own_priority();

/// `make_visitor(db)` is called on each thread, and gives a function that adds what it finds in a StoredRun to a
/// `Found`. `consume` takes each `Found` on the calling thread, in the order of the keys.
/// Returns the `after` with which to go on, or 0 if the walk has ended.
template <class Found, class MakeVisitor, class Consume>
RunKey walk_runs(Database& db, const RunWalk& walk, MakeVisitor make_visitor, Consume consume) {
  const auto last = last_run_key(db);
  // A few large logs must still spread over the threads.
  const auto stride = std::clamp<RunKey>(last / static_cast<RunKey>(32 * walk.threads), 1, 64);
  auto reached = walk.after;
  const auto next = [&]() -> std::optional<RunKey> {
    const bool late = reached > walk.after && std::chrono::steady_clock::now() > walk.deadline;
    if (late || reached >= last) return std::nullopt;
    return std::exchange(reached, reached + stride);
  };
  const auto make_worker = [&] {
    if (walk.yields) lower_own_priority();
    auto own = open_for_reading(db.path());
    auto visit = make_visitor(*own);
    return [&, reader = std::move(own), visit = std::move(visit)](RunKey after) mutable {
      const Transaction snapshot{*reader};
      Found found;
      for (const auto key : runs_with_logs(*reader, walk.filter, after, after + stride)) {
        visit(load_run(*reader, key).value(), found);
      }
      return found;
    };
  };
  map_in_order(walk.threads, 8 * walk.threads, next, make_worker, consume);
  return reached < last ? reached : 0;
}

}  // namespace redcause
