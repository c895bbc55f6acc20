#pragma once

#include <boost/json/object.hpp>

#include "model/failure.hpp"

namespace redcause {

/// The text, or null if it is empty.
boost::json::value or_null(std::string_view text);
/// A PR's number, or null for 0.
boost::json::value pr_or_null(std::int64_t pr);

/// The signature that people see, which is exact. A verdict from an older store has only the coarse one.
std::string signature_text(const Failure& failure);

/// A failure as docs/api.md describes it.
boost::json::object failure_json(const Failure& failure, const boost::json::storage_ptr& memory = {});

}  // namespace redcause
