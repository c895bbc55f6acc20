#include "service/engine/writer.hpp"

#include <future>

#include <boost/json/serialize.hpp>

#include "base/counters.hpp"
#include "base/journal.hpp"
#include "store/heads.hpp"
#include "store/open.hpp"
#include "store/stream.hpp"
#include "store/unwritable.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_queued = 512;
constexpr std::chrono::minutes longest_group{2};
/// When a `write_alone` task counts as stuck. It is long because such a task may judge every run again.
constexpr std::chrono::minutes longest_alone{60};
constexpr std::int64_t probe_bytes = std::int64_t{256} << 10U;

/// Returns the labels of the verdicts.
std::vector<Label> publish_changes(Database& db, const Engine::Changes& changes) {
  std::vector<Label> labels;
  VerdictWriter verdicts{db};
  for (const auto run : changes.verdicts) {
    const auto verdict = verdicts.json(run);
    publish(db, "verdict", verdict.at("repo").as_string(), boost::json::serialize(verdict));
    labels.push_back(enum_named<Label>(verdict.at("verdict").as_string()).value());
  }
  for (const auto& [repo, pr] : changes.pulls) {
    const auto revision = revision_of(db, repo, pr);
    publish(db, "pr", repo,
            boost::json::serialize(boost::json::object{{"repo", repo}, {"pr", pr}, {"revision", revision}}));
  }
  return labels;
}

}  // namespace

Writer::Writer(Database& db, JudgeSettings settings, std::function<void()> on_commit)
    : m_engine{db, std::move(settings)}, m_on_commit{std::move(on_commit)}, m_thread{[this] { work(); }} {}

Writer::~Writer() {
  const std::lock_guard lock{m_mutex};
  m_stopping = true;
  m_has_work.notify_one();
}

void Writer::submit(Task task, Done done) {
  enqueue({std::move(task), std::move(done)});
}

void Writer::enqueue(Queued queued) {
  std::unique_lock lock{m_mutex};
  m_has_room.wait(lock, [&] { return m_queue.size() < max_queued; });
  m_queue.push_back(std::move(queued));
  m_has_work.notify_one();
}

void Writer::write(Task task) {
  write_alone(std::move(task), {});
}

void Writer::write_alone(Task task, Review review) {
  const auto outcome = std::make_shared<std::promise<void>>();
  auto stored = outcome->get_future();
  enqueue({std::move(task),
           [outcome](const std::exception_ptr& error) { error ? outcome->set_exception(error) : outcome->set_value(); },
           std::move(review)});
  stored.get();
}

void Writer::checkpoint() {
  const auto over = std::make_shared<std::promise<void>>();
  // No transaction is open while tasks are told that they are done.
  submit([](Engine&) {},
         [this, over](const std::exception_ptr&) {
           empty_write_ahead_log(m_engine.db());
           over->set_value();
         });
  over->get_future().wait();
}

Writer::Status Writer::status() const {
  const std::lock_guard lock{m_mutex};
  const auto at = Clock::now();
  return {at - m_waiting_since.value_or(m_queue.empty() ? at : m_queue.front().since), m_fault};
}

bool Writer::is_stuck(Clock::time_point at) const {
  const std::lock_guard lock{m_mutex};
  return at > m_stuck_at;
}

void Writer::probe() try {
  // Emptying the write-ahead log may free enough disk space.
  checkpoint();
  write([](Engine& engine) { write_probe(engine.db(), probe_bytes); });
  write([](Engine& engine) { write_probe(engine.db(), 0); });
  set_fault({});
} catch (const Unwritable&) {  // NOLINT(bugprone-empty-catch): the fault stays
}

void Writer::set_fault(const std::string& fault) {
  std::unique_lock lock{m_mutex};
  if (std::exchange(m_fault, fault).empty() == fault.empty()) return;
  lock.unlock();
  journal(fault.empty() ? "the store can be written again" : fault);
}

void Writer::work() {
  tune_for_live_writes(m_engine.db());
  for (;;) {
    std::unique_lock lock{m_mutex};
    m_waiting_since.reset();
    m_stuck_at = Clock::time_point::max();
    m_has_work.wait(lock, [&] { return m_stopping || !m_queue.empty(); });
    if (m_queue.empty()) return;
    const auto alone = std::ranges::find_if(m_queue, [](const Queued& one) { return one.review != nullptr; });
    const auto end = std::max(alone, m_queue.begin() + 1);
    const std::vector group(std::move_iterator{m_queue.begin()}, std::move_iterator{end});
    m_queue.erase(m_queue.begin(), end);
    m_waiting_since = group.front().since;
    m_stuck_at = Clock::now() + (group.front().review ? longest_alone : longest_group);
    m_has_room.notify_all();
    lock.unlock();

    const auto error = commit(group);
    for (const auto& one : group) one.done(error && group.size() > 1 ? commit({&one, 1}) : error);
    if (m_on_commit) m_on_commit();
  }
}

std::exception_ptr Writer::commit(std::span<const Queued> group) {
  try {
    Transaction transaction{m_engine.db()};
    for (const auto& one : group) one.task(m_engine);
    const auto changes = m_engine.settle();
    if (const auto& review = group.front().review; review && !review(m_engine, changes)) {
      m_engine.reset_caches();
      return nullptr;
    }
    const auto labels = publish_changes(m_engine.db(), changes);
    transaction.commit();
    if (!m_on_commit) return nullptr;  // Only the daemon's own verdicts are counted, not a dry run's.
    for (const auto label : labels) ++counters.verdicts.at(static_cast<std::size_t>(label));
    return nullptr;
  } catch (const Unwritable& error) {
    m_engine.reset_caches();
    ++counters.failed_writes;
    // A command reports the error itself, and ends.
    if (m_on_commit) set_fault(error.what());
    return std::current_exception();
  } catch (const std::exception&) {
    m_engine.reset_caches();
    return std::current_exception();
  }
}

void WriteChain::submit(Writer::Task task) {
  ++m_state->pending;
  m_writer->submit(
      [state = m_state, task = std::move(task)](Engine& engine) {
        if (!state->failed) task(engine);
      },
      [state = m_state](const std::exception_ptr& error) {
        if (error && !state->failed) {
          state->error = error;
          state->failed = true;
        }
        if (--state->pending == 0) state->pending.notify_all();
      });
}

void WriteChain::wait() const {
  for (int count = 0; (count = m_state->pending) != 0;) m_state->pending.wait(count);
}

void WriteChain::check() const {
  if (m_state->failed) std::rethrow_exception(m_state->error);
}

}  // namespace redcause
