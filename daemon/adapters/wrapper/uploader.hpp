#pragma once

#include <boost/json/object.hpp>

#include "adapters/wrapper/identity.hpp"
#include "adapters/wrapper/spool.hpp"

namespace redcause {

/// Reports a command's run to the daemon, from a process of its own. So nothing that it waits for holds up the command,
/// it can report the run as lost if we are killed, and it can finish a long log after we have gone.
class Uploader {
public:
  struct Ending {
    std::optional<Conclusion> conclusion;  ///< None for a step after which the run goes on.
    Time finished_at = 0;
    bool cut = false;
    bool cut_short = false;  ///< It failed, and steps were still to come.
  };

  /// `address` is a socket's path or a URL. Throws if the process cannot start.
  Uploader(const std::string& address, const Given& given, Spool& spool);

  /// Waits up to 2 s for the daemon to take the end. Gives any `verdict`, and any `warning` for the user.
  boost::json::object finish(Ending ending, const std::optional<Experiments>& experiments);

private:
  Descriptor m_link;
};

}  // namespace redcause
