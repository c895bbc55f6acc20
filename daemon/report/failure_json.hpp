#pragma once

#include <boost/json/object.hpp>

#include "model/failure.hpp"

namespace redcause {

/// The text, or null if it is empty.
boost::json::value or_null(std::string_view text);

/// A failure as docs/api.md describes it.
boost::json::object failure_json(const Failure& failure);

}  // namespace redcause
