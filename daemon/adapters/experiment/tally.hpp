// Counts what the runs so far show of one failure, and says which run would tell more.
#pragma once

#include <optional>

#include "adapters/experiment/trial.hpp"
#include "model/experiment.hpp"

namespace redcause {

/// In the order in which they are tried. A run at the base may overwrite a build that it shares with the checkout, so
/// no run in the checkout follows one.
enum class Site : std::uint8_t {
  checkout,
  fresh_copy,  ///< Of the change, with nothing that an earlier run left behind.
  base,
};

struct Plan {
  Site site = Site::checkout;
  bool whole = true;       ///< If not, the failed tests alone will do.
  bool essential = false;  ///< There is no answer without it, so it may pass the budget for time.
};

/// What is known of the change before anything is run.
struct Suspicion {
  bool only_documentation = false;
  bool close = false;  ///< To this failure.
  bool new_test = false;
  bool may_have_moved = true;  ///< The failing line.
};

class Tally {
public:
  Tally(Failure failure, Suspicion suspicion) : m_failure{std::move(failure)}, m_suspicion{suspicion} {}

  [[nodiscard]] const Failure& failure() const { return m_failure; }
  void add(Site site, bool whole, const Trial& trial);
  /// Nothing once more runs would not change the verdict.
  [[nodiscard]] std::optional<Plan> next_run(bool may_use_checkout) const;
  [[nodiscard]] Experiment result() const;

private:
  struct Counts {
    int runs = 0;
    int failed = 0;
    int passed = 0;
  };

  void add_with_change(Site site, bool whole, const Trial& trial);
  void add_at_base(bool whole, const Trial& trial);
  [[nodiscard]] bool may_be_chance() const;
  [[nodiscard]] bool passes_only_where_it_ran_before() const { return m_fresh.failed > 0 && m_fresh.passed == 0; }
  [[nodiscard]] bool fresh_copy_works() const { return m_fresh.runs == m_fresh.failed + m_fresh.passed; }
  [[nodiscard]] std::optional<Plan> next_in_checkout() const;
  [[nodiscard]] std::optional<Plan> next_after_a_pass() const;
  [[nodiscard]] std::optional<Plan> next_with_no_pass() const;

  Failure m_failure;
  Suspicion m_suspicion;
  Counts m_alone, m_rerun, m_fresh, m_base_alone, m_base;
  int m_base_differed = 0;
  bool m_absent_in_rerun = false;  // A rerun lacked it, which is not yet a pass.
  bool m_varies = false;
  std::string m_rerun_doubt, m_base_doubt;
};

}  // namespace redcause
