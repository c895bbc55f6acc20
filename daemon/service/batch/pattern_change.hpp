#pragma once

#include "scan/match/pattern_set.hpp"
#include "service/batch/literal_search.hpp"

namespace redcause {

/// How a pattern set differs from the one behind a stored scan's scanner hash, and so which logs need more than a new
/// scanner hash. A pattern acts only on lines that hold one of its literals. For one thread.
class PatternChange {
public:
  PatternChange(Database& db, Hash scanner, const PatternSet& to);

  bool may_change_scan(Database& db, LogId log);
  [[nodiscard]] bool adds_secrets() const { return m_secrets != nullptr; }
  bool may_redact(Database& db, LogId log) { return adds_secrets() && m_secrets->found_in(db, log); }

private:
  std::unique_ptr<LiteralSearch> m_changed;  // Null if any scan may change.
  std::unique_ptr<LiteralSearch> m_secrets;
};

}  // namespace redcause
