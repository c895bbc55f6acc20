#include "service/follow/watched_log.hpp"

#include "base/codec.hpp"
#include "base/error.hpp"
#include "base/journal.hpp"
#include "service/engine/redact_fact.hpp"
#include "service/engine/rights.hpp"
#include "service/follow/silence.hpp"
#include "store/live_logs.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_facts_bytes = std::size_t{16} << 20U;
/// A log that floods is read for this long, and then the others have their turn.
constexpr std::chrono::milliseconds longest_turn{2};

Event read_run_event(const Descriptor& file, Trust sender) {
  std::string text;
  while (read_more(file, text, std::size_t{16} << 10U, "the file")) {
    if (text.size() > max_facts_bytes) throw InputError{"a run's file may have at most 16 MiB"};
  }
  auto event = parse_sent_event(text, sender);
  if (!std::holds_alternative<Run>(event.fact)) throw InputError{"expected an event of the type \"run\""};
  if (event.log) throw InputError{"takes no \"log\", since that is the file beside it"};
  return event;
}

}  // namespace

WatchedLog::WatchedLog(Following& following, const Folder& folder, const std::filesystem::path& stem)
    : m_following{following},
      m_folder{folder},
      m_log_name{stem.native() + ".log"},
      m_facts_name{stem.native() + ".json"},
      m_key{folder.path() / stem},
      m_writes{following.service.writer()} {
  const auto row = load_live_log(*following.reader, m_key);
  m_state.at.with_rotated = m_state.start.with_rotated = true;
  if (!row.checkpoint.empty()) m_state = unpack<WatchCheckpoint>(row.checkpoint);
  m_seen_facts = m_state.facts_stamp;
}

bool WatchedLog::update(bool thorough) {
  m_writes.check();
  if (m_final_stamp) {
    if (!m_log->prepare_to_finish()) return true;
    finish();
    thorough = true;
  }
  if (thorough) read_facts();
  if (m_state.ended) notice_changed_log();
  if (m_state.ended) return false;
  if (read_log(thorough || m_ending)) return true;
  if (m_ending) read_to_end();
  return m_ending.has_value();
}

void WatchedLog::read_facts() {
  const auto file = m_folder.open(m_facts_name);
  if (!file) return;
  const auto status = status_of(file);
  if (status.st_size == 0 || std::exchange(m_seen_facts, stamp_of(status)) == stamp_of(status)) return;
  std::optional<Event> event;
  try {
    event = read_run_event(file, trust_of_user(status.st_uid, *m_following.service.config()));
    redact_fact(event->fact, *m_following.service.patterns());
    admit(*event, status.st_uid);
  } catch (const InputError& error) {
    // With no log beside it, it may be some other program's file.
    if (log_stamp() != 0) journal(m_key + ".json: " + error.what());
    return;
  }
  take(std::move(*event));
}

/// A job's file is held to the same rules as a job's request.
void WatchedLog::admit(const Event& event, uid_t owner) {
  const auto& run = std::get<Run>(event.fact);
  if (is_trusted(run.source)) return;
  m_writes.wait();
  const bool was_ended = m_state.ended || m_state.late;
  if (!is_own(run) || (was_ended && !m_state.run->ended())) {
    refuse_finished_run(*m_following.reader, run);
  } else if (was_ended || !run.ended()) {
    refuse_rewriting(*m_following.reader, prepare(event, *m_following.service.patterns(), m_following.matchers));
  }
  const auto log = run.ended() ? m_folder.open(m_log_name) : Descriptor{};
  m_following.service.allowances().spend("user " + std::to_string(owner),
                                         Allowances::event_bytes + (log ? status_of(log).st_size : 0),
                                         m_following.service.config()->job_mib_per_day);
}

void WatchedLog::take(Event event) {
  const auto run = std::get<Run>(event.fact);
  if (m_state.run && !is_own(run)) {
    if (!m_state.ended) abandon();
    begin_run();
  }
  if (!m_state.ended) {
    // Until it is saved with its run, a stored log counts as not announced.
    open();
    m_state.run = run;
    if (run.ended()) {
      m_ending = std::move(event);
      return;
    }
  }
  m_state.facts_stamp = m_seen_facts;
  if (m_state.ended) m_state.run = run.ended() ? run : m_state.run;
  auto prepared = prepare(std::move(event), *m_following.service.patterns(), m_following.matchers);
  m_writes.submit([prepared = std::move(prepared)](Engine& engine) { engine.add(prepared); });
  if (m_state.ended) {
    m_writes.submit([key = m_key, checkpoint = pack(m_state)](Engine& engine) {
      delete_log(engine.db(), end_live_log(engine.db(), key, checkpoint));
    });
  } else {
    reopen_if_patterns_changed();
    save();
  }
}

/// Starts the new run's log after what the last run left in the file, or from the start if the file has changed since.
void WatchedLog::begin_run() {
  const auto start = m_state.log_stamp == log_stamp() ? m_state.at : TailPosition{};
  m_state = {.start = start,
             .at = start,
             .facts_stamp = m_state.facts_stamp,
             .log_stamp = m_state.log_stamp,
             .encoding = m_state.encoding};
  m_unsettled = false;
}

void WatchedLog::notice_changed_log() {
  const auto stamp = log_stamp();
  m_unsettled = stamp != 0 ? stamp != m_state.log_stamp : !m_folder.open(m_facts_name);
  if (m_unsettled && stamp != 0 && !Tail::holds(m_folder, m_log_name, m_state.at)) begin_run();
}

bool WatchedLog::review() {
  if (update(true)) return true;
  const auto stamp = log_stamp();
  const bool gone = stamp == 0 && !m_folder.open(m_facts_name);
  const auto waited_on = std::exchange(m_waiting_on, gone || m_unsettled ? std::optional{stamp} : std::nullopt);
  if (m_waiting_on && m_waiting_on == waited_on) settle(gone);
  if (m_log && !m_ending && !gone) end_if_silent();
  return m_ending.has_value();
}

/// A growing log is never pruned, so one that nobody ends must not stay for ever.
void WatchedLog::end_if_silent() {
  if (steady_seconds() < m_silence_check) return;
  m_silence_check = steady_seconds() + hour;
  for (const auto& name : {m_log_name, m_facts_name}) {
    const auto file = m_folder.open(name);
    if (file && silence_since(status_of(file).st_mtime) < week) return;
  }
  if (m_state.run) {
    abandon();
    return;
  }
  m_log.reset();
  m_tail.reset();
  m_state = {.start = m_state.start, .at = m_state.start, .log_stamp = log_stamp()};
  m_writes.submit([key = m_key, checkpoint = pack(m_state)](Engine& engine) {
    delete_log(engine.db(), end_live_log(engine.db(), key, checkpoint));
  });
}

void WatchedLog::settle(bool gone) {
  m_waiting_on.reset();
  m_unsettled = false;
  if (gone) {
    if (!m_state.ended && m_state.run) abandon();
    m_log.reset();
    m_tail.reset();
    m_state = {};
    m_writes.submit([key = m_key](Engine& engine) { delete_log(engine.db(), end_live_log(engine.db(), key, {})); });
  } else {
    // The run's end was written before its log's, as when both are copied in. The longer log replaces the shorter.
    m_state.ended = false;
    m_state.late = true;
    m_state.at = m_state.start;
    m_state.facts_stamp = 0;
    m_ending = Event{m_state.run.value()};
  }
}

void WatchedLog::open() {
  if (m_log) return;
  m_writes.wait();
  m_writes.check();
  m_tail.emplace(m_folder, m_log_name, m_state.at, m_state.start.offset);
  m_log.emplace(*m_following.reader, m_writes, m_key, m_following.matchers.of(wanted_patterns()),
                m_state.run.has_value(), m_state.at.offset > 0 ? m_state.encoding : Encoding::undecided);
}

void WatchedLog::reopen_if_patterns_changed() {
  if (m_log->patterns() == wanted_patterns()) return;
  save();
  m_writes.wait();
  m_writes.check();
  m_state.at = unpack<WatchCheckpoint>(load_live_log(*m_following.reader, m_key).checkpoint).at;
  m_log.reset();
  open();
}

bool WatchedLog::read_log(bool thorough) {
  if (!m_log && !m_state.run && m_state.at.offset == 0) {
    // There is no log, or one that fell silent before it had a run.
    if (const auto stamp = log_stamp(); stamp == 0 || stamp == m_state.log_stamp) return false;
  }
  open();
  if (const auto file = thorough || m_state.at.offset == 0 ? m_folder.open(m_log_name) : Descriptor{}) {
    m_state.log_trust =
        std::min(m_state.log_trust, trust_of_user(status_of(file).st_uid, *m_following.service.config()));
  }
  const auto until = std::chrono::steady_clock::now() + longest_turn;
  do {
    const auto bytes = m_tail->read(m_following.buffer, thorough);
    if (m_tail->lost_its_place() && !std::exchange(m_state.has_gap, true)) {
      journal(m_key +
              ".log was deleted, truncated or rotated away before all of it was read, so its run cannot be excused");
    }
    m_log->feed(bytes);
    if (m_log->should_save(announced_run())) save();
    if (bytes.empty() || (!thorough && m_tail->caught_up())) return false;
  } while (std::chrono::steady_clock::now() < until);
  return true;
}

void WatchedLog::save() {
  const auto position = m_log ? m_tail->position(m_log->pending()) : std::nullopt;
  if (!position) return;
  m_state.at = *position;
  m_state.encoding = m_log->encoding();
  m_log->save(announced_run(), pack(m_state));
}

void WatchedLog::read_to_end() {
  reopen_if_patterns_changed();
  const auto stamp = log_stamp();
  if (m_state.start.offset > 0 && m_tail->position().value().offset == m_state.start.offset &&
      stamp != m_state.log_stamp) {
    // The file was written again with the very bytes that the last run left.
    m_state.start = {};
    m_tail.emplace(m_folder, m_log_name, m_state.start);
  }
  if (!read_log(true)) m_final_stamp = stamp;
}

void WatchedLog::finish() {
  m_state.at = m_tail->position().value();
  m_state.facts_stamp = m_seen_facts;
  m_state.log_stamp = std::exchange(m_final_stamp, std::nullopt).value();
  m_state.ended = true;
  store_end(prepare(*std::exchange(m_ending, std::nullopt), *m_following.service.patterns(), m_following.matchers));
}

void WatchedLog::store_end(PreparedEvent event) {
  auto& run = std::get<Run>(event.fact);
  m_state.encoding = m_log->encoding();
  // A longer log may replace the one that these very files ended the run with.
  const bool replaces_own = std::exchange(m_state.late, false) && m_state.run.value().ended();
  if (!is_trusted(run.source) && !replaces_own && is_finished(*m_following.reader, run)) {
    journal(m_key + ".log is not kept, since another sender has finished the run " + run.id);
    m_state.run = Run{.repo = run.repo, .id = run.id, .job = run.job, .commit = run.commit, .source = run.source};
    m_writes.submit([key = m_key, checkpoint = pack(m_state)](Engine& engine) {
      delete_log(engine.db(), end_live_log(engine.db(), key, checkpoint));
    });
  } else {
    // A user who owns the log could have written anything in it, whoever vouches for the result.
    if (is_trusted(run.source) && !is_trusted(m_state.log_trust)) {
      m_writes.submit([result = event](Engine& engine) { engine.add(result); });
      run.source = Trust::job;
      run.aliases.clear();
      event.junit.reset();
    }
    m_log->finish(std::move(event), pack(m_state), m_state.has_gap ? "a part of the log was removed unread" : "");
  }
  m_log.reset();
  m_tail.reset();
}

/// Ends a run whose own end will never be seen, with the log that has been read.
void WatchedLog::abandon() {
  open();
  auto run = m_state.run.value();
  run.lost = run.lost || !run.conclusion;
  m_state.at = m_tail->position().value();
  m_state.ended = true;
  const auto file = m_folder.open(m_log_name);
  m_state.log_stamp = file && status_of(file).st_size == m_state.at.offset ? log_stamp() : 0;
  m_ending.reset();
  store_end({std::move(run)});
}

bool WatchedLog::is_own(const Run& run) const {
  return m_state.run && m_state.run->id == run.id && m_state.run->repo == run.repo;
}

bool WatchedLog::at_rest() const {
  const bool is_idle = m_writes.idle();
  m_writes.check();
  return is_idle && !m_log && !m_ending && !m_unsettled;
}

Hash WatchedLog::log_stamp() const {
  const auto file = m_folder.open(m_log_name);
  return file ? stamp_of(status_of(file)) : 0;
}

const Run* WatchedLog::announced_run() const {
  return m_state.run && !m_state.late ? &*m_state.run : nullptr;
}

SharedPatterns WatchedLog::wanted_patterns() const {
  return m_following.service.patterns()->for_repo(m_state.run ? m_state.run->repo : "");
}

}  // namespace redcause
