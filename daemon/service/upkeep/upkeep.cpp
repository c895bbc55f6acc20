#include "service/upkeep/upkeep.hpp"

#include <fmt/core.h>

#include "service/follow/poller.hpp"
#include "service/upkeep/pruning.hpp"
#include "service/upkeep/quarantine_policy.hpp"
#include "store/damage.hpp"
#include "store/disk.hpp"
#include "store/retention/days.hpp"
#include "store/space.hpp"

namespace redcause {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The least time between two counted days, so that a clock that keeps jumping cannot age the store quickly.
constexpr auto shortest_day = 12h;
constexpr auto retry_interval = 1min;
constexpr auto policy_interval = 10s;
constexpr std::int64_t least_worth_repeating = 500;
constexpr std::int64_t max_wal_bytes = std::int64_t{64} << 20U;

class Upkeep {
public:
  explicit Upkeep(Service& service) : m_service{service}, m_reader{open_for_reading(service.config()->db)} {}

  void look(const std::stop_token& stop) {
    auto& writer = m_service.writer();
    if (const auto config = m_service.config(); std::exchange(m_config, config) != config) {
      m_pruned_by_age = false;
      m_next_try = m_next_policy = {};
    }
    if (!std::exchange(m_checked, true)) m_complaints.attempt("cannot check the store", [&] { check_for_damage(); });
    m_complaints.attempt("cannot look at the store's disk", [&] { keep_reserve(); });
    if (!writer.status().fault.empty()) m_complaints.attempt("cannot probe the store", [&] { writer.probe(); });
    // Pruning is tried even so, since it may make the room that is lacking.
    if (Clock::now() >= m_next_try && !m_complaints.attempt("cannot prune for now", [&] { prune(stop); })) {
      m_next_try = Clock::now() + retry_interval;
    }
    if (Clock::now() >= m_next_policy) m_complaints.attempt("cannot quarantine by policy", [&] { apply_policy(); });
    // Readers that overlap keep SQLite from ever starting its log anew.
    if (size_on_disk(m_config->db + "-wal") > max_wal_bytes) writer.checkpoint();
  }

private:
  /// A restart must not make a damaged store look well.
  void check_for_damage() const {
    look_for_damage(m_config->db);
    if (is_damaged(m_config->db)) journal(fmt::format("{} is damaged. {}", m_config->db, how_to_restore));
  }

  /// Limits the store's size so that some disk stays free. Deleting also writes to the write-ahead log, so a store that
  /// filled its disk could never be pruned.
  void keep_reserve() {
    const auto& path = m_config->db;
    const auto own = size_on_disk(path);
    const auto room =
        own + size_on_disk(path + "-wal") + static_cast<std::int64_t>(std::filesystem::space(path).available);
    const auto limit = room - std::min(room / 2, max_wal_bytes);
    // Free space changes all the time. Update the limit only if it moved by over an eighth of the room that is left.
    if (std::abs(limit - m_size_limit) <= std::abs(limit - own) / 8) return;
    m_service.writer().write([&](Engine& engine) { limit_file_size(engine.db(), limit); });
    m_size_limit = limit;
  }

  void apply_policy() {
    m_next_policy = Clock::now() + policy_interval;
    const auto due = [&] {
      const Transaction snapshot{*m_reader};
      return rulings_due_by_policy(*m_reader, *m_config);
    }();
    if (due.empty()) return;
    m_service.writer().write([&](Engine& engine) {
      for (const auto& ruling : due) engine.add({ruling});
    });
  }

  void prune(const std::stop_token& stop) {
    const auto& retention = m_config->retention;
    if (const auto time = now(); time / day != m_date && Clock::now() >= m_next_day) {
      bool counted = false;
      m_service.writer().write([&](Engine& engine) { counted = count_day(engine.db(), time, retention.run_days); });
      if (counted) m_next_day = Clock::now() + shortest_day;
      m_date = time / day;
      m_pruned_by_age = false;
    }
    if (!m_pruned_by_age) prune_by_age(m_service, *m_reader, stop);
    m_pruned_by_age = true;

    const auto is_too_large = [&] { return !stop.stop_requested() && used_bytes(*m_reader) > retention.max_bytes(); };
    // After a pass that pruned much, the excess is what arrived meanwhile, and the next look takes that.
    if (is_too_large() && prune_by_size(m_service, *m_reader, stop) < least_worth_repeating && is_too_large()) {
      throw StoreError{
          fmt::format("the store is over max_mb = {}, and what is left is new or still growing", retention.max_mb)};
    }
  }

  Service& m_service;
  std::unique_ptr<Database> m_reader;
  std::shared_ptr<const Config> m_config;
  Complaints m_complaints;
  std::optional<Time> m_date;
  std::int64_t m_size_limit = 0;
  bool m_pruned_by_age = false;
  bool m_checked = false;
  Clock::time_point m_next_day, m_next_try, m_next_policy;
};

}  // namespace

std::jthread start_upkeep(Service& service) {
  return start_polling([upkeep = std::make_shared<Upkeep>(service)](const std::stop_token& stop) {
    upkeep->look(stop);
    return false;
  });
}

}  // namespace redcause
