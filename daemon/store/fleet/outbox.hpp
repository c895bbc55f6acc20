// What has yet to reach the fleet's streams.
#pragma once

#include <functional>

#include "base/time.hpp"
#include "model/trust.hpp"
#include "store/database.hpp"
#include "store/fleet/channel.hpp"
#include "store/fleet/notice.hpp"

namespace redcause {

/// The values are stored.
enum class OutboxKind : std::uint8_t { fact, passed_run, dropped_notice, heartbeat };

struct OutboxRow {
  std::int64_t id = 0;
  OutboxKind kind = OutboxKind::fact;
  Time queued_at = 0;
  std::string repo;
  Trust source = Trust::job;
  std::string run;  ///< With `content`, the log whose text is to follow; empty if none is.
  Hash content = 0;
  std::string parcel;  ///< Empty on the channel of logs, whose text is read when it is sent.

  /// Tells this row from one that a restored or replaced store has given the same id.
  [[nodiscard]] Hash checksum() const;
};

/// On the channel of facts. A row with no id goes last.
void add_to_outbox(Database& db, const OutboxRow& row);
/// Passes on the rows after an id, in order, until `visit` returns false.
void visit_outbox(Database& db, Channel channel, std::int64_t after, const std::function<bool(OutboxRow&)>& visit);
/// Removes a row that the stream has, if the checksum is its own. Only then does a fact's log join the outbox.
void mark_sent(Database& db, std::int64_t id, Hash checksum);
/// Adds the unsent facts of a store that `to` replaces.
void copy_outbox(Database& from, Database& to);

/// Does nothing while an earlier heartbeat for the repository is unsent.
void queue_heartbeat(Database& db, const std::string& repo, Trust source, std::vector<std::string> running);

struct Unsent {
  std::int64_t count = 0;
  Time since = 0;
};
/// Heartbeats do not count.
Unsent unsent_in_outbox(Database& db, Channel channel);
std::int64_t outbox_bytes(Database& db);

struct DroppedFacts {
  std::int64_t count = 0, bytes = 0;
};
/// Drops the oldest facts, passed runs first, and queues notices that count them for the hubs.
/// It stops once it has freed `bytes`, or has done enough for one transaction.
DroppedFacts drop_from_outbox(Database& db, std::int64_t bytes);

}  // namespace redcause
