#include "service/fleet/outgoing.hpp"

#include "service/fleet/log_text.hpp"
#include "store/fleet/outbox.hpp"

namespace redcause {

Batch read_outbox(Database& db, Channel channel, std::int64_t after, Trust right) {
  constexpr std::int64_t enough_bytes = std::int64_t{1} << 20U;
  constexpr std::size_t enough_rows = 1000;
  Batch batch;
  std::int64_t bytes = 0;
  visit_outbox(db, channel, after, [&](OutboxRow& row) {
    auto& message = batch.messages.emplace_back();
    message.number = row.id;
    message.checksum = row.checksum();
    message.subject = subject_of({channel, std::min(row.source, right), row.repo});
    message.data = channel == Channel::logs ? log_parcel(db, row.repo, row.run, row.content) : std::move(row.parcel);
    bytes += message.size = std::ssize(message.data);
    return bytes < enough_bytes && batch.messages.size() < enough_rows;
  });
  return batch;
}

}  // namespace redcause
