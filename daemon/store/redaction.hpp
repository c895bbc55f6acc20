// Rewrites all the text in a store, after a migration has asked for it to be redacted again.
#pragma once

#include <functional>
#include <optional>

#include "store/logs.hpp"

namespace redcause {

/// Each says what is to stand in place of something stored.
struct Redactions {
  using Rewrite = std::function<std::string(std::string_view)>;

  std::function<std::vector<Frame>(LogId)> frames;  ///< None leaves the log as it is.
  Rewrite quotations;                               ///< The JSON of a scan or a timing.
  Rewrite facts;                                    ///< JSON that holds reports.
  Rewrite message;
  /// An event that waits for the fleet, with the hash that its log's text now has, or 0 if none is to follow.
  std::function<std::string(std::string_view, Hash)> event;
  /// Makes all verdicts again, in a transaction of its own.
  std::function<void()> judge_again;
};

/// While true, the store may hold secrets and nothing may be read from it.
bool awaits_redaction(Database& db);
/// Commits as it goes, and goes on from where an earlier call was stopped.
void redact_store(Database& db, const Redactions& redactions);

/// Whether the file may still hold old text in its unused parts.
bool awaits_scrubbing(Database& db);
/// Writes the file anew, which takes as much free disk space again. Throws StoreError.
void scrub_store(Database& db);

}  // namespace redcause
