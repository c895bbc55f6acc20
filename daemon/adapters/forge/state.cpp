#include "adapters/forge/state.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"

namespace redcause::bot {
namespace {

constexpr std::int64_t application_id = 0x72636274;
constexpr std::int64_t max_tries = 40;

WriteLock lock_of(const std::string& path) {
  auto lock = WriteLock::try_take(path);
  if (!lock) throw StoreError{path + ": another redcause-bot is using it"};
  return std::move(*lock);
}

}  // namespace

StateFile::StateFile(const std::string& path) : m_lock{lock_of(path)}, m_db{path, Database::Mode::write} {
  if (m_db.value<int>("SELECT 1 FROM sqlite_schema") &&
      m_db.value<std::int64_t>("PRAGMA application_id") != application_id) {
    throw InputError{path + ": not the state of a redcause-bot"};
  }
  m_db.script("PRAGMA application_id = " + std::to_string(application_id) + R"(;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS records (scope TEXT, key TEXT, saved INT, value TEXT, PRIMARY KEY (scope, key));
    CREATE TABLE IF NOT EXISTS tasks (scope TEXT, kind INT, key TEXT, rank INT, due INT, tries INT,
                                      PRIMARY KEY (scope, kind, key));
    CREATE INDEX IF NOT EXISTS tasks_in_order ON tasks (scope, rank, due);)");
}

void StateFile::transaction(const std::function<void()>& changes) {
  Transaction all{m_db};
  changes();
  all.commit();
}

void StateFile::forget_old_records() {
  m_db.run("DELETE FROM records WHERE saved < ?", now() - record_life);
}

std::optional<std::string> State::read(std::string_view key) {
  return m_db.value<std::string>("SELECT value FROM records WHERE scope = ? AND key = ?", m_scope, key);
}

void State::write(std::string_view key, const std::string& value) {
  m_db.run("REPLACE INTO records VALUES (?, ?, ?, ?)", m_scope, key, now(), value);
}

std::vector<std::string> State::names(const std::string& sort) {
  return m_db.column<std::string>(
      "SELECT substr(key, length(?2) + 2) FROM records WHERE scope = ?1 AND key > ?2 || '/' AND key < ?2 || '0'",
      m_scope, sort);
}

void State::forget(std::string_view key) {
  m_db.run("DELETE FROM records WHERE scope = ? AND key = ?", m_scope, key);
}

void State::forget_all_but(const std::string& sort) {
  m_db.run("DELETE FROM records WHERE scope = ? AND key NOT GLOB ? || '/*'", m_scope, sort);
}

void State::add(const Task& task) {
  m_db.run(
      "INSERT INTO tasks VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE"
      " SET rank = min(rank, excluded.rank), due = min(due, excluded.due + iif(tries > 0, 60, 0))",
      m_scope, task.kind, task.key, task.rank, std::max(task.due, now()));
}

void State::finish(const Task& task, Outcome outcome) {
  if (outcome) {
    m_db.run("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, 0)", m_scope, task.kind, task.key, outcome->rank, outcome->due);
  } else {
    m_db.run("DELETE FROM tasks WHERE scope = ? AND kind = ? AND key = ?", m_scope, task.kind, task.key);
  }
}

void State::retry_later(const Task& task) {
  const bool polls = task.kind == Task::Kind::poll;
  // Giving up on a status could leave it green.
  if (task.tries >= max_tries && !polls && task.kind != Task::Kind::publish) {
    finish(task, std::nullopt);
    return;
  }
  const auto wait = Time{1} << std::min<std::int64_t>(task.tries, polls ? 6 : 11);
  m_db.run("UPDATE tasks SET due = ?, tries = ? WHERE scope = ? AND kind = ? AND key = ?", now() + wait, task.tries + 1,
           m_scope, task.kind, task.key);
}

void State::drop(Rank rank) {
  m_db.run("DELETE FROM tasks WHERE scope = ? AND rank = ?", m_scope, rank);
}

void State::make_due(Task::Kind kind) {
  m_db.run("UPDATE tasks SET due = min(due, ?), tries = 0 WHERE scope = ? AND (kind = ? OR tries > 0)", now(), m_scope,
           kind);
}

#define REDCAUSE_CHOSEN " FROM tasks WHERE scope = ? AND rank BETWEEN ? AND ? AND (? OR rank != 2)"
static_assert(static_cast<int>(Rank::publish) == 2);

std::optional<Task> State::next(Choice choice) {
  Task task;
  auto rows =
      m_db.query("SELECT kind, key, rank, due, tries" REDCAUSE_CHOSEN " AND due <= ? ORDER BY rank, due, rowid LIMIT 1",
                 m_scope, choice.best, choice.worst, choice.publishing, now());
  return rows.next(task.kind, task.key, task.rank, task.due, task.tries) ? std::optional{task} : std::nullopt;
}

std::optional<Time> State::next_time(Choice choice) {
  return m_db.value<Time>("SELECT min(due)" REDCAUSE_CHOSEN, m_scope, choice.best, choice.worst, choice.publishing);
}

std::int64_t State::count(Choice choice) {
  return m_db
      .value<std::int64_t>("SELECT count(*)" REDCAUSE_CHOSEN, m_scope, choice.best, choice.worst, choice.publishing)
      .value_or(0);
}

bool State::has_failed(Choice choice, std::int64_t most) {
  return m_db
      .value<int>("SELECT 1" REDCAUSE_CHOSEN " AND tries BETWEEN 1 AND ?", m_scope, choice.best, choice.worst,
                  choice.publishing, most)
      .has_value();
}

std::vector<Trouble> recent_troubles(const std::string& path, const std::string& scope) {
  std::vector<Trouble> troubles;
  if (!std::filesystem::exists(path)) return troubles;
  Database db{path, Database::Mode::read};
  for (const auto& text : db.column<std::string>("SELECT value FROM records WHERE scope = ? AND key GLOB 'trouble/*'"
                                                 " AND saved > ? ORDER BY saved DESC LIMIT 20",
                                                 scope, now() - week)) {
    troubles.push_back(unpack<Trouble>(text));
  }
  return troubles;
}

}  // namespace redcause::bot
