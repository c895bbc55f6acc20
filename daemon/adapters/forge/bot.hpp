#pragma once

#include <list>

#include "adapters/forge/hosts/webhooks.hpp"
#include "adapters/forge/repo.hpp"

namespace redcause::bot {

Connection connection_to(const Config& config, const ForgeConfig& forge);
std::unique_ptr<Forge> adapter(Connection& connection, const ForgeConfig& forge, const std::string& repo);

/// Runs the tasks of all repositories, one at a time and the most urgent first, as the forges' limits allow.
class Bot {
public:
  Bot(const Config& config, Mode mode);

  void take(const std::vector<Hint>& hints);
  /// Publishes every open PR again, for when any may have changed in the daemon.
  void publish_all();

  /// Gives each repository a turn. False if none had a task that could run. Throws DaemonAway.
  bool step(bool publishing);
  /// When `step` may next have something to do.
  Time next_time();

  /// Runs every task that can run now or after a short wait. False if any but history is left.
  bool catch_up();

private:
  struct Site {
    Connection connection;
    State state;
    std::list<Repo> repos;
  };

  struct Notes {
    Time progress_reported_at = 0;
    bool history_has_turn = false;
    Time stood_by_at = 0;
    bool waits_for_lease = false;
    bool cannot_poll = false;
  };

  bool may_write(Repo& repo);
  std::optional<Task> choose(Repo& repo, bool publishing);
  void run(Site& site, Repo& repo, const Task& task);
  void drain(bool publishing);
  void report_progress(Repo& repo);
  template <class Visit>
  void for_each_repo(Visit visit) {
    for (auto& site : m_sites) std::ranges::for_each(site.repos, visit);
  }

  StateFile m_file;
  DaemonClient m_daemon;
  std::list<Site> m_sites;
  std::map<const Repo*, Notes> m_notes;
  bool m_trusted = false;
  Time m_tidied_at = 0;
};

/// Serves webhooks and runs the bot until a signal stops it.
void serve(const Config& config, Mode mode);
/// Prints what works and what does not. False if something does not.
bool check_setup(const Config& config);

}  // namespace redcause::bot
