#include "store/stream.hpp"

namespace redcause {

void publish(Database& db, std::string_view type, std::string_view repo, std::string_view data) {
  constexpr std::int64_t kept = 50'000;
  db.run("INSERT INTO stream (type, repo, data) VALUES (?, ?, ?)", type, repo, data);
  if (const auto id = db.last_key(); id % 256 == 0) db.run("DELETE FROM stream WHERE id <= ?", id - kept);
}

void erase_stream(Database& db) {
  publish(db, "reset", "", "{}");
  db.run("DELETE FROM stream WHERE id < ?", last_stream_id(db));
}

std::int64_t last_stream_id(Database& db) {
  return db.value<std::int64_t>("SELECT max(id) FROM stream").value_or(0);
}

std::vector<StreamEvent> stream_after(Database& db, std::int64_t id) {
  constexpr std::size_t enough_bytes = std::size_t{256} << 10U;
  std::vector<StreamEvent> events;
  auto rows = db.query("SELECT id, type, repo, data FROM stream WHERE id > ? ORDER BY id", id);
  std::size_t bytes = 0;
  for (StreamEvent event; bytes < enough_bytes && rows.next(event.id, event.type, event.repo, event.data);) {
    bytes += event.data.size();
    events.push_back(event);
  }
  const auto last = last_stream_id(db);
  if (events.empty() ? id > last : events.front().id != id + 1) return {{last, "reset", "", "{}"}};
  return events;
}

}  // namespace redcause
