// Timings for a terminal, from the objects that `slow --json` prints.
#pragma once

#include <boost/json/object.hpp>

namespace redcause {

/// With at most `limit` rows to a table.
std::string timing_text(std::string_view title, const boost::json::object& timing, std::size_t limit);

std::string slowest_heading();
std::string slowest_row(const boost::json::object& row);

}  // namespace redcause
