// What the bot remembers: what it has read and written, and what it has yet to do. Losing it costs only requests.
// All of the bot's SQL is in state.cpp.
#pragma once

#include <functional>

#include <boost/describe/class.hpp>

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
  old_list,
  open_failure,  ///< An old failure on an open PR's head.
  old_failure,
  old,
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
    alerts,
    owners,
    tickets
  };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, poll, period, trunk, commit, pull_hint, pull, head_hint, checks, pipeline, replies,
                             publish, alerts, owners, tickets)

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

  /// Makes one commit of many changes.
  void transaction(const std::function<void()>& changes);
  void forget_old_records();

private:
  friend class State;

  WriteLock m_lock;
  Database m_db;
};

/// The part of the state that is one repository's or forge's.
class State {
public:
  State(StateFile& file, std::string scope) : m_file{file}, m_db{file.m_db}, m_scope{std::move(scope)} {}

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
  void forget(std::string_view key);
  void forget_all_but(const std::string& sort);
  void transaction(const std::function<void()>& changes) { m_file.transaction(changes); }

  /// A task that is there already keeps the better rank and the earlier time. One that keeps failing is put off a
  /// minute.
  void add(const Task& task);
  void finish(const Task& task, Outcome outcome);
  void retry_later(const Task& task);
  void drop(Rank rank);
  /// Makes the tasks of a kind, and those that have failed, due at once.
  void make_due(Task::Kind kind);

  /// Which tasks to consider.
  struct Choice {
    Rank best = Rank::failure;
    Rank worst = Rank::old;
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

  StateFile& m_file;
  Database& m_db;
  std::string m_scope;
};

/// Something that the bot could not read or write, for `doctor` to name.
struct Trouble {
  std::string what;
  std::string error;
  std::int64_t tries = 0;
  Time time = 0;

  static std::string key(const std::string& what) { return "trouble/" + what; }
};
BOOST_DESCRIBE_STRUCT(Trouble, (), (what, error, tries, time))

/// A repository's latest troubles, newest first. It works while a bot has the file, and if there is no file.
std::vector<Trouble> recent_troubles(const std::string& path, const std::string& scope);

}  // namespace redcause::bot
