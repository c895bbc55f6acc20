// How `patterns why` and `patterns rank` show the ranking.
#pragma once

#include <string>
#include <vector>

#include "scan/extract/ranking.hpp"

namespace redcause {

/// The score, and a line for each feature that adds to it.
std::string score_text(const FailureGroup& group);

std::string ranking_text(std::string_view log, const std::vector<FailureGroup>& groups);
/// One line, which bench/tools/fit-ranking reads.
std::string ranking_json(std::string_view log, const std::vector<FailureGroup>& groups);

}  // namespace redcause
