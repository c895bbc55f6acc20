// Written by `bench/tools/fit-ranking --write`. docs/accuracy.md says how.
#pragma once

#include "scan/extract/ranking.hpp"

namespace redcause {

constexpr RankFeatures rank_weights{
    .absent_from_green = 3.63,
    .named_cause = 1.16,
    .broken_code = 1.22,
    .guess = -0.71,
    .groups_before = -0.37,
};

}  // namespace redcause
