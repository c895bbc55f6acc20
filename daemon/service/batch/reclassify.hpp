// Brings stored scans up to date with the patterns. The caller drives it in steps of about a second, so it needs no
// thread of its own, and to interrupt it is to stop calling.
#pragma once

#include <boost/json/object.hpp>

#include "service/batch/run_walk.hpp"
#include "service/batch/switch_over.hpp"

namespace redcause {

struct Reclassification {
  const PatternCatalog& patterns;
  RunWalk walk;
  bool dry_run = false;
  std::int64_t limit = 0;  ///< Of the verdicts in one step's answer.
  Switch how;
};

/// `after` is empty, or the `next` of the step before. Returns the answer of docs/history.md. Throws InputError.
boost::json::object reclassify_step(Service& service, Database& reader, Reclassification work, std::string_view after);

}  // namespace redcause
