#pragma once

#include <boost/json/object.hpp>

#include "model/event.hpp"
#include "store/database.hpp"

namespace redcause {

/// The stored runs that a ruling applies to, and those that it would newly excuse.
/// Throws InputError if it rests on a generic line, or on nothing that is stored.
boost::json::object preview_ruling(Database& db, const Ruling& ruling);

}  // namespace redcause
