// Empties the outbox, which engine/outbox.hpp fills.
#pragma once

#include "store/fleet/messages.hpp"

namespace redcause {

/// The next rows after an id, addressed with their sender's right or the link's, whichever is less.
Batch read_outbox(Database& db, Channel channel, std::int64_t after, Trust right);

}  // namespace redcause
