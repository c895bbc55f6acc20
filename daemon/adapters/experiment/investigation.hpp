// Runs a failed command again, with the change and at its base, until each failure is settled or the budget is spent.
#pragma once

#include <functional>

#include "adapters/experiment/checkout.hpp"
#include "adapters/experiment/trial.hpp"
#include "model/experiment.hpp"

namespace redcause {

struct Budget {
  std::int64_t runs = 0;     ///< 0 for the default.
  std::int64_t seconds = 0;  ///< 0 for a default that follows from the failed run's own time.
};

struct Question {
  const Checkout& checkout;
  std::string base;
  Difference difference;
  Invocation command;
  std::string setup;
  Budget budget;
  bool remember = false;  ///< Whether results at the base are taken from, and kept in, the user's cache.
  std::function<void(const std::string&)> on_progress;
};

/// A failed run with the change, and what the experiments showed of its failures.
struct TriedRun {
  std::string log;
  Experiments experiments;
};

/// Gives `first`, and then each rerun that failed in another way.
std::vector<TriedRun> investigate(const Question& question, Trial first, Matcher& matcher);

}  // namespace redcause
