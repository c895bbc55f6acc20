#pragma once

#include "model/event.hpp"

namespace redcause {

/// What the user says of a job, which beats what the CI system and git say.
struct Given {
  Run run;
  std::vector<std::string> trunks;  ///< May hold `*`.
  std::string program;              ///< Names the job if nothing else does.
};

struct Identity {
  Run run;
  std::vector<Fact> facts;  ///< What the checkout shows of trunk, or of the PR's head.
  std::string warning;
};

/// `unique` becomes the run's id if it has no other. Throws InputError, naming the flag that is needed.
Identity identify(const Given& given, const std::string& unique);

}  // namespace redcause
