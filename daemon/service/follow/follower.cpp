#include "service/follow/follower.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/journal.hpp"
#include "store/live_logs.hpp"

namespace redcause {
namespace {

using namespace std::chrono_literals;

constexpr auto tick_interval = 1s;
constexpr int ticks_per_review = 3;
/// Each tick's saving is spread over the time to the next, or a failure would wait behind thousands of logs.
constexpr auto sweep_interval = 20ms;
constexpr std::int64_t swept_at_once = 16;
/// Small reads cost most per byte, so appends are left to gather for a moment.
constexpr auto gathering_time = 4ms;
constexpr auto busy_turn = 4ms;
constexpr std::int64_t max_unsaved_bytes = std::int64_t{10} << 20U;

}  // namespace

Follower::Follower(Service& service)
    : m_following{service, open_for_reading(service.config()->db)}, m_wake{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  std::set<std::string> paths;
  for (const auto& path : service.config()->watch) paths.insert((Folder{path}.path() / "").native());
  for (const auto& path : paths) {
    if (!m_roots.empty() && path.starts_with((m_roots.back().folder.path() / "").native())) continue;
    auto& root = m_roots.emplace_back(path);
    // Their files may have gone while the daemon was down.
    for (const auto& name : live_log_names(*m_following.reader, path)) root.due[name.substr(path.size())] = true;
  }
  m_thread = std::jthread{[this] { run(); }};
}

Follower::~Follower() {
  m_stopping = true;
  ::eventfd_write(m_wake.get(), 1);
}

void Follower::perform(std::function<void(Uploads&)> task) {
  std::unique_lock lock{m_mutex};
  auto done = m_tasks.emplace_back(std::move(task)).get_future();
  lock.unlock();
  ::eventfd_write(m_wake.get(), 1);
  done.get();
}

Follower::Clock::duration Follower::lag() const {
  const auto at = Clock::now();
  return at - std::min(at, m_behind_since.load());
}

void Follower::perform_tasks() {
  std::unique_lock lock{m_mutex};
  auto tasks = std::exchange(m_tasks, {});
  lock.unlock();
  for (auto& task : tasks) task(m_uploads);
}

void Follower::run() {
  int ticks = 0;
  for (auto next_tick = Clock::now(); !m_stopping;) {
    const auto start = Clock::now();
    m_behind_since = std::min(start, m_behind_since.load());
    if (start >= next_tick) {
      tick(++ticks % ticks_per_review == 0);
      next_tick = Clock::now() + tick_interval;
    }
    sweep(next_tick - start);
    perform_tasks();
    for (auto& root : m_roots) {
      update_due(root);
      update_busy(root);
    }
    if (std::ranges::any_of(m_roots, [](const Root& root) { return !root.due.empty() || !root.busy.empty(); })) {
      wait_for_news(start);
    } else {
      m_behind_since = Clock::time_point::max();
      if (!m_roots.empty()) std::this_thread::sleep_until(start + gathering_time);
      wait_for_news(m_unswept.empty() ? next_tick : std::min(next_tick, start + sweep_interval));
    }
  }
  tick(false);
  sweep({});
}

void Follower::wait_for_news(Clock::time_point until) {
  std::vector<pollfd> sources{{m_wake.get(), POLLIN}};
  for (const auto& root : m_roots) sources.push_back({root.watch.descriptor(), POLLIN});
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
  if (::poll(sources.data(), sources.size(), static_cast<int>(std::max(wait, 0ms).count())) <= 0) return;
  eventfd_t wakes = 0;
  ::eventfd_read(m_wake.get(), &wakes);
  for (auto& root : m_roots) root.watch.drain([&](const auto& file, bool appended) { note(root, file, appended); });
}

void Follower::note(Root& root, const std::filesystem::path& file, bool appended) {
  const std::string_view name = file.native();
  const auto unrotated = name.substr(0, name.find_last_not_of("0123456789.-_") + 1);
  // A run's file is read once it is closed, not while it is half written.
  if (name.ends_with(".json") ? appended : !unrotated.ends_with(".log")) return;
  auto& thorough = root.due[std::string{unrotated.substr(0, unrotated.rfind('.'))}];
  thorough = thorough || !appended;
}

void Follower::update_due(Root& root) {
  for (const auto& [stem, thorough] : std::exchange(root.due, {})) {
    if (m_stopping) return;
    if (const auto busy = root.busy.find(stem); busy != root.busy.end()) {
      busy->second = busy->second || thorough;
    } else {
      update(root, stem, thorough);
    }
  }
}

/// Logs that flood or that end share one short turn, however many they are.
void Follower::update_busy(Root& root) {
  for (const auto until = Clock::now() + busy_turn; !root.busy.empty() && Clock::now() < until;) {
    const auto next = root.busy.upper_bound(root.last_served);
    const auto entry = root.busy.extract(next != root.busy.end() ? next : root.busy.begin());
    root.last_served = entry.key();
    update(root, entry.key(), entry.mapped());
  }
}

void Follower::update(Root& root, const std::string& stem, bool thorough) {
  const auto known = root.logs.find(stem);
  if (known != root.logs.end() && !known->second && !thorough) return;
  // A log that is not in memory may have missed anything.
  thorough = thorough || known == root.logs.end();
  attempt(root, stem, [&](WatchedLog& log) {
    if (log.update(thorough)) root.busy[stem] = thorough;
    // Save the logs that hold most first. Saving small ones would make many small frames and free little memory.
    if (m_unsaved > max_unsaved_bytes && log.unsaved() > m_unsaved / std::ssize(root.logs) * 3 / 2) log.save();
    if (m_unsaved > max_unsaved_bytes / 4 * 5) log.save();
    if (log.at_rest()) root.logs.erase(stem);
  });
}

void Follower::tick(bool review) {
  sweep({});
  m_reviewing = review;
  m_unsaved = 0;
  m_uploads.tick();
  for (auto& root : m_roots) {
    root.watch.poll([&](const auto& file, bool appended) { note(root, file, appended); });
    for (const auto& [stem, log] : root.logs) {
      if (log || review) m_unswept.emplace_back(&root, stem);
      m_unsaved += log ? log->unsaved() : 0;
    }
  }
  m_sweep_size = std::ssize(m_unswept);
  // After a burst, return freed memory to the system. Other threads cannot reuse it from this thread's malloc arena.
  m_most_unsaved = std::max(m_most_unsaved, m_unsaved);
  if (m_most_unsaved - m_unsaved > max_unsaved_bytes / 2) {
    m_most_unsaved = m_unsaved;
    ::malloc_trim(0);
  }
}

void Follower::sweep(Clock::duration time_left) {
  while (!m_unswept.empty() && std::ssize(m_unswept) + swept_at_once > m_sweep_size * time_left / tick_interval) {
    auto& root = *m_unswept.back().first;
    const auto stem = std::move(m_unswept.back().second);
    m_unswept.pop_back();
    const auto found = root.logs.find(stem);
    if (found == root.logs.end() || (!found->second && !m_reviewing)) continue;
    attempt(root, stem, [&](WatchedLog& log) {
      if (m_reviewing && !root.busy.contains(stem) && log.review()) root.busy[stem] = true;
      if (log.unsaved() > 0) log.save();
      if (log.at_rest()) root.logs.erase(stem);
    });
  }
}

void Follower::attempt(Root& root, const std::string& stem, const std::function<void(WatchedLog&)>& action) {
  try {
    auto& log = root.logs[stem];
    if (!log) log.emplace(m_following, root.folder, stem);
    const auto before = log->unsaved();
    action(*log);
    const auto kept = root.logs.find(stem);
    if (kept == root.logs.end()) {
      root.complaints.erase(stem);
    } else {
      m_unsaved = std::max<std::int64_t>(m_unsaved + kept->second->unsaved() - before, 0);
    }
  } catch (const std::exception& error) {
    root.logs[stem].reset();
    const auto complaint = hash_of(error.what());
    if (std::exchange(root.complaints[stem], complaint) != complaint) {
      journal("cannot follow " + (root.folder.path() / stem).native() + ".log for now: " + error.what());
    }
  }
}

}  // namespace redcause
