#pragma once

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace redcause {

/// Works on a stream of items with several threads, and hands on the results in the stream's order.
///
/// `next()` gives an optional item, and is called by one thread at a time. `make_worker()` is called once on each
/// thread, and gives a function from an item to its result. `consume` runs on the calling thread. At most `ahead`
/// results wait for it. The first exception, in the stream's order, is thrown here.
template <class Next, class MakeWorker, class Consume>
void map_in_order(std::size_t threads, std::size_t ahead, Next next, MakeWorker make_worker, Consume consume) {
  using Result = decltype(make_worker()(std::move(*next())));
  struct Slot {
    std::optional<Result> result;
    std::exception_ptr error;
    bool ready = false;
  };
  std::vector<Slot> slots(std::max(ahead, threads));
  std::mutex mutex;
  std::mutex source_mutex;
  std::condition_variable changed;
  std::size_t taken = 0;
  std::size_t consumed = 0;
  bool ended = false;

  const auto work = [&] {
    std::optional<decltype(make_worker())> worker;
    for (;;) {
      std::unique_lock source_lock{source_mutex};
      std::unique_lock lock{mutex};
      changed.wait(lock, [&] { return ended || taken < consumed + slots.size(); });
      if (ended) return;
      auto& slot = slots[taken++ % slots.size()];
      lock.unlock();
      Slot done{.ready = true};
      try {
        if (auto item = next()) {
          source_lock.unlock();
          if (!worker) worker.emplace(make_worker());
          done.result.emplace((*worker)(std::move(*item)));
        }
      } catch (...) {
        done.error = std::current_exception();
      }
      lock.lock();
      ended = ended || !done.result;
      slot = std::move(done);
      changed.notify_all();
    }
  };

  std::vector<std::jthread> workers;
  try {
    while (workers.size() < threads) workers.emplace_back(work);
    for (;;) {
      std::unique_lock lock{mutex};
      auto& slot = slots[consumed % slots.size()];
      changed.wait(lock, [&] { return slot.ready; });
      auto done = std::exchange(slot, Slot{});
      ++consumed;
      changed.notify_all();
      lock.unlock();
      if (done.error) std::rethrow_exception(done.error);
      if (!done.result) return;
      consume(std::move(*done.result));
    }
  } catch (...) {
    const std::lock_guard lock{mutex};
    ended = true;
    changed.notify_all();
    throw;
  }
}

/// How many threads to use when the user asked for `jobs`, where 0 is "one for each core".
inline std::size_t thread_count(std::int64_t jobs) {
  return jobs > 0 ? static_cast<std::size_t>(std::min<std::int64_t>(jobs, 256))
                  : std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace redcause
