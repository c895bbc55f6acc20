// Runs and verdicts as docs/api.md describes them.
#pragma once

#include "store/runs.hpp"
#include "views/window_json.hpp"

namespace redcause {

/// The run's own facts, with no verdict.
boost::json::object run_json(const StoredRun& stored);

/// Keeps what many verdicts share, so use one for a whole list and no longer than its transaction.
class VerdictWriter {
public:
  explicit VerdictWriter(Database& db) : m_db{db}, m_windows{db} {}

  boost::json::object json(const StoredRun& stored, const Verdict& verdict);
  /// Throws NotFound if the run has no verdict.
  boost::json::object json(RunKey key);

private:
  Database& m_db;
  WindowWriter m_windows;
  std::map<std::pair<std::string, std::int64_t>, std::string> m_newest_heads;
};

/// The shell commands that rebase onto a trunk commit, or onto the tip of the run's target if none is given.
std::vector<std::string> rebase_commands(Database& db, const StoredRun& stored, const std::string& onto);

}  // namespace redcause
