// The experiments of `redcause run --prove`.
#pragma once

#include "adapters/wrapper/identity.hpp"
#include "adapters/wrapper/spool.hpp"
#include "apps/commands/experiment_flags.hpp"

namespace redcause {

struct Proof {
  std::optional<Experiments> experiments;  ///< For the daemon.
  bool may_pass = false;                   ///< The failure is proven not to be the change's, and is not masked.
};

/// Tries a command that has just failed, and tells the verdict on standard error. What goes wrong is told there too.
Proof prove(const Settings& settings, const ExperimentFlags& flags, const Given& given,
            const std::vector<std::string>& command, const Spool& output, Seconds took) noexcept;

}  // namespace redcause
