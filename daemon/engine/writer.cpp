#include "engine/writer.hpp"

#include <future>

#include <boost/json/serialize.hpp>

#include "report/verdict_json.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_queued = 512;
constexpr std::chrono::minutes longest_group{2};

void publish_changes(Database& db, const Engine::Changes& changes) {
  VerdictWriter verdicts{db};
  for (const auto run : changes.verdicts) {
    const auto verdict = verdicts.json(run);
    publish(db, "verdict", verdict.at("repo").as_string(), boost::json::serialize(verdict));
  }
  for (const auto& [repo, pr] : changes.pulls) {
    const auto revision = db.value<std::int64_t>("SELECT revision FROM pulls WHERE repo = ? AND pr = ?", repo, pr);
    publish(
        db, "pr", repo,
        boost::json::serialize(boost::json::object{{"repo", repo}, {"pr", pr}, {"revision", revision.value_or(0)}}));
  }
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

bool Writer::is_stuck() const {
  const std::lock_guard lock{m_mutex};
  return m_busy_since && std::chrono::steady_clock::now() - *m_busy_since > longest_group;
}

void Writer::work() {
  // Every task waits behind a checkpoint, so they are kept short.
  m_engine.db().script("PRAGMA wal_autocheckpoint = 1000; PRAGMA cache_size = -8000");
  for (;;) {
    std::unique_lock lock{m_mutex};
    m_busy_since.reset();
    m_has_work.wait(lock, [&] { return m_stopping || !m_queue.empty(); });
    if (m_queue.empty()) return;
    const auto alone = std::ranges::find_if(m_queue, [](const Queued& one) { return one.review != nullptr; });
    const auto end = std::max(alone, m_queue.begin() + 1);
    const std::vector group(std::move_iterator{m_queue.begin()}, std::move_iterator{end});
    m_queue.erase(m_queue.begin(), end);
    // A task that goes alone may rightly take long.
    if (!group.front().review) m_busy_since = std::chrono::steady_clock::now();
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
      m_engine.forget();
      return nullptr;
    }
    publish_changes(m_engine.db(), changes);
    transaction.commit();
    return nullptr;
  } catch (const std::exception&) {
    m_engine.forget();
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
