#include "store/redaction.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "store/open.hpp"
#include "store/parcels.hpp"
#include "store/runs.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

/// In `meta`. The step counts from 1, and is 0 when all are done.
constexpr auto step_name = "redaction_step";
constexpr auto row_name = "redaction_row";
constexpr auto scrub_name = "scrub";
constexpr std::int64_t rows_per_commit = 200;

using RowId = std::int64_t;

struct Step {
  std::string_view table;
  std::function<void(RowId)> redact;
};

Step column_step(Database& db, std::string_view table, std::string_view column, const Redactions::Rewrite& rewrite) {
  return {table, [&db, &rewrite, select = fmt::format("SELECT {} FROM {} WHERE rowid = ?", column, table),
                  update = fmt::format("UPDATE {} SET {} = ? WHERE rowid = ?", table, column)](RowId row) {
            const auto before = db.value<std::string>(select, row).value_or("");
            if (before.empty()) return;
            if (const auto after = rewrite(before); after != before) db.run(update, after, row);
          }};
}

void replace_frames(Database& db, LogId log, const std::vector<Frame>& frames) {
  if (frames.empty()) return;
  const auto bytes_before = stored_bytes(db, log);
  delete_frames(db, log);
  add_frames(db, log, frames);
  // Text that cannot be read gives way to a note of another length.
  db.run("UPDATE logs SET bytes = bytes + ? WHERE id = ? AND bytes > 0", stored_bytes(db, log) - bytes_before, log);
}

/// A hub takes a log's text only if it has the hash that the run's event stated. Returns that hash.
Hash rehash_text(Database& db, const std::string& repo, const std::string& run, Hash content) {
  const auto key = find_run(db, repo, run);
  auto stored = key ? load_run(db, *key) : std::nullopt;
  if (!stored) return content;
  auto rehashed = content;
  for (auto& report : stored->reports) {
    if (!report.log || report.log->content != content || stored_bytes(db, report.log->id) != report.log->bytes)
      continue;
    Hasher text;
    read_log(db, report.log->id, [&](LineNumber, std::string_view lines) {
      text.add(lines);
      return true;
    });
    report.log->content = rehashed = text.result();
  }
  if (rehashed != content) db.run("UPDATE runs SET reports = ? WHERE key = ?", pack(stored->reports), *key);
  return rehashed;
}

void redact_queued(Database& db, RowId row, const Redactions& redactions) {
  std::string repo, run, parcel;
  Hash content = 0;
  db.query("SELECT repo, run, content, parcel FROM outbox WHERE id = ?", row).next(repo, run, content, parcel);
  if (parcel.empty()) return;
  if (!run.empty()) content = rehash_text(db, repo, run, content);
  std::string_view frames = parcel;
  const auto redacted = wrap_parcel(redactions.event(take_frame(frames), content));
  db.run("UPDATE outbox SET content = ?, parcel = ? WHERE id = ?", content, Blob{redacted}, row);
}

void take_step(Database& db, const Step& step, std::int64_t number) {
  const auto select = fmt::format("SELECT rowid FROM {} WHERE rowid > ? ORDER BY rowid LIMIT ?", step.table);
  for (bool more = true; more;) {
    Transaction transaction{db};
    const auto rows = db.column<RowId>(select, read_meta(db, row_name), rows_per_commit);
    for (const auto row : rows) step.redact(row);
    more = std::ssize(rows) == rows_per_commit;
    write_meta(db, step_name, more ? number : number + 1);
    write_meta(db, row_name, more ? rows.back() : 0);
    transaction.commit();
  }
}

}  // namespace

bool awaits_redaction(Database& db) {
  return read_meta(db, step_name) != 0;
}

void redact_store(Database& db, const Redactions& redactions) {
  const std::vector<Step> steps{
      {"logs", [&](LogId log) { replace_frames(db, log, redactions.frames(log)); }},
      column_step(db, "logs", "scan", redactions.quotations),
      column_step(db, "timings", "timing", redactions.quotations),
      column_step(db, "runs", "reports", redactions.facts),
      column_step(db, "changes", "reports", redactions.facts),
      column_step(db, "rulings", "reports", redactions.facts),
      column_step(db, "live_logs", "checkpoint", redactions.facts),
      column_step(db, "set_aside", "message", redactions.message),
      {"outbox", [&](RowId row) { redact_queued(db, row, redactions); }},
  };
  for (auto number = read_meta(db, step_name); number <= std::ssize(steps); ++number) {
    take_step(db, steps.at(static_cast<std::size_t>(number - 1)), number);
  }
  redactions.judge_again();
  Transaction transaction{db};
  db.run("DELETE FROM rescans");
  erase_stream(db);
  write_meta(db, step_name, 0);
  write_meta(db, scrub_name, 1);
  transaction.commit();
}

bool awaits_scrubbing(Database& db) {
  return read_meta(db, scrub_name) != 0;
}

void scrub_store(Database& db) {
  // The copy that VACUUM makes would not fit in memory.
  db.script("PRAGMA temp_store = FILE");
  try {
    db.script("VACUUM; PRAGMA temp_store = MEMORY");
  } catch (const StoreError&) {
    db.script("PRAGMA temp_store = MEMORY");
    throw;
  }
  const bool is_in_use = db.value<bool>("PRAGMA wal_checkpoint(TRUNCATE)").value_or(true);
  if (is_in_use) throw StoreError{"another program is reading the store"};
  write_meta(db, scrub_name, 0);
}

}  // namespace redcause
