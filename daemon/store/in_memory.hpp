#pragma once

#include <memory>

#include "store/database.hpp"

namespace redcause {

/// An empty store that lasts as long as its connection, for judging without one on disk.
std::unique_ptr<Database> open_in_memory();

}  // namespace redcause
