#pragma once

#include "scan/source/tail.hpp"
#include "service/engine/service.hpp"
#include "service/follow/live_log.hpp"

namespace redcause {

/// What everything on the follower's thread shares.
struct Following {
  Service& service;
  std::unique_ptr<Database> reader;
  Matchers matchers;
  std::string buffer;
};

/// How far a NAME.log and its NAME.json have been taken.
struct WatchCheckpoint {
  std::optional<Run> run;
  TailPosition start;  ///< Where the run's log begins.
  TailPosition at;
  Hash facts_stamp = 0;
  Hash log_stamp = 0;  ///< Of the file as the last run left it.
  bool ended = false;
  bool has_gap = false;
  bool late = false;                   ///< The log grew after its run had ended, and is being read again.
  Trust log_trust = Trust::operator_;  ///< Of the least trusted user who has owned the log.
  Encoding encoding = Encoding::undecided;
};
BOOST_DESCRIBE_STRUCT(WatchCheckpoint, (),
                      (run, start, at, facts_stamp, log_stamp, ended, has_gap, late, log_trust, encoding))

/// One NAME.log with its NAME.json, through all the runs that use the name.
/// After an exception drop it: a new one goes on from what is stored.
class WatchedLog {
public:
  /// `stem` is NAME, below the folder.
  WatchedLog(Following& following, const Folder& folder, const std::filesystem::path& stem);
  WatchedLog(const WatchedLog&) = delete;
  WatchedLog& operator=(const WatchedLog&) = delete;
  ~WatchedLog() { m_writes.wait(); }

  /// Takes what is new, and returns true if there is more. Unless `thorough`, it only looks for appended bytes.
  bool update(bool thorough);
  /// Call every few seconds: a thorough update, which also settles what waits for the files to be quiet.
  bool review();
  void save();

  [[nodiscard]] std::int64_t unsaved() const { return m_log ? m_log->unsaved() : 0; }
  /// Whether all that it knows is stored, and only a change to its files calls for more.
  [[nodiscard]] bool at_rest() const;

private:
  void read_facts();
  void admit(const Event& event, uid_t owner);
  void take(Event event);
  void begin_run();
  void notice_changed_log();
  void settle(bool gone);
  void end_if_silent();
  bool read_log(bool thorough);
  void open();
  void reopen_if_patterns_changed();
  void read_to_end();
  void finish();
  void store_end(PreparedEvent event);
  void abandon();
  [[nodiscard]] bool is_own(const Run& run) const;
  [[nodiscard]] Hash log_stamp() const;
  [[nodiscard]] const Run* announced_run() const;
  [[nodiscard]] SharedPatterns wanted_patterns() const;

  Following& m_following;
  const Folder& m_folder;
  std::filesystem::path m_log_name, m_facts_name;
  std::string m_key;
  WriteChain m_writes;
  WatchCheckpoint m_state;
  std::optional<Event> m_ending;      // The event that ends the run, once the log has been read to its end.
  std::optional<Hash> m_final_stamp;  // Once it has been. The files are then left alone until the run is stored.
  Hash m_seen_facts = 0;
  std::optional<Hash> m_waiting_on;  // The log's stamp at the last review, if it is late or gone.
  bool m_unsettled = false;
  Time m_silence_check = 0;  // When to look next, on the steady clock.
  std::optional<Tail> m_tail;
  std::optional<LiveLog> m_log;
};

}  // namespace redcause
