#pragma once

#include "service/batch/reclassify.hpp"
#include "service/fleet/membership.hpp"
#include "service/follow/follower.hpp"

namespace redcause {

/// All of the daemon that needs to write the store: the writer, and the threads that bring it work.
struct Writing {
  /// `socket` is where others can write through this daemon. Throws Unwritable if the store takes no writes for now.
  Writing(const Config& config, const std::string& socket, std::function<void()> on_commit);

  Service service;
  Membership membership{service};
  Follower follower;
  Reclassifier reclassifier{service};
  std::jthread catching_up = start_catching_up(service, reclassifier);
  std::jthread jenkins;
  std::jthread clones;
  std::jthread upkeep;
};

}  // namespace redcause
