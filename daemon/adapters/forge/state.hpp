// What the bot remembers: what it has read and written, and what it has yet to do. Losing it costs only requests.
#pragma once

#include <functional>

#include "base/codec.hpp"
#include "base/time.hpp"
#include "store/open.hpp"

namespace redcause::bot {

/// A record that has not been saved for this long is forgotten.
constexpr Time record_life = 30 * day;

/// Lower goes first.
enum class Rank : std::uint8_t {
  failure,
  news,
  publish,
  // The rest wait while requests are short.
  watch,
  old_failure,
  old,
  old_list,
};

struct Task {
  enum class Kind : std::uint8_t {
    poll,
    period,
    trunk,
    commit,
    pull_hint,
    pull,
    head_hint,
    checks,
    pipeline,
    replies,
    publish,
    alerts
  };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, poll, period, trunk, commit, pull_hint, pull, head_hint, checks, pipeline, replies,
                             publish, alerts)

  Kind kind = Kind::poll;
  std::string key;
  Rank rank = Rank::news;
  Time due = 0;
  std::int64_t tries = 0;  ///< That have failed.
};

/// When a task that has run is to run again.
struct Again {
  Rank rank;
  Time due;
};
using Outcome = std::optional<Again>;

/// One process has it at a time. Each change is on disk when its call returns.
class StateFile {
public:
  explicit StateFile(const std::string& path);

  Database& db() { return m_db; }
  void forget_old_records();

private:
  WriteLock m_lock;
  Database m_db;
};

/// The part of the state that is one repository's or forge's.
class State {
public:
  State(StateFile& file, std::string scope) : m_db{file.db()}, m_scope{std::move(scope)} {}

  /// Keys are "SORT/NAME".
  template <class Record>
  std::optional<Record> find(std::string_view key) {
    const auto text = read(key);
    return text ? std::optional{unpack<Record>(*text)} : std::nullopt;
  }
  template <class Record>
  Record load(std::string_view key) {
    return find<Record>(key).value_or(Record{});
  }
  template <class Record>
  void save(std::string_view key, const Record& record) {
    write(key, pack(record));
  }
  /// The names of the records of one sort.
  std::vector<std::string> names(const std::string& sort);
  void forget_all_but(const std::string& sort);
  /// Makes one commit of many changes.
  void together(const std::function<void()>& changes);

  /// A task that is there already keeps the better rank and the earlier time. One that is failing gets a minute's rest.
  void add(const Task& task);
  void finish(const Task& task, Outcome outcome);
  void retry_later(const Task& task);
  void drop(Rank rank);
  /// Makes the tasks of a kind, and those that have failed, due at once.
  void hurry(Task::Kind kind);

  /// Which tasks to consider.
  struct Choice {
    Rank best = Rank::failure;
    Rank worst = Rank::old_list;
    bool publishing = true;
  };
  std::optional<Task> next(Choice choice);
  /// The earliest time at which one is due, if there are any.
  std::optional<Time> next_time(Choice choice);
  std::int64_t count(Choice choice);
  /// Whether one has failed, but no more than `most` times.
  bool has_failed(Choice choice, std::int64_t most = INT64_MAX);

private:
  std::optional<std::string> read(std::string_view key);
  void write(std::string_view key, const std::string& value);

  Database& m_db;
  std::string m_scope;
};

}  // namespace redcause::bot
