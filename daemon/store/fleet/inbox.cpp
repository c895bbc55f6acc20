#include "store/fleet/inbox.hpp"

#include "base/codec.hpp"

namespace redcause {

StreamProgress load_progress(Database& db, Channel channel) {
  return unpack<StreamProgress>(
      db.value<std::string>("SELECT progress FROM inbox WHERE channel = ?", channel).value_or("{}"));
}

void save_progress(Database& db, Channel channel, const StreamProgress& progress) {
  db.run("REPLACE INTO inbox VALUES (?, ?)", channel, pack(progress));
}

std::vector<std::int64_t> stored_part_numbers(Database& db, Hash parcel) {
  return db.column<std::int64_t>("SELECT number FROM inbox_parts WHERE parcel = ?", parcel);
}

std::string load_part(Database& db, Hash parcel, std::int64_t number) {
  return db.value<std::string>("SELECT data FROM inbox_parts WHERE parcel = ? AND number = ?", parcel, number)
      .value_or("");
}

void save_part(Database& db, Hash parcel, std::int64_t number, Channel channel, Time sent_at, std::string_view data) {
  db.run("REPLACE INTO inbox_parts VALUES (?, ?, ?, ?, ?)", parcel, number, channel, sent_at, Blob{data});
}

void delete_parts(Database& db, Hash parcel) {
  db.run("DELETE FROM inbox_parts WHERE parcel = ?", parcel);
}

void delete_parts_before(Database& db, Channel channel, Time time) {
  db.run("DELETE FROM inbox_parts WHERE channel = ? AND sent_at < ?", channel, time);
}

std::int64_t stored_part_bytes(Database& db) {
  return db.value<std::int64_t>("SELECT total(length(data)) FROM inbox_parts").value_or(0);
}

void save_set_aside(Database& db, std::string_view record) {
  constexpr std::int64_t kept = 100;
  db.run("INSERT INTO set_aside VALUES (NULL, ?)", record);
  db.run("DELETE FROM set_aside WHERE id <= ?", db.last_key() - kept);
}

std::vector<std::string> load_set_aside(Database& db) {
  return db.column<std::string>("SELECT message FROM set_aside ORDER BY id DESC");
}

void save_host_scan(Database& db, const HostScan& scan) {
  db.run("REPLACE INTO fleet_hosts VALUES (?, ?, ?, ?)", scan.host, scan.repo, scan.scanner, scan.sent_at);
}

void delete_host_scans_before(Database& db, Time time) {
  db.run("DELETE FROM fleet_hosts WHERE sent_at < ?", time);
}

std::vector<HostScan> host_scans_since(Database& db, Time time) {
  std::vector<HostScan> scans;
  auto rows =
      db.query("SELECT host, repo, label, sent_at FROM fleet_hosts WHERE sent_at > ? ORDER BY sent_at DESC", time);
  for (HostScan scan; rows.next(scan.host, scan.repo, scan.scanner, scan.sent_at);) scans.push_back(scan);
  return scans;
}

}  // namespace redcause
