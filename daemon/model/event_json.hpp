#pragma once

#include <string_view>

#include <boost/json/fwd.hpp>

#include "model/event.hpp"

namespace redcause {

constexpr std::size_t max_event_bytes = std::size_t{256} << 20U;

/// Reads one event. Its source defaults to `sender` and is capped by it. Unknown fields are ignored.
/// Throws an InputError that names the cause; the caller knows the place.
Event parse_event(std::string_view text, Trust sender);

/// The event that `parse_event` reads back, without any log.
boost::json::object event_json(const Fact& fact);

}  // namespace redcause
