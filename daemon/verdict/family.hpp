#pragma once

#include <string>
#include <string_view>

#include "verdict/settings.hpp"

namespace redcause {

/// Jobs of one family run the same tests in the same configuration, dealt out between shards.
struct Family {
  std::string name;  ///< The job's name without its shard and runner.
  int shard = 0;
  int shards = 0;  ///< 0 if the name does not say.
};

Family family_of(std::string_view repo, std::string_view job, const std::vector<FamilyRule>& rules = {});

}  // namespace redcause
