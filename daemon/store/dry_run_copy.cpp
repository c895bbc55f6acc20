#include "store/dry_run_copy.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/text.hpp"
#include "store/open.hpp"

namespace redcause {
namespace {

std::string copied_columns(Database& db, const std::string& table) {
  if (table != "logs" && table != "judgements") return "*";
  auto columns = db.column<std::string>("SELECT name FROM pragma_table_info(?) ORDER BY cid", table);
  for (auto& column : columns) {
    if (column == "scan" || column == "verdict") column = "''";
  }
  return join(columns, ", ");
}

void answer_from_original(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) try {
  auto& original = *static_cast<Database*>(sqlite3_user_data(context));
  const auto text = original.value<std::string>(reinterpret_cast<const char*>(sqlite3_value_text(arguments[0])),
                                                sqlite3_value_int64(arguments[1]));
  if (text && !text->empty()) sqlite3_result_text64(context, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
} catch (const std::exception& error) {
  sqlite3_result_error(context, error.what(), -1);
}

/// Gives a connection to the copy the SQL function `original`, with a connection of its own to the store.
void link_to_original(Database& copy, const std::filesystem::path& store) {
  sqlite3_create_function_v2(copy.handle(), "original", 2, SQLITE_UTF8, open_for_reading(store).release(),
                             answer_from_original, nullptr, nullptr,
                             [](void* original) { delete static_cast<Database*>(original); });
}

void copy_without_text(const std::filesystem::path& store, Database& to) {
  to.run("ATTACH ? AS store", absolute(store).native());
  to.script("PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; BEGIN");
  for (const auto& sql : to.column<std::string>("SELECT sql FROM store.sqlite_schema WHERE name NOT LIKE 'sqlite%'")) {
    to.script(sql);
  }
  for (const auto& table : to.column<std::string>("SELECT name FROM main.sqlite_schema WHERE type = 'table'"
                                                  " AND name NOT IN ('frames', 'stream', 'outbox', 'inbox_parts')")) {
    to.script(fmt::format("INSERT INTO main.{0} SELECT {1} FROM store.{0}", table, copied_columns(to, table)));
  }
  to.script("COMMIT; DETACH store; PRAGMA journal_mode = WAL");
}

}  // namespace

DryRunCopy::DryRunCopy(const std::filesystem::path& store) : m_store{store}, m_path{store.native() + "-dry-run"} {
  remove();
  try {
    m_db = std::make_unique<Database>(m_path, Database::Mode::write);
    copy_without_text(store, *m_db);
    link_to_original(*m_db, store);
  } catch (const std::exception&) {
    remove();
    throw;
  }
}

DryRunCopy::~DryRunCopy() {
  remove();
}

std::unique_ptr<Database> DryRunCopy::open_reader() const {
  auto reader = std::make_unique<Database>(m_path, Database::Mode::read);
  link_to_original(*reader, m_store);
  return reader;
}

void DryRunCopy::remove() noexcept {
  // Once its file is gone, SQLite does not move the write-ahead log into it on closing.
  for (const auto* suffix : {"", "-wal", "-shm"}) ::unlink((m_path + suffix).c_str());
  m_db.reset();
}

std::optional<std::string> read_original(Database& copy, std::string_view sql, std::int64_t key) {
  return copy.value<std::string>("SELECT original(?, ?)", sql, key);
}

}  // namespace redcause
