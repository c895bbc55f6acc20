#include "store/open.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.hpp"
#include "embedded_migrations.hpp"
#include "store/disk.hpp"
#include "store/redaction.hpp"
#include "store/unwritable.hpp"

namespace redcause {
namespace {

constexpr std::int64_t application_id = 0x52454443;  // "REDC"

std::filesystem::path lock_path(const std::filesystem::path& store) {
  std::error_code error;
  const auto real = weakly_canonical(store, error);
  return (error ? store : real).native() + "-lock";
}

[[noreturn]] void fail_to_lock(const std::filesystem::path& store) {
  const bool may_pass = errno == EROFS || errno == EACCES || errno == EPERM || errno == ENOSPC || errno == EDQUOT;
  if (may_pass) throw Unwritable{with_errno("cannot write " + store.native())};
  throw InputError{with_errno(store.native())};
}

}  // namespace

std::int64_t format_of(Database& db) {
  const auto version = db.value<std::int64_t>("PRAGMA user_version").value_or(0);
  const bool blank = version == 0 && !db.value<std::int64_t>("SELECT 1 FROM sqlite_schema");
  if (!blank && db.value<std::int64_t>("PRAGMA application_id") != application_id) {
    throw InputError{fmt::format("{}: not a redcause store", db.path().native())};
  }
  if (version > std::ssize(embedded_migrations())) {
    throw InputError{fmt::format("{}: written by a newer redcause (format {}; this one reads up to {})",
                                 db.path().native(), version, embedded_migrations().size())};
  }
  return version;
}

std::optional<WriteLock> WriteLock::try_take(const std::filesystem::path& store, const std::string& socket) {
  if (store.empty() || is_directory(store))
    throw InputError{fmt::format("\"{}\": the store must be a file", store.native())};
  Descriptor file{::open(lock_path(store).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)};
  if (!file) fail_to_lock(store);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return std::nullopt;
    throw StoreError{with_errno(store.native())};
  }
  if (::ftruncate(file.get(), 0) != 0 || ::write(file.get(), socket.data(), socket.size()) < 0) fail_to_lock(store);
  return WriteLock{std::move(file)};
}

std::string WriteLock::socket_of_holder(const std::filesystem::path& store) {
  return read_file(lock_path(store));
}

std::unique_ptr<Database> open_for_writing(const std::filesystem::path& path, const WriteLock& /*lock*/) {
  auto db = std::make_unique<Database>(path, Database::Mode::write);
  // The file may not be ours. Until that is checked, closing must not checkpoint an existing write-ahead log into it.
  const bool has_log = size_on_disk(path.native() + "-wal") > 0;
  sqlite3_db_config(db->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log ? 1 : 0, nullptr);
  auto version = format_of(*db);
  sqlite3_db_config(db->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  if (sqlite3_db_readonly(db->handle(), "main") != 0)
    throw Unwritable{"cannot write " + path.native() + ": it is read-only"};
  if (version == 0) db->script("PRAGMA auto_vacuum = INCREMENTAL");
  db->script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864;"
      "PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 8000; PRAGMA temp_store = MEMORY");
  for (const auto& migration : embedded_migrations().subspan(static_cast<std::size_t>(version))) {
    Transaction transaction{*db};
    db->script(fmt::format("{}\nPRAGMA user_version = {}; PRAGMA application_id = {}", migration.bytes, ++version,
                           application_id));
    transaction.commit();
  }
  // Try a write transaction, since the -wal and -shm files may be read-only even if the store is not.
  const Transaction trial{*db};
  return db;
}

std::unique_ptr<Database> open_for_reading(const std::filesystem::path& path) {
  std::error_code error;
  if (!exists(path, error) && !error) {
    throw InputError{
        fmt::format("{}: there is no store here; `redcause import` or `redcause serve` makes one", path.native())};
  }
  auto db = std::make_unique<Database>(path, Database::Mode::read);
  if (format_of(*db) < std::ssize(embedded_migrations())) {
    const auto lock = WriteLock::try_take(path);
    if (!lock)
      throw StoreError{fmt::format("{}: has an older format, and is in use; restart its daemon", path.native())};
    open_for_writing(path, *lock);
  }
  if (awaits_redaction(*db)) {
    throw AwaitsRedaction{fmt::format("{}: is being redacted again after an upgrade; try later", path.native())};
  }
  return db;
}

void keep_readable(Database& db) {
  int keep = 1;
  sqlite3_file_control(db.handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

void empty_write_ahead_log(Database& db) {
  sqlite3_busy_timeout(db.handle(), 100);
  sqlite3_wal_checkpoint_v2(db.handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(db.handle(), lock_patience_ms);
}

std::int64_t read_meta(Database& db, std::string_view name) {
  return db.value<std::int64_t>("SELECT value FROM meta WHERE name = ?", name).value_or(0);
}

void write_meta(Database& db, std::string_view name, std::int64_t value) {
  db.run("REPLACE INTO meta VALUES (?, ?)", name, value);
}

void tune_for_live_writes(Database& db) {
  db.script("PRAGMA wal_autocheckpoint = 1000; PRAGMA cache_size = -4000");
}

void begin_bulk_writes(Database& db) {
  // A batch should not spill from the cache.
  db.script("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -160000");
}

void end_bulk_writes(Database& db) {
  db.script("PRAGMA synchronous = FULL");
}

void write_probe(Database& db, std::int64_t bytes) {
  db.run("DELETE FROM probe");
  if (bytes > 0) db.run("INSERT INTO probe VALUES (0, zeroblob(?))", bytes);
}

}  // namespace redcause
