#include "store/logs.hpp"

#include "base/codec.hpp"
#include "base/counters.hpp"
#include "base/time.hpp"
#include "scan/extract/identity.hpp"
#include "store/dry_run_copy.hpp"
#include "store/timings.hpp"

namespace redcause {
namespace {

Hash save_list(Database& db, const std::vector<Hash>& hashes) {
  if (hashes.empty()) return 0;
  const auto blob = Blob::of(hashes);
  const auto key = hash_of(blob.bytes);
  db.run("INSERT OR IGNORE INTO hash_lists VALUES (?, ?)", key, blob);
  return key;
}

Hash united(Database& db, Hash a, Hash b) {
  if (a == 0 || b == 0) return a != 0 ? a : b;
  std::vector<Hash> both;
  std::ranges::set_union(load_list(db, a), load_list(db, b), std::back_inserter(both));
  return save_list(db, both);
}

}  // namespace

ScannedLog::ScannedLog(Scan result, FrameWriter& text, Hash scanned_by)
    : content{text.content()},
      bytes{text.bytes()},
      lines{result.lines},
      scanner{scanned_by},
      recovered{!result.recovered.empty()},
      scan{pack(result)},
      digest{std::move(result.digest)},
      frames{text.take()} {}

std::optional<LogRow> load_log_row(Database& db, LogId log) {
  LogRow row;
  auto rows = db.query("SELECT stored_at, bytes, patterns FROM logs WHERE id = ?", log);
  return rows.next(row.stored_at, row.bytes, row.scanner) ? std::optional{row} : std::nullopt;
}

std::int64_t stored_bytes(Database& db, LogId log) {
  return db.value<std::int64_t>("SELECT sum(bytes) FROM frames WHERE log = ?", log).value_or(0);
}

void set_scanner(Database& db, LogId log, Hash scanner) {
  db.run("UPDATE logs SET patterns = ? WHERE id = ?", scanner, log);
}

LogId create_log(Database& db) {
  db.run("INSERT INTO logs (stored_at) VALUES (?)", now());
  return db.last_key();
}

void add_frames(Database& db, LogId log, const std::vector<Frame>& frames) {
  for (const auto& frame : frames) {
    db.run("INSERT INTO frames VALUES (?, ?, ?, ?, ?)", log, frame.first_line, frame.bytes, Blob{frame.grams},
           Blob{frame.data});
    counters.log_bytes += frame.bytes;
  }
}

LogId save_log(Database& db, const ScannedLog& scanned, LogId log) {
  const auto& digest = scanned.digest;
  const auto stored_at = log != 0 ? db.value<Time>("SELECT stored_at FROM logs WHERE id = ?", log) : std::nullopt;
  db.run(
      "REPLACE INTO logs (id, stored_at, bytes, lines, patterns, printed, passed, skipped, listing, recovered, scan)"
      " VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      log, stored_at.value_or(now()), scanned.bytes, scanned.lines, scanned.scanner, save_list(db, digest.printed),
      save_list(db, digest.passed), save_list(db, digest.skipped), save_list(db, digest.listing), scanned.recovered,
      scanned.scan);
  log = db.last_key();
  add_frames(db, log, scanned.frames);
  save_timing(db, log, scanned.timing);
  return log;
}

void delete_frames(Database& db, LogId log) {
  db.run("DELETE FROM frames WHERE log = ?", log);
}

void delete_log(Database& db, LogId log) {
  delete_frames(db, log);
  delete_timing(db, log);
  db.run("DELETE FROM rescans WHERE log = ?", log);
  db.run("DELETE FROM logs WHERE id = ?", log);
}

Scan load_scan(Database& db, LogId log) {
  constexpr std::string_view sql = "SELECT scan FROM logs WHERE id = ?";
  auto text = db.value<std::string>(sql, log);
  if (text && text->empty()) text = read_original(db, sql, log);
  auto scan = text ? unpack<Scan>(*text) : Scan{};
  // Recovered tests skip selection, which is what identifies other failures, but history needs their identities too.
  for (auto& failure : scan.recovered) identify(failure, failure.excerpt.text);
  return scan;
}

Scan load_whole_scan(Database& db, LogId log) {
  auto scan = load_scan(db, log);
  const auto keys = load_digest_keys(db, {&log, 1});
  scan.digest = {load_list(db, keys.printed), load_list(db, keys.passed), load_list(db, keys.skipped),
                 load_list(db, keys.listing)};
  return scan;
}

DigestKeys load_digest_keys(Database& db, std::span<const LogId> logs) {
  DigestKeys all;
  for (const auto log : logs) {
    DigestKeys one;
    db.query("SELECT printed, passed, skipped, listing, recovered FROM logs WHERE id = ?", log)
        .next(one.printed, one.passed, one.skipped, one.listing, one.recovered);
    all = {united(db, all.printed, one.printed), united(db, all.passed, one.passed),
           united(db, all.skipped, one.skipped), united(db, all.listing, one.listing), all.recovered || one.recovered};
  }
  return all;
}

std::vector<Hash> load_list(Database& db, Hash key) {
  std::vector<Hash> hashes;
  db.query("SELECT hashes FROM hash_lists WHERE hash = ?", key).next(hashes);
  return hashes;
}

void read_log(Database& db, LogId log, const std::function<bool(LineNumber, std::string_view)>& visit,
              LineNumber from) {
  auto rows = db.query(
      "SELECT first_line, data FROM frames WHERE log = ?1 AND first_line >="
      " coalesce((SELECT max(first_line) FROM frames WHERE log = ?1 AND first_line <= ?2), 1) ORDER BY first_line",
      log, from);
  std::string text;
  LineNumber first = 0;
  for (std::string_view frame; rows.next(first, frame);) {
    decompress(frame, text);
    if (!visit(first, text)) return;
  }
}

LineNumber line_count(Database& db, LogId log) {
  return db.value<LineNumber>("SELECT lines FROM logs WHERE id = ?", log).value_or(0);
}

std::size_t compressed_bytes(Database& db, LogId log) {
  return db.value<std::size_t>("SELECT sum(length(data)) FROM frames WHERE log = ?", log).value_or(0);
}

void for_each_frame(Database& db, LogId log, const std::function<bool(std::string_view grams)>& is_wanted,
                    const std::function<bool(LineNumber, std::string_view frame)>& visit) {
  auto rows = db.query("SELECT first_line, grams FROM frames WHERE log = ? ORDER BY first_line", log);
  LineNumber first = 0;
  for (std::string_view grams; rows.next(first, grams);) {
    if (!is_wanted(grams)) continue;
    // SQLite reads every column that a query names, so the data has a query of its own.
    auto data = db.query("SELECT data FROM frames WHERE log = ? AND first_line = ?", log, first);
    std::string_view frame;
    data.next(frame);
    if (!visit(first, frame)) return;
  }
}

}  // namespace redcause
