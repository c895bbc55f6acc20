// The events that the daemon publishes. They commit with what they tell of, so a restart loses and repeats none.
#pragma once

#include "store/database.hpp"

namespace redcause {

struct StreamEvent {
  std::int64_t id = 0;
  std::string type;
  std::string repo;
  std::string data;
};

/// Only the latest 50,000 are kept.
void publish(Database& db, std::string_view type, std::string_view repo, std::string_view data);

/// Leaves only a `reset`, for when earlier events may quote a secret.
void erase_stream(Database& db);

std::int64_t last_stream_id(Database& db);

/// Some of the events after `id`. If those are gone, or never were, a `reset` event that leads to the present.
std::vector<StreamEvent> stream_after(Database& db, std::int64_t id);

}  // namespace redcause
