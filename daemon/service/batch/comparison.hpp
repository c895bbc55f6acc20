#pragma once

#include <map>
#include <set>

#include <boost/json/object.hpp>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// Tells how verdicts have changed.
class Comparison {
public:
  struct Changed {
    RunKey run;
    Label was;
  };
  struct Result {
    boost::json::object summary;  ///< As docs/history.md describes it.
    std::vector<Changed> verdicts;
  };

  /// Call before the run's verdict may change. Only the first call for a run counts.
  void remember(Database& db, RunKey run);
  /// Compares those verdicts with the ones that are stored now.
  [[nodiscard]] Result compare(Database& db) const;

  /// As much of a verdict as is compared.
  struct Outline {
    Label label = Label::unknown;
    std::set<std::pair<std::string, Hash>> failures;  ///< Each one's pattern and signature.
  };

private:
  std::map<RunKey, std::optional<Outline>> m_before;
};

}  // namespace redcause
