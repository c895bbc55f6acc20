// Empties the outbox, which engine/outbox.hpp fills.
#pragma once

#include <span>

#include "service/fleet/messages.hpp"
#include "store/database.hpp"

namespace redcause {

/// The next rows after an id, addressed with their sender's right or the link's, whichever is less.
/// A log that has been pruned has no data.
Batch read_outbox(Database& db, Channel channel, std::int64_t after, Trust right);

/// Removes rows that the stream has. Only then does a fact's log join the outbox.
void mark_sent(Database& db, std::span<const std::int64_t> ids);

struct Waiting {
  std::int64_t count = 0;
  Time since = 0;
};
Waiting waiting_in_outbox(Database& db, Channel channel);

}  // namespace redcause
