#pragma once

#include <string>
#include <string_view>

namespace redcause {

/// The numbers in a line that say what happened, such as results and status codes, each followed by a space.
/// It leaves out those that change from run to run by their form: times, durations, ports, ids and positions.
std::string values_in(std::string_view text);

/// The same for a failure's report, with the dates, durations and ids that its assertions and diffs compare.
std::string compared_values_in(std::string_view text);

}  // namespace redcause
