// Timings as docs/slow.md describes them.
#pragma once

#include <boost/json/object.hpp>

#include "scan/timing/compare.hpp"
#include "scan/timing/timeout.hpp"

namespace redcause {

/// "steps", "suites", "classes", "tests" or "pauses".
std::string_view list_name(Level level);

/// With at most `limit` of each level.
boost::json::object timing_json(const Timing& timing, std::size_t limit = SIZE_MAX);
Timing timing_from_json(const boost::json::object& object);

boost::json::object slowdown_json(const Slowdown& slowdown);
/// Adds `baseline` and `slower` to a timing's object.
void add_comparison(boost::json::object& to, const Timing& timing, const Timing& baseline,
                    std::size_t limit = SIZE_MAX);
boost::json::value timeout_json(const std::optional<Timeout>& timeout);

}  // namespace redcause
