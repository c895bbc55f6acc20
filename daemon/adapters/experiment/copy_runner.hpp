// Runs the command at a commit, in a scratch copy, and checks that the checkout's own code stayed out of it.
#pragma once

#include "adapters/experiment/checkout_copy.hpp"
#include "adapters/experiment/trial.hpp"

namespace redcause {

class CopyRunner {
public:
  /// `difference` is between the checkout and the commits that will be tried. `setup` is a shell command, or empty.
  CopyRunner(const Checkout& checkout, const Difference& difference, std::string setup, Matcher& matcher);

  /// Starts afresh at a commit. Throws InputError if it cannot be checked out.
  void move_to(const std::string& commit);
  /// Starts afresh with the checkout's files, uncommitted ones too.
  void move_to_change();
  /// The first run after a move also runs the set-up command.
  Trial run(const Invocation& command, Seconds limit);

private:
  void start_at(const std::string& commit, bool holds_change);
  [[nodiscard]] Invocation in_copy(const Invocation& command) const;
  ProcessResult run_in_copy(const Invocation& command, Seconds limit);

  const Checkout& m_checkout;
  const Difference& m_difference;
  std::string m_setup;
  Matcher& m_matcher;
  CheckoutCopy m_copy;
  bool m_holds_change = false;
  bool m_needs_setup = false;
  std::filesystem::file_time_type m_copied_at;
  std::vector<FileTrace> m_traces;            // Since the last move: one run may use what another built.
  std::vector<std::string> m_python_folders;  // Of the checkout, which its editable installs import from.
};

}  // namespace redcause
