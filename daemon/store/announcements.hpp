// The failures that the stream has told of in logs that are still growing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

struct Announcement {
  RunKey run = 0;
  std::string data;  ///< The stream's event, as JSON.
};

/// For a PR's runs that have not ended, or with `pr` 0 for runs of no PR. The latest first.
std::vector<Announcement> announcements(Database& db, std::string_view repo, std::int64_t pr, std::int64_t limit);

}  // namespace redcause
