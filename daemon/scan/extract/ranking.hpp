// Puts a run's failures in order. It adds none and drops none, so no verdict depends on its weights.
#pragma once

#include <string_view>
#include <vector>

#include <boost/describe/class.hpp>

#include "scan/extract/select.hpp"

namespace redcause {

/// What the score knows of a group of failures. All but the last are 0 or 1.
struct RankFeatures {
  double absent_from_green = 0;  ///< No known green run printed them.
  double named_cause = 0;        ///< A tool names what is wrong.
  double broken_code = 0;        ///< The code does not build, fails a test or crashes. Lint does not count.
  double guess = 0;              ///< No pattern matched.
  double groups_before = 0;      ///< ln(1 + the number of earlier groups).

  bool operator==(const RankFeatures&) const = default;
};
BOOST_DESCRIBE_STRUCT(RankFeatures, (), (absent_from_green, named_cause, broken_code, guess, groups_before))

/// Failures that follow each other in one step, with one kind and the same features. They keep the log's order.
struct FailureGroup {
  std::vector<Failure> failures;
  RankFeatures features;
  double score = 0;
};

/// One part of a score, which is the sum of each value times its weight.
struct ScoreTerm {
  std::string_view feature;
  double value = 0;
  double weight = 0;
};

std::vector<ScoreTerm> score_terms(const RankFeatures& features);

/// Groups what `find_failures` gave, the highest score first. The match of a `[[rule]]` stays ahead of all.
std::vector<FailureGroup> rank_failures(const Scan& scan, std::vector<Failure> failures, const IsNoise& seen_in_green);

}  // namespace redcause
