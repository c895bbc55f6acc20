#include "upkeep/upkeep.hpp"

#include <fmt/core.h>

#include "follow/poller.hpp"
#include "upkeep/days.hpp"
#include "upkeep/pruning.hpp"
#include "upkeep/steps.hpp"

namespace redcause {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A clock that keeps jumping to and fro counts no more days than this allows.
constexpr auto shortest_day = 12h;
constexpr auto retry_interval = 1min;
constexpr std::uintmax_t max_wal_bytes = std::uintmax_t{64} << 20U;

class Upkeep {
public:
  explicit Upkeep(Service& service) : m_service{service}, m_reader{open_for_reading(service.config()->db)} {}

  void look(const std::stop_token& stop) {
    auto& writer = m_service.writer();
    if (const auto config = m_service.config(); std::exchange(m_config, config) != config) {
      m_aged = false;
      m_next_try = {};
    }
    if (!writer.status().fault.empty()) m_complaints.attempt("cannot probe the store", [&] { writer.probe(); });
    // Pruning is tried even so, since it may make the room that is lacking.
    if (Clock::now() >= m_next_try && !m_complaints.attempt("cannot prune for now", [&] { prune(stop); })) {
      m_next_try = Clock::now() + retry_interval;
    }
    // Readers that overlap keep SQLite from ever starting its log anew.
    std::error_code error;
    if (std::filesystem::file_size(m_config->db + "-wal", error) > max_wal_bytes && !error) writer.checkpoint();
  }

private:
  void prune(const std::stop_token& stop) {
    const auto& retention = m_config->retention;
    if (const auto time = now(); time / day != m_date && Clock::now() >= m_next_day) {
      bool counted = false;
      m_service.writer().write([&](Engine& engine) { counted = count_day(engine.db(), time, retention.run_days); });
      if (counted) m_next_day = Clock::now() + shortest_day;
      m_date = time / day;
      m_aged = false;
    }
    if (!m_aged) prune_by_age(m_service, *m_reader, stop);
    m_aged = true;

    const auto is_too_large = [&] { return !stop.stop_requested() && used_bytes(*m_reader) > retention.max_bytes(); };
    if (is_too_large()) prune_by_size(m_service, *m_reader, stop);
    if (is_too_large()) {
      throw StoreError{
          fmt::format("the store is over max_mb = {}, and what is left is new or still growing", retention.max_mb)};
    }
  }

  Service& m_service;
  std::unique_ptr<Database> m_reader;
  std::shared_ptr<const Config> m_config;
  Complaints m_complaints;
  std::optional<Time> m_date;
  bool m_aged = false;
  Clock::time_point m_next_day, m_next_try;
};

}  // namespace

std::jthread start_upkeep(Service& service) {
  return start_polling([upkeep = std::make_shared<Upkeep>(service)](const std::stop_token& stop) {
    upkeep->look(stop);
    return false;
  });
}

}  // namespace redcause
