#include "store/fleet/outbox.hpp"

#include <map>
#include <random>

#include "base/codec.hpp"
#include "store/parcels.hpp"

namespace redcause {
namespace {

constexpr int dropped_per_step = 1000;

#define REDCAUSE_OUTBOX_ROWS "SELECT id, kind, queued_at, repo, source, run, content, parcel FROM outbox"

std::optional<OutboxRow> next_row(Rows& rows) {
  OutboxRow row;
  if (!rows.next(row.id, row.kind, row.queued_at, row.repo, row.source, row.run, row.content, row.parcel)) return {};
  return row;
}

std::optional<OutboxRow> unsent_notice(Database& db, OutboxKind kind, std::string_view repo, Trust source) {
  auto rows =
      db.query(REDCAUSE_OUTBOX_ROWS " WHERE kind > 1 AND kind = ? AND repo = ? AND source = ?", kind, repo, source);
  return next_row(rows);
}

void remove_row(Database& db, std::int64_t id) {
  db.run("DELETE FROM outbox WHERE id = ?", id);
}

/// The notice takes the place of the first dropped row, so that hubs hear of the loss before any later fact.
void queue_dropped_notice(Database& db, const OutboxRow& first, std::int64_t count) {
  std::random_device random;
  Notice notice{.notice = Notice::Kind::dropped, .id = std::uniform_int_distribution<Hash>{}(random)};
  OutboxRow row{first.id, OutboxKind::dropped_notice, first.queued_at, first.repo, first.source};
  if (const auto earlier = unsent_notice(db, row.kind, row.repo, row.source)) {
    std::string_view parcel = earlier->parcel;
    notice = unpack<Notice>(take_frame(parcel));
    row.id = std::min(row.id, earlier->id);
    row.queued_at = std::min(row.queued_at, earlier->queued_at);
    remove_row(db, earlier->id);
  }
  notice.facts += count;
  row.parcel = wrap_parcel(pack(notice));
  add_to_outbox(db, row);
}

}  // namespace

Hash OutboxRow::checksum() const {
  return hash_of(parcel, hash_of(run, hash_of(repo, content)));
}

void add_to_outbox(Database& db, const OutboxRow& row) {
  db.run(
      "INSERT INTO outbox (id, channel, kind, queued_at, repo, source, run, content, parcel)"
      " VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)",
      row.id, Channel::facts, row.kind, row.queued_at, row.repo, row.source, row.run, row.content, Blob{row.parcel});
}

void visit_outbox(Database& db, Channel channel, std::int64_t after, const std::function<bool(OutboxRow&)>& visit) {
  auto rows = db.query(REDCAUSE_OUTBOX_ROWS " WHERE channel = ? AND id > ? ORDER BY id", channel, after);
  while (auto row = next_row(rows)) {
    if (!visit(*row)) return;
  }
}

void mark_sent(Database& db, std::int64_t id, Hash checksum) {
  const auto row = [&] {
    auto rows = db.query(REDCAUSE_OUTBOX_ROWS " WHERE id = ?", id);
    return next_row(rows);
  }();
  if (!row || row->checksum() != checksum) return;
  db.run(
      "INSERT INTO outbox (channel, queued_at, repo, source, run, content, parcel)"
      " SELECT ?, queued_at, repo, source, run, content, x'' FROM outbox WHERE id = ? AND channel = ? AND run != ''",
      Channel::logs, id, Channel::facts);
  remove_row(db, id);
}

void copy_outbox(Database& from, Database& to) {
  visit_outbox(from, Channel::facts, 0, [&](OutboxRow& row) {
    row.id = 0;
    add_to_outbox(to, row);
    return true;
  });
}

void queue_heartbeat(Database& db, const std::string& repo, Trust source, std::vector<std::string> running) {
  if (unsent_notice(db, OutboxKind::heartbeat, repo, source)) return;
  const Notice notice{.notice = Notice::Kind::heartbeat, .running = std::move(running)};
  add_to_outbox(db, {.kind = OutboxKind::heartbeat,
                     .queued_at = now(),
                     .repo = repo,
                     .source = source,
                     .parcel = wrap_parcel(pack(notice))});
}

Unsent unsent_in_outbox(Database& db, Channel channel) {
  Unsent unsent;
  db.query(
        "SELECT (SELECT count(*) FROM outbox WHERE channel = ?1)"
        " - (SELECT count(*) FROM outbox INDEXED BY outbox_notices WHERE kind > 1 AND kind = ?2 AND channel = ?1),"
        " (SELECT queued_at FROM outbox WHERE channel = ?1 AND kind != ?2 ORDER BY id LIMIT 1)",
        channel, OutboxKind::heartbeat)
      .next(unsent.count, unsent.since);
  return unsent;
}

std::int64_t outbox_bytes(Database& db) {
  return db.value<std::int64_t>("SELECT total(length(parcel)) FROM outbox").value_or(0);
}

DroppedFacts drop_from_outbox(Database& db, std::int64_t bytes) {
  struct Loss {
    OutboxRow first;
    std::int64_t count = 0;
  };
  std::map<std::pair<std::string, Trust>, Loss> losses;
  std::vector<std::int64_t> ids;
  DroppedFacts dropped;
  for (const auto kind : {OutboxKind::passed_run, OutboxKind::fact}) {
    auto rows = db.query(REDCAUSE_OUTBOX_ROWS " WHERE kind = ? AND channel = ? ORDER BY id LIMIT ?", kind,
                         Channel::facts, dropped_per_step);
    for (auto row = next_row(rows); row && dropped.bytes < bytes; row = next_row(rows)) {
      ids.push_back(row->id);
      dropped.bytes += std::ssize(row->parcel);
      ++losses.try_emplace({row->repo, row->source}, Loss{*row}).first->second.count;
    }
    if (!ids.empty()) break;
  }
  for (const auto id : ids) remove_row(db, id);
  for (const auto& [sender, loss] : losses) queue_dropped_notice(db, loss.first, loss.count);
  dropped.count = std::ssize(ids);
  return dropped;
}

}  // namespace redcause
