#include "service/fleet/outgoing.hpp"

#include "service/fleet/log_text.hpp"

namespace redcause {

Batch read_outbox(Database& db, Channel channel, std::int64_t after, Trust right) {
  constexpr std::int64_t enough_bytes = std::int64_t{1} << 20U;
  auto rows = db.query(
      "SELECT id, repo, source, run, content, parcel FROM outbox WHERE channel = ? AND id > ? ORDER BY id LIMIT 1000",
      channel, after);
  Batch batch;
  Address address{channel};
  std::string run;
  Hash content = 0;
  for (std::int64_t bytes = 0; bytes < enough_bytes && rows.next();) {
    auto& message = batch.messages.emplace_back();
    rows.read(message.number, address.repo, address.right, run, content, message.data);
    if (channel == Channel::logs) message.data = log_parcel(db, address.repo, run, content);
    address.right = std::min(address.right, right);
    message.subject = subject_of(address);
    bytes += message.size = std::ssize(message.data);
  }
  return batch;
}

void mark_sent(Database& db, std::span<const std::int64_t> ids) {
  for (const auto id : ids) {
    db.run(
        "INSERT INTO outbox SELECT NULL, ?, queued_at, repo, source, run, content, x'' FROM outbox"
        " WHERE id = ? AND channel = ? AND run != ''",
        Channel::logs, id, Channel::facts);
    db.run("DELETE FROM outbox WHERE id = ?", id);
  }
}

Waiting waiting_in_outbox(Database& db, Channel channel) {
  return {db.value<std::int64_t>("SELECT count(*) FROM outbox WHERE channel = ?", channel).value_or(0),
          db.value<Time>("SELECT queued_at FROM outbox WHERE channel = ? ORDER BY id LIMIT 1", channel).value_or(0)};
}

}  // namespace redcause
