#pragma once

#include "service/batch/apply_rescans.hpp"
#include "service/batch/rescanner.hpp"
#include "service/batch/run_walk.hpp"
#include "service/engine/service.hpp"
#include "store/dry_run_copy.hpp"

namespace redcause {

/// One reclassify. It scans logs again while readers see no change, and then applies the new scans.
/// A dry run does just the same, and writes to a copy of the store. For one thread at a time.
class ReclassifyPass {
public:
  ReclassifyPass(Service& service, std::shared_ptr<const PatternCatalog> patterns, bool dry_run);

  /// Goes on scanning until the walk's deadline.
  LogCounts scan_some(RunWalk walk);
  /// The key of the last run that was looked at, or 0 when all were.
  [[nodiscard]] RunKey scanned_to() const { return m_scanned_to; }
  [[nodiscard]] RunKey last_run() const { return last_run_key(*m_store); }
  /// Returns the summary of docs/history.md, or nothing if it was stopped.
  std::optional<boost::json::object> apply(const Slicing& slicing);

  [[nodiscard]] std::int64_t changed_count() const { return std::ssize(m_changed); }
  /// Some of the verdicts that `apply` changed.
  boost::json::array changed_verdicts(std::int64_t first, std::int64_t limit);

private:
  struct DryRun {
    explicit DryRun(const Config& config) : copy{config.db}, writer{copy.db(), config.judge, {}} {}

    DryRunCopy copy;
    Writer writer;
  };

  std::shared_ptr<const PatternCatalog> m_patterns;
  std::unique_ptr<Database> m_store;  // Has the logs' text.
  std::unique_ptr<DryRun> m_dry_run;
  Writer& m_writer;
  std::unique_ptr<Database> m_reader;  // Of what `m_writer` writes.
  bool m_resumes = false;
  RunKey m_scanned_to = 0;
  std::vector<Comparison::Changed> m_changed;
};

}  // namespace redcause
