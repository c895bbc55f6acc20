#include "verdict/accounting/accounting.hpp"

#include "verdict/accounting/differences.hpp"
#include "verdict/accounting/leftovers.hpp"
#include "verdict/accounting/reach.hpp"

namespace redcause {

Accounting account_for(History& history, const TestedChange& tested, const Scan& scan,
                       std::span<const JudgedFailure> failures) {
  const WitnessLogs witnesses{history, tested, failures};
  Noise noise{history, tested.facts};
  Accounting result{.leftovers = leftovers_of(scan, failures, witnesses, noise), .missing = scan.cut};
  if (result.missing.empty() && scan.more_alarms) result.missing = "the log has too many alarming lines to compare";
  if (result.missing.empty()) result.missing = check_totals(scan, failures, witnesses, noise);
  result.not_run = what_did_not_run(history, tested, scan, failures, witnesses);
  result.difference = difference_from_witnesses(scan, failures, witnesses, noise);
  return result;
}

}  // namespace redcause
