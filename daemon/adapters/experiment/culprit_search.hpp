// Runs a command at commits between a good one and a bad one, to find where one failure came in.
#pragma once

#include "adapters/experiment/investigation.hpp"

namespace redcause {

struct CulpritQuestion {
  const Checkout& checkout;
  std::string good, bad;  ///< Full ids.
  Invocation command;
  std::string setup;
  std::string failure;  ///< A signature, or a part of the failure's name or line. If empty, one that is new is chosen.
  Budget budget;
  std::function<void(const std::string&)> on_progress;
};

struct CulpritAnswer {
  struct Suspect {
    std::string commit;
    double probability = 0;
  };

  std::optional<Failure> failure;  ///< None if the bad commit never failed.
  bool settled = false;
  std::vector<Suspect> suspects;  ///< The likeliest first.
  double no_culprit = 1;          ///< The probability that the failure is older than the range.
  bool flaky = false;
  std::int64_t runs = 0;
  std::int64_t skipped = 0;  ///< Commits at which the command did not get as far as the failure.

  /// Empty unless one commit is as good as certain.
  [[nodiscard]] std::string culprit() const { return settled && suspects.size() == 1 ? suspects.front().commit : ""; }
};

/// Throws InputError if the commits are no range, or the command cannot be tried at them.
CulpritAnswer find_culprit(const CulpritQuestion& question, Matcher& matcher);

}  // namespace redcause
