#include "store/database.hpp"

#include <utility>

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/error.hpp"
#include "store/damage.hpp"
#include "store/unwritable.hpp"

namespace redcause {

void Database::Close::operator()(sqlite3* connection) const {
  sqlite3_close_v2(connection);
}

Database::Database(const std::filesystem::path& path, Mode mode) : m_path{path} {
  // Keeping statistics takes a global lock for each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int access = mode == Mode::write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* connection = nullptr;
  // No path means a store in memory. Others are made absolute, since SQLite gives some names a meaning of their own.
  const std::filesystem::path name = path.empty() ? ":memory:" : absolute(path);
  const int status = sqlite3_open_v2(name.c_str(), &connection, access | SQLITE_OPEN_NOMUTEX, nullptr);
  m_connection.reset(connection);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(connection, lock_patience_ms);
}

Database::~Database() {
  for (const auto& [sql, statements] : m_idle) {
    for (auto* statement : statements) sqlite3_finalize(statement);
  }
}

void Database::script(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

std::int64_t Database::last_key() const {
  return sqlite3_last_insert_rowid(handle());
}

std::int64_t Database::changes() const {
  return sqlite3_changes64(handle());
}

void Database::fail() const {
  const int cause = errno;
  auto message = fmt::format("{}: {}", m_path.native(), sqlite3_errmsg(handle()));
  const int code = sqlite3_errcode(handle());
  // SQLite's "disk I/O error" hides a full disk, and its own record of errno misses a failed commit. So add the cause.
  const bool no_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  if (code == SQLITE_IOERR && no_room) message += fmt::format(" ({})", std::generic_category().message(cause));
  const bool reads = sqlite3_db_readonly(handle(), "main") == 1;
  if (!reads && (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_READONLY || code == SQLITE_BUSY)) {
    throw Unwritable{"cannot write " + message};
  }
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) note_damage(m_path);
  if (code == SQLITE_NOTADB || code == SQLITE_CANTOPEN) throw InputError{message};
  throw StoreError{message};
}

Rows::Rows(Database& database, std::string_view sql) : m_database{database} {
  auto found = database.m_idle.find(sql);
  if (found == database.m_idle.end()) found = database.m_idle.try_emplace(std::string{sql}).first;
  m_idle = &found->second;
  if (!m_idle->empty()) {
    m_statement = m_idle->back();
    m_idle->pop_back();
  } else if (sqlite3_prepare_v3(database.handle(), sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT,
                                &m_statement, nullptr) != SQLITE_OK) {
    database.fail();
  }
}

Rows::Rows(Rows&& other) noexcept
    : m_database{other.m_database}, m_idle{other.m_idle}, m_statement{std::exchange(other.m_statement, nullptr)} {}

Rows::~Rows() {
  if (m_statement == nullptr) return;
  sqlite3_reset(m_statement);
  m_idle->push_back(m_statement);
}

bool Rows::next() {
  m_column = 0;
  const int status = sqlite3_step(m_statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE) m_database.fail();
  return status == SQLITE_ROW;
}

void Rows::bind(std::int64_t value) {
  sqlite3_bind_int64(m_statement, ++m_parameter, value);
}

// SQLite takes a null pointer for NULL, even with a length of 0.
void Rows::bind(std::string_view text) {
  if (sqlite3_bind_text64(m_statement, ++m_parameter, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                          SQLITE_UTF8) != SQLITE_OK) {
    m_database.fail();
  }
}

void Rows::bind(Blob blob) {
  if (sqlite3_bind_blob64(m_statement, ++m_parameter, blob.bytes.empty() ? "" : blob.bytes.data(), blob.bytes.size(),
                          SQLITE_STATIC) != SQLITE_OK) {
    m_database.fail();
  }
}

void Rows::bind(std::nullopt_t /*null*/) {
  sqlite3_bind_null(m_statement, ++m_parameter);
}

void Rows::take(std::int64_t& to) {
  to = sqlite3_column_int64(m_statement, m_column++);
}

void Rows::take(std::string_view& to) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(m_statement, m_column));
  to = {bytes, static_cast<std::size_t>(sqlite3_column_bytes(m_statement, m_column++))};
}

bool Rows::skip_null() {
  if (sqlite3_column_type(m_statement, m_column) != SQLITE_NULL) return false;
  ++m_column;
  return true;
}

Transaction::Transaction(Database& database) : m_database{database} {
  database.run(sqlite3_db_readonly(database.handle(), "main") != 0 ? "BEGIN" : "BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(m_database.handle()) == 0) {
    sqlite3_exec(m_database.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Transaction::commit() {
  m_database.run("COMMIT");
}

}  // namespace redcause
