// Runs a command as if nothing stood between it and its caller, and keeps a copy of its output.
#pragma once

#include "adapters/wrapper/spool.hpp"

namespace redcause {

struct Exit {
  int status = 0;            ///< As `waitpid` gives it.
  bool interrupted = false;  ///< The caller asked it to stop.
};

/// Passes on output and signals until the command ends. It throws only before the command has started.
Exit relay(const std::vector<std::string>& command, Spool& spool);

/// Replaces this process with the command, or exits as a shell would.
[[noreturn]] void become(const std::vector<std::string>& command);
/// Exits as the command did, by the same signal if there was one.
[[noreturn]] void exit_like(Exit exit);

}  // namespace redcause
