// A hub's side of the streams. What a message brings commits with the place after it, so each counts exactly once.
#pragma once

#include "service/engine/service.hpp"
#include "store/fleet/messages.hpp"

namespace redcause {

/// How long a host counts as one of the fleet after its last scan. Most live for only a job or a few.
constexpr Time host_memory = hour;

/// Stores and judges what the messages bring, and sets aside those that cannot be used.
/// Throws InputError if the hub is not at `batch.from`, and StoreError if it cannot write just now.
void take_batch(Service& service, Database& reader, Channel channel, const Batch& batch);

}  // namespace redcause
