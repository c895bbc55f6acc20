#include "service/upkeep/pruning.hpp"

#include <fmt/core.h>

#include "base/counters.hpp"
#include "base/journal.hpp"
#include "service/upkeep/leftovers.hpp"
#include "store/fleet/outbox.hpp"
#include "store/retention/days.hpp"
#include "store/retention/order.hpp"
#include "store/retention/steps.hpp"
#include "store/space.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

/// Pruning by size always keeps this many of the newest runs and events.
constexpr std::size_t newest_runs = 1000;
constexpr std::int64_t newest_events = 1000;
/// A window's suspects lie up to this far before its first run.
constexpr int suspects_reach = 50;

class Pruning {
public:
  Pruning(Service& service, Database& reader, std::stop_token stop)
      : m_service{service}, m_reader{reader}, m_stop{std::move(stop)}, m_config{service.config()} {}

  void by_age() {
    const auto old_logs = [&](Database& db) { return older_than(db, m_retention.log_days); };
    const auto old_runs = [&](Database& db) { return older_than(db, m_retention.run_days); };
    repeat(m_logs, [&](Database& db, LogId after) { return prune_text(db, after, old_logs(db).logs); });
    repeat(m_events, [&](Database& db, std::int64_t) { return prune_stream(db, old_logs(db).stream); });
    repeat(m_runs, [&](Database& db, RunKey after) { return prune_runs(db, after, old_runs(db).runs); });
    facts(old_runs);
    leftovers();
  }

  void by_size() {
    // Prune to 90% of the limit, so that this is seldom needed.
    const auto target = m_retention.max_bytes() / 10 * 9;
    // An outbox that cannot be sent may take half of the room from the history, and no more.
    outbox_down_to(target / 2);
    // Log text goes first, but keep a quarter of the room for it: the latest logs are worth more than the oldest runs.
    text_down_to(target, target / 4);
    if (!is_over(target)) return;
    repeat(m_events, [](Database& db, std::int64_t) { return prune_stream(db, last_stream_id(db) - newest_events); });
    // Growing logs cannot be pruned, so do not delete history to make up for them.
    runs_down_to(target + unfinished_bytes(m_reader));
    if (is_over(m_retention.max_bytes())) text_down_to(target, target / 32);
    if (is_over(m_retention.max_bytes())) outbox_down_to(target / 4);
  }

  [[nodiscard]] std::int64_t pruned() const {
    return m_logs + m_runs + m_commits + m_changes + m_rulings + m_events + m_unsent;
  }

  void finish(std::string_view why) {
    std::vector<std::string> parts;
    for (const auto& [count, what] : {std::pair{m_logs, "log"},
                                      {m_runs, "run"},
                                      {m_commits, "commit"},
                                      {m_changes, "PR head"},
                                      {m_rulings, "ruling"},
                                      {m_events, "stream event"},
                                      {m_unsent, "unsent fact"}}) {
      if (count > 0) parts.push_back(counted(count, what));
    }
    counters.pruned_logs += m_logs;
    counters.pruned_runs += m_runs;
    give_back_room();
    if (parts.empty()) return;
    // The file shrinks only now.
    m_service.writer().checkpoint();
    journal(fmt::format("pruned {} {}; the store has {} MiB", join(parts, ", "), why, used_bytes(m_reader) >> 20U));
  }

private:
  /// A step reads its cutoff anew, since keys may be given out again between transactions.
  void repeat(std::int64_t& count, const std::function<Step(Database&, std::int64_t after)>& next) {
    for (Step step; !step.done && !m_stop.stop_requested();) {
      m_service.writer().write([&, after = step.after](Engine& engine) {
        step = next(engine.db(), after);
        lower_cutoffs(engine.db());
      });
      count += step.pruned;
      // Release free pages after every step: SQLite searches the free list for each one, which is slow if the list is
      // long.
      give_back_room();
    }
  }

  void give_back_room() {
    for (bool more = true; more && !m_stop.stop_requested() && has_free_pages(m_reader);) {
      m_service.writer().write([&](Engine& engine) { more = release_free_pages(engine.db()); });
    }
  }

  [[nodiscard]] bool is_over(std::int64_t bytes) const {
    return !m_stop.stop_requested() && used_bytes(m_reader) > bytes;
  }

  /// The link may be emptying it meanwhile, so it is measured again after each quarter of the excess.
  void outbox_down_to(std::int64_t bytes) {
    constexpr std::int64_t least_bytes = 65'536;
    for (std::int64_t before = -1; m_unsent != before && !m_stop.stop_requested();) {
      const auto excess = outbox_bytes(m_reader) - bytes;
      if (excess <= 0) return;
      const auto part = std::max(excess / 4, least_bytes);
      before = m_unsent;
      repeat(m_unsent, [&](Database& db, std::int64_t freed) {
        const auto dropped = drop_from_outbox(db, part - freed);
        return Step{freed + dropped.bytes, dropped.count, dropped.count == 0 || freed + dropped.bytes >= part};
      });
    }
  }

  void text_down_to(std::int64_t target, std::int64_t kept_bytes) {
    if (!is_over(target)) return;
    const auto logs = logs_in_pruning_order(m_reader, kept_bytes);
    repeat(m_logs, [&](Database& db, std::int64_t next) { return prune_text(db, logs, next, target); });
  }

  /// Runs leave their lists and commits behind, so they go a tenth at a time, and those are cleared in between.
  void runs_down_to(std::int64_t target) {
    const auto keys = runs_in_pruning_order(m_reader, newest_runs);
    for (std::span rest{keys}; !rest.empty() && is_over(target);) {
      const auto some = rest.first(std::min(rest.size(), keys.size() / 10 + 1));
      rest = rest.subspan(some.size());
      repeat(m_runs, [&](Database& db, std::int64_t next) { return prune_runs(db, some, next, target); });
      facts([newest = std::ranges::max(some)](Database& db) { return older_than_run(db, newest); });
      leftovers();
    }
  }

  void facts(const std::function<Cutoff(Database&)>& cutoff) {
    const int reach = m_config->judge.reach_commits + suspects_reach;
    repeat(m_changes, [&](Database& db, std::int64_t after) { return prune_changes(db, after, cutoff(db).changes); });
    repeat(m_commits,
           [&](Database& db, Position after) { return prune_commits(db, after, cutoff(db).commits, reach); });
    repeat(m_rulings, [&](Database& db, std::int64_t after) { return prune_rulings(db, after, cutoff(db).rulings); });
  }

  void leftovers() { prune_leftovers(m_service, m_reader, older_than(m_reader, m_retention.log_days).logs, m_stop); }

  Service& m_service;
  Database& m_reader;
  std::stop_token m_stop;
  std::shared_ptr<const Config> m_config;
  const Retention& m_retention = m_config->retention;
  std::int64_t m_logs = 0, m_runs = 0, m_commits = 0, m_changes = 0, m_rulings = 0, m_events = 0, m_unsent = 0;
};

}  // namespace

void prune_by_age(Service& service, Database& reader, const std::stop_token& stop) {
  Pruning pruning{service, reader, stop};
  pruning.by_age();
  pruning.finish("by age");
}

std::int64_t prune_by_size(Service& service, Database& reader, const std::stop_token& stop) {
  Pruning pruning{service, reader, stop};
  pruning.by_size();
  pruning.finish("by size");
  return pruning.pruned();
}

}  // namespace redcause
