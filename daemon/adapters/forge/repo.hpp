#pragma once

#include <map>

#include "adapters/forge/daemon_client.hpp"
#include "adapters/forge/hosts/forge.hpp"
#include "adapters/forge/lease.hpp"
#include "adapters/forge/state.hpp"

namespace redcause::bot {

struct Mode {
  bool once = false;
  bool dry_run = false;
  bool one_pull = false;  ///< For `explain`, which starts with no state and tries nothing again later.
};

/// One repository, with all that a task needs to work on it.
class Repo {
public:
  Repo(const Config& whole, const RepoConfig& own, Mode how, std::unique_ptr<Forge> host, Budget& requests,
       DaemonClient& client, StateFile& file);

  const Config& settings;
  const RepoConfig& config;
  const Mode mode;
  const std::unique_ptr<Forge> forge;
  Budget& budget;
  DaemonClient& daemon;
  State state;
  /// What has been written to the forge. A dry run has its own, so that nothing counts as done afterwards.
  State written;
  /// Finished pipelines that a list has shown, which saves asking for each.
  std::map<std::string, Pipeline> listed;
  Lease lease;

  /// These ask the forge, about once an hour.
  const Project& project();
  const std::vector<std::string>& required_jobs(const std::string& branch);
  const std::string& own_login();

  /// What the daemon calls it.
  const std::string& name();
  std::vector<std::string> trunks();
  bool is_trunk(const std::string& branch);
  [[nodiscard]] bool ignores(const std::string& job) const;

  /// What ended before this is history: it is read when there are requests to spare, and nobody is told of it.
  [[nodiscard]] Time history_until() const { return m_history_until; }
  [[nodiscard]] Rank rank_at(Time time) const { return time < m_history_until ? Rank::old : Rank::news; }
  /// When to look again at something that last changed at `time`. `patience` is the share of its age to wait.
  [[nodiscard]] Again watch(Time time, double patience) const;

  /// Forgets what this bot has written, since another hub's bot has the lease and may have changed it.
  void stand_by();

  /// Call before each write. In a dry run it prints the write, and returns true so that it is not made.
  /// Throws if the lease has run out.
  bool skips_write(std::string_view what, std::string_view text = {}) const;
  void note(std::string_view message) const;

  /// For a part that we can do without. False if the forge refuses it, or has failed on it three times; before that,
  /// the error is thrown so that the task is tried again.
  bool try_part(const std::string& what, const std::function<void()>& work);
  /// Keeps an error for `doctor`, and returns how many times in a row it has come.
  std::int64_t record_trouble(const std::string& what, const std::string& error);

private:
  void forget_stale_answers();

  Time m_history_until = 0;
  Time m_asked_at = 0;
  std::optional<Project> m_project;
  std::map<std::string, std::vector<std::string>> m_required;
  std::string m_login;
};

}  // namespace redcause::bot
