#pragma once

#include <future>
#include <list>
#include <set>

#include "base/folder_watch.hpp"
#include "service/follow/uploads.hpp"
#include "service/follow/watched_log.hpp"

namespace redcause {

/// The thread that follows every log below the watched folders, and those that are uploaded. One bad log never stops
/// it.
class Follower {
public:
  /// Throws InputError if a folder does not exist.
  explicit Follower(Service& service);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  /// Stores what has been read.
  ~Follower();

  /// Runs a task on the follower's thread, and returns or throws as it does.
  void perform(std::function<void(Uploads&)> task);
  /// How long it is since every log had been read to its end. For any thread.
  [[nodiscard]] std::chrono::steady_clock::duration lag() const;

private:
  using Clock = std::chrono::steady_clock;

  struct Root {
    explicit Root(const std::string& path) : folder{path}, watch{folder} {}

    Folder folder;
    FolderWatch watch;
    std::map<std::string, std::optional<WatchedLog>> logs;  // By stem; empty after an error, until the next review.
    std::map<std::string, bool> due;                        // True if it needs a thorough look.
    std::map<std::string, bool> busy;                       // Likewise, for those with more to do after their turn.
    std::string last_served;                                // Of those.
    std::map<std::string, Hash> complaints;
  };

  void run();
  void perform_tasks();
  void wait_for_news(Clock::time_point until);
  static void note(Root& root, const std::filesystem::path& file, bool appended);
  void update_due(Root& root);
  void update_busy(Root& root);
  void update(Root& root, const std::string& stem, bool thorough);
  void tick(bool review);
  void sweep(Clock::duration time_left);
  void attempt(Root& root, const std::string& stem, const std::function<void(WatchedLog&)>& action);

  Following m_following;
  Uploads m_uploads{m_following};
  std::mutex m_mutex;
  std::vector<std::packaged_task<void(Uploads&)>> m_tasks;
  std::list<Root> m_roots;
  std::int64_t m_unsaved = 0, m_most_unsaved = 0;
  std::vector<std::pair<Root*, std::string>> m_unswept;  // The logs that this tick has yet to save.
  std::int64_t m_sweep_size = 0;
  bool m_reviewing = false;
  std::atomic<Clock::time_point> m_behind_since = Clock::time_point::max();
  Descriptor m_wake;
  std::atomic<bool> m_stopping = false;
  std::jthread m_thread;
};

}  // namespace redcause
