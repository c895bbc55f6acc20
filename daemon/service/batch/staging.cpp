#include "service/batch/staging.hpp"

#include <random>

#include "base/codec.hpp"
#include "base/error.hpp"

namespace redcause {

Database& Staging::prepared(Database& db) {
  db.script(
      "CREATE TABLE IF NOT EXISTS scans (log INTEGER PRIMARY KEY, pass, stamp, run, failed, label, hides_secrets,"
      " scan, digest);"
      "CREATE INDEX IF NOT EXISTS scans_by_pass ON scans (pass, run, stamp, label);"
      "CREATE TABLE IF NOT EXISTS report (id INTEGER PRIMARY KEY, json);");
  return db;
}

Staging::Staging(const std::filesystem::path& path, std::int64_t pass)
    : m_db{path, Database::Mode::write}, m_pass{pass} {
  if (pass == 0) {
    m_pass = std::random_device{}() / 4 + 1;
    m_db.script("DELETE FROM report; UPDATE scans SET pass = 0; PRAGMA user_version = " + std::to_string(m_pass));
  } else if (m_db.value<std::int64_t>("PRAGMA user_version") != pass) {
    if (m_db.value<std::int64_t>("PRAGMA user_version") == 0) remove();
    throw InputError{"another reclassify has started since this one; run it again when that has ended"};
  }
}

Staging::Earlier Staging::earlier(RunKey after) {
  Earlier keys;
  auto rows = m_db.query("SELECT stamp, label FROM scans WHERE pass = 0 AND run > ?", after);
  for (Hash stamp = 0, scanner = 0; rows.next(stamp, scanner);) keys.insert(key_of({.stamp = stamp}, scanner));
  return keys;
}

void Staging::add(const StagedScan& staged) {
  m_db.run("REPLACE INTO scans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", staged.log.id, m_pass, staged.log.stamp, staged.run,
           staged.failed, staged.scanner, staged.hides_secrets, staged.scan ? pack(*staged.scan) : "",
           staged.scan ? pack(staged.scan->digest) : "");
}

void Staging::resume(LogId log) {
  m_db.run("UPDATE scans SET pass = ? WHERE log = ?", m_pass, log);
}

void Staging::for_each(const std::function<bool(StagedScan)>& visit) {
  auto rows = m_db.query(
      "SELECT log, stamp, run, failed, label, hides_secrets, scan, digest FROM scans WHERE pass = ? ORDER BY run",
      m_pass);
  while (rows.next()) {
    StagedScan staged;
    std::string_view scan, digest;
    rows.read(staged.log.id, staged.log.stamp, staged.run, staged.failed, staged.scanner, staged.hides_secrets, scan,
              digest);
    if (!scan.empty()) staged.scan.emplace(unpack<Scan>(scan)).digest = unpack<Digest>(digest);
    if (!visit(std::move(staged))) return;
  }
}

void Staging::add_to_report(std::string_view json) {
  m_db.run("INSERT INTO report (json) VALUES (?)", json);
}

std::vector<std::string> Staging::report(std::int64_t skipped, std::int64_t limit) {
  return m_db.column<std::string>("SELECT json FROM report WHERE id > ? ORDER BY id LIMIT ?", skipped, limit);
}

void Staging::remove() {
  m_db.run("ROLLBACK");
  std::filesystem::remove(m_db.path());
}

}  // namespace redcause
