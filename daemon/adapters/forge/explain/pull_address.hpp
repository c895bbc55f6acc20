#pragma once

#include "adapters/forge/config.hpp"

namespace redcause::bot {

struct PullAddress {
  ForgeConfig forge;  ///< With its one repository, and the token from the environment.
  std::int64_t pr = 0;
};

/// Takes the address of a PR's page, whose form says which forge it is. Throws InputError.
PullAddress parse_pull_address(const std::string& url);

}  // namespace redcause::bot
