// What is wrong with a set-up, as the process that looks sees it.
#pragma once

#include <functional>

#include <boost/json/object.hpp>

#include "service/engine/config.hpp"
#include "store/database.hpp"

namespace redcause {

struct Finding {
  std::string code;
  std::string problem;
  std::string fix;
  bool serious = true;  ///< If not, it is only advice.
};

/// Folders, clones, tokens and the kernel's limits.
std::vector<Finding> examine_host(const Config& config);
/// Adds what the recent runs of the wanted repositories lack.
void examine_history(Database& db, const std::function<bool(std::string_view)>& wanted, std::vector<Finding>& found);

/// Whether anything could confirm what jobs report.
void examine_trust(Database& db, const Config& config, std::vector<Finding>& found);

boost::json::object finding_json(const Finding& finding);

}  // namespace redcause
