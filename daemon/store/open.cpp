#include "store/open.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "embedded_migrations.hpp"
#include "model/error.hpp"

namespace redcause {
namespace {

constexpr std::int64_t application_id = 0x52454443;  // "REDC"

std::filesystem::path lock_path(const std::filesystem::path& store) {
  std::error_code error;
  const auto real = weakly_canonical(store, error);
  return (error ? store : real).native() + "-lock";
}

/// How many migrations the store has had.
std::int64_t version_of(Database& db) {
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

}  // namespace

std::optional<WriteLock> WriteLock::try_take(const std::filesystem::path& store, const std::string& socket) {
  if (store.empty() || is_directory(store))
    throw InputError{fmt::format("\"{}\": the store must be a file", store.native())};
  Descriptor file{::open(lock_path(store).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)};
  if (!file) throw InputError{with_errno(store.native())};
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return std::nullopt;
    throw StoreError{with_errno(store.native())};
  }
  if (::ftruncate(file.get(), 0) != 0 || ::write(file.get(), socket.data(), socket.size()) < 0) {
    throw StoreError{with_errno(lock_path(store).native())};
  }
  return WriteLock{std::move(file)};
}

std::string WriteLock::socket_of_holder(const std::filesystem::path& store) {
  return read_file(lock_path(store));
}

std::unique_ptr<Database> open_for_writing(const std::filesystem::path& path, const WriteLock& /*lock*/) {
  auto db = std::make_unique<Database>(path, Database::Mode::write);
  auto version = version_of(*db);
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
  return db;
}

std::unique_ptr<Database> open_for_reading(const std::filesystem::path& path) {
  std::error_code error;
  if (!exists(path, error) && !error) {
    throw InputError{
        fmt::format("{}: there is no store here; `redcause import` or `redcause serve` makes one", path.native())};
  }
  auto db = std::make_unique<Database>(path, Database::Mode::read);
  if (version_of(*db) < std::ssize(embedded_migrations())) {
    const auto lock = WriteLock::try_take(path);
    if (!lock)
      throw StoreError{fmt::format("{}: has an older format, and is in use; restart its daemon", path.native())};
    open_for_writing(path, *lock);
  }
  return db;
}

std::int64_t read_meta(Database& db, std::string_view name) {
  return db.value<std::int64_t>("SELECT value FROM meta WHERE name = ?", name).value_or(0);
}

void write_meta(Database& db, std::string_view name, std::int64_t value) {
  db.run("REPLACE INTO meta VALUES (?, ?)", name, value);
}

}  // namespace redcause
