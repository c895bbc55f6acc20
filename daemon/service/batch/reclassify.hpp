// Brings stored scans up to date with the patterns and the scanning code. Callers drive it in steps of about a second,
// so to interrupt it is to stop calling.
#pragma once

#include <atomic>
#include <mutex>

#include <boost/json/object.hpp>

#include "service/batch/reclassify_pass.hpp"

namespace redcause {

struct ReclassifyRequest {
  /// Called when a pass starts.
  std::function<std::shared_ptr<const PatternCatalog>()> patterns;
  RunWalk walk;
  bool dry_run = false;
  std::int64_t limit = 0;  ///< Of the verdicts in one answer.
  Slicing slicing;
};

/// Runs one pass at a time. A new one takes over. Any thread may use it.
class Reclassifier {
public:
  explicit Reclassifier(Service& service) : m_service{service} {}

  /// `after` is empty, or the `next` of the step before. Returns the answer of docs/history.md. Throws InputError.
  boost::json::object step(const ReclassifyRequest& request, std::string_view after);

  /// A step of the work that needs no command: it finishes a pass that was cut short halfway, and scans again the logs
  /// that another release scanned. It gives way to `step`. Returns true if there is more to do at once.
  bool catch_up(Database& reader, const std::stop_token& stop);

private:
  using Clock = std::chrono::steady_clock;

  void start(std::shared_ptr<const PatternCatalog> patterns, bool dry_run);

  Service& m_service;
  std::mutex m_mutex;
  std::atomic<int> m_callers = 0;  // Waiting to enter `step`.
  std::optional<ReclassifyPass> m_pass;
  std::int64_t m_pass_number = 0;  // 0 for a pass of `catch_up`.
  Clock::time_point m_last_step;
  bool m_up_to_date = false;
};

/// The daemon's thread that calls `catch_up`.
std::jthread start_catching_up(Service& service, Reclassifier& reclassifier);

}  // namespace redcause
