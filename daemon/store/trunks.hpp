// Which branches are trunks, and where they end.
#pragma once

#include <string>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// Returns true if it is new.
bool add_trunk(Database& db, std::string_view repo, std::string_view branch);
bool is_trunk(Database& db, std::string_view repo, std::string_view branch);
std::vector<std::string> trunks_of(Database& db, std::string_view repo);
std::vector<std::string> repositories_with_trunks(Database& db);

/// The position of a trunk's last commit. An empty `branch` stands for the main trunk.
std::optional<Position> tip_of_trunk(Database& db, std::string_view repo, std::string_view branch);
/// The first trunk commit whose sha starts with this.
std::optional<std::string> complete_sha(Database& db, std::string_view repo, const std::string& start);

struct PullHead {
  std::string sha;
  std::int64_t pr = 0;
};

/// A PR's head whose sha starts with this.
std::optional<PullHead> complete_head(Database& db, std::string_view repo, const std::string& start);
/// The latest trunk commit that landed the PR.
std::optional<std::string> landing_of(Database& db, std::string_view repo, std::int64_t pr);

}  // namespace redcause
