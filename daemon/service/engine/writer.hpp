#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "service/engine/engine.hpp"

namespace redcause {

/// The thread that writes the store. Tasks that wait together are judged and committed together, with the stream's
/// events about them. A task that throws changes nothing, and does not harm the others.
class Writer {
public:
  /// It may be run again after a rollback, so it must not use up its data.
  using Task = std::function<void(Engine&)>;
  /// Called on the writer's thread, in the tasks' order: with no error once the task is on disk.
  using Done = std::function<void(std::exception_ptr)>;

  Writer(Database& db, JudgeSettings settings, std::function<void()> on_commit);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Finishes the tasks that wait.
  ~Writer();

  /// Blocks while the queue is full.
  void submit(Task task, Done done);
  /// Returns once the task is on disk, or throws what it threw.
  void write(Task task);
  /// Sees what a task has changed, before anything is committed, and says whether to keep it.
  using Review = std::function<bool(Engine&, const Engine::Changes&)>;
  /// As `write`, but in a transaction of its own, which is rolled back unless `review` agrees.
  void write_alone(Task task, Review review);
  /// Moves the write-ahead log into the store and empties it, unless a reader still needs it.
  void checkpoint();

  using Clock = std::chrono::steady_clock;
  struct Status {
    Clock::duration lag{};  ///< How long the oldest task that is not done has waited.
    std::string fault;      ///< Why the store takes no writes, from when one fails until `probe` succeeds.
  };
  [[nodiscard]] Status status() const;
  /// Whether the current group of tasks has taken far longer than any should.
  [[nodiscard]] bool is_stuck(Clock::time_point at = Clock::now()) const;
  /// Tries a write of some size, to learn whether a fault is over.
  void probe();

private:
  struct Queued {
    Task task;
    Done done;
    Review review;
    Clock::time_point since = Clock::now();
  };

  void enqueue(Queued queued);
  void work();
  std::exception_ptr commit(std::span<const Queued> group);
  void set_fault(const std::string& fault);

  Engine m_engine;
  std::function<void()> m_on_commit;
  mutable std::mutex m_mutex;
  std::condition_variable m_has_work, m_has_room;
  std::vector<Queued> m_queue;
  std::optional<Clock::time_point> m_waiting_since;  // For the first task of the current group.
  Clock::time_point m_stuck_at = Clock::time_point::max();
  std::string m_fault;
  bool m_stopping = false;
  std::jthread m_thread;
};

/// Writes that build on each other and that nobody waits for. After one fails, the rest are dropped.
class WriteChain {
public:
  explicit WriteChain(Writer& writer) : m_writer{&writer} {}

  void submit(Writer::Task task);
  /// Waits until all are stored or dropped.
  void wait() const;
  [[nodiscard]] bool idle() const { return m_state->pending == 0; }
  /// Throws what the failed write threw, if there is one.
  void check() const;

private:
  struct State {
    std::atomic<int> pending = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr error;
  };

  Writer* m_writer;
  std::shared_ptr<State> m_state = std::make_shared<State>();
};

}  // namespace redcause
