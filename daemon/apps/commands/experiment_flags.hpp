// What the commands that make experiments share.
#pragma once

#include <boost/json/object.hpp>

#include "adapters/experiment/investigation.hpp"
#include "apps/commands/settings.hpp"

namespace redcause {

struct ExperimentFlags {
  std::string setup;
  Budget budget;

  void add_to(Command& command, const std::string& default_runs, const std::string& default_seconds);
};

/// `named`, or else the path of the checkout's origin, or else the name of its folder.
std::string repository_of(const Checkout& checkout, const std::string& named);

/// Whether this process is itself part of an experiment, or of a command that another will experiment on.
bool experiments_are_off();

/// Runs `work`. If a signal interrupts it, this process ends by that signal once `work` has cleared up.
int until_interrupted(const std::function<int()>& work);

/// The verdict on a local run and each of its failures, as lines for a terminal.
std::vector<std::string> describe_verdict(const boost::json::object& verdict);

}  // namespace redcause
