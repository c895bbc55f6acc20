#include "store/dry_run_copy.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace redcause {
namespace {

void copy_without_text(const std::filesystem::path& store, Database& to) {
  to.run("ATTACH ? AS store", absolute(store).native());
  to.script("PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; BEGIN");
  for (const auto& sql : to.column<std::string>("SELECT sql FROM store.sqlite_schema WHERE name NOT LIKE 'sqlite%'")) {
    to.script(sql);
  }
  for (const auto& table : to.column<std::string>("SELECT name FROM main.sqlite_schema WHERE type = 'table'"
                                                  " AND name NOT IN ('frames', 'stream', 'outbox', 'inbox_parts')")) {
    to.script(fmt::format("INSERT INTO main.{0} SELECT * FROM store.{0}", table));
  }
  to.script("COMMIT; DETACH store; PRAGMA journal_mode = WAL");
}

}  // namespace

DryRunCopy::DryRunCopy(const std::filesystem::path& store) : m_path{store.native() + "-dry-run"} {
  remove();
  try {
    m_db = std::make_unique<Database>(m_path, Database::Mode::write);
    copy_without_text(store, *m_db);
  } catch (const std::exception&) {
    remove();
    throw;
  }
}

DryRunCopy::~DryRunCopy() {
  remove();
}

void DryRunCopy::remove() noexcept {
  // Once its file is gone, SQLite does not move the write-ahead log into it on closing.
  for (const auto* suffix : {"", "-wal", "-shm"}) ::unlink((m_path + suffix).c_str());
  m_db.reset();
}

}  // namespace redcause
