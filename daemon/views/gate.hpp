// The merge gate. docs/gate.md gives its rules.
#pragma once

#include <boost/json/object.hpp>

#include "base/enums.hpp"
#include "store/database.hpp"

namespace redcause {

struct Pull;

/// From the configuration. Names may hold `*`.
struct GateRules {
  std::vector<std::string> required_jobs;
  std::vector<std::string> summary_jobs;
};

struct Gate {
  /// Most pressing first. From `unconfirmed` on, waiting may be enough.
  enum class Why : std::uint8_t {
    introduced,
    unknown,
    external,
    masked,
    cancelled,
    skipped,
    unconfirmed,
    running,
    not_started
  };
  BOOST_DESCRIBE_NESTED_ENUM(Why, introduced, unknown, external, masked, cancelled, skipped, unconfirmed, running,
                             not_started)

  struct Blocker {
    Why why;
    std::string job;
    std::string run;
  };

  std::vector<Blocker> blocking;  ///< Most pressing first.
  std::string summary;

  [[nodiscard]] bool passes() const { return blocking.empty(); }
  [[nodiscard]] bool pending() const { return !passes() && blocking.front().why >= Why::unconfirmed; }
};

/// Settles which of the PR's jobs are required, the verdicts of those that have none of their own, and its gate.
void apply_gate(Database& db, const GateRules& rules, Pull& pull);

boost::json::object gate_json(const Gate& gate);

}  // namespace redcause
