// Each verdict in brief, with the first that its run got. The store keeps daily totals of these.
#pragma once

#include "store/runs.hpp"

namespace redcause {

void forget_outcome(Database& db, RunKey run);

/// Collects judgements until they have settled, so that one which nobody saw is never taken for the first.
class OutcomeWriter {
public:
  void note(const StoredRun& stored, const std::optional<Verdict>& verdict);
  void flush(Database& db);

private:
  struct Outcome {
    std::string repo;
    std::int64_t day_number = 0;
    std::string_view label;
    bool opaque = false;
    bool overruled = false;
  };

  std::map<RunKey, std::optional<Outcome>> m_noted;
};

}  // namespace redcause
