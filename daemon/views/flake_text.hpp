#pragma once

#include <string>

#include <boost/json/object.hpp>

namespace redcause {

/// A flake's state and cost in a few sentences, from its record as the API gives it.
std::string flake_summary(const boost::json::object& record);

}  // namespace redcause
