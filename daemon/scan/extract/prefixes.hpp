// The shape of what a task runner or a container puts before each line that it passes on.
#pragma once

#include <string>
#include <string_view>

#include <boost/container/static_vector.hpp>

#include "scan/match/line.hpp"

namespace redcause {

/// A short label that ends in a delimiter, such as "cart:test:", "tests-1  |" or "[unit]".
struct Prefix {
  std::string_view label;  ///< With its delimiter, and with the labels of any wrappers around it.
  Line rest;
  bool blank_or_indented = false;  ///< Whether the rest is, which is rare after a tool's own tag.
};

/// Wrappers nest, as a task runner does in a container.
using Prefixes = boost::container::static_vector<Prefix, 3>;

/// The starts of the line that may be prefixes, the shortest first.
Prefixes prefixes_of(const Line& line);

/// The label without what differs between the lines of one stream: padding and times.
std::string prefix_key(std::string_view label);

/// The stream's name, without what differs between runs: replica numbers and ids. "tests-1 |" gives "tests".
std::string stream_name(std::string_view key);

}  // namespace redcause
