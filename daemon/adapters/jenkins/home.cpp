#include "adapters/jenkins/home.hpp"

#include "adapters/jenkins/followed_build.hpp"
#include "adapters/jenkins/xml.hpp"
#include "base/error.hpp"
#include "service/follow/poller.hpp"
#include "store/live_logs.hpp"

namespace redcause::jenkins {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long old builds are read at a time, before running ones are looked at again.
constexpr auto backfill_turn = 500ms;
constexpr auto retry_interval = 30s;

std::vector<std::string> folders_in(const fs::path& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry{path, error}; !error && entry != fs::directory_iterator{}; entry.increment(error)) {
    if (std::error_code gone; !entry->is_symlink(gone) && entry->is_directory(gone))
      names.push_back(entry->path().filename());
  }
  if (error == std::errc::permission_denied) throw InputError{error.message()};
  return names;
}

/// It polls: a home has too many folders to watch, is often on NFS, and its logs are only flushed every few seconds.
class Home {
public:
  explicit Home(Service& service)
      : m_site{{service, open_for_reading(service.config()->db)}, Folder{service.config()->jenkins_home}} {
    // Their folders may have gone while the daemon was down.
    for (const auto& name : live_log_names(*m_site.following.reader, std::string{jenkins_log_prefix})) {
      const fs::path folder = name.substr(jenkins_log_prefix.size());
      if (std::error_code error; exists(m_site.home.path() / folder, error)) continue;
      m_waiting.emplace(now(), Entry{{folder.parent_path().parent_path(), {""}}, folder.filename()});
    }
  }

  bool look(const std::stop_token& stop) {
    if (const auto start = Clock::now(); start >= m_next_listing) {
      list_jobs();
      m_next_listing = start + 20 * (Clock::now() - start);
    }
    for (auto entry = m_running.begin(); entry != m_running.end();) {
      entry = update(entry->second) ? m_running.erase(entry) : std::next(entry);
    }
    for (const auto end = Clock::now() + backfill_turn;
         !m_waiting.empty() && Clock::now() < end && !stop.stop_requested();) {
      auto entry = std::move(m_waiting.extract(m_waiting.begin()).mapped());
      const auto folder = entry.job.folder / entry.number;
      if (!m_running.contains(folder) && !update(entry)) m_running.emplace(folder, std::move(entry));
    }
    return !m_waiting.empty();
  }

private:
  struct Entry {
    Job job;
    std::string number;
    std::unique_ptr<FollowedBuild> build;
    Clock::time_point retry_at;
  };

  struct Listed {
    Hash stamp = 0;
    std::map<std::string, Hash> builds;
  };

  void list_jobs() {
    m_complaints.attempt(m_site.home.path(), [&] {
      const auto location = read_xml(m_site.home, "jenkins.model.JenkinsLocationConfiguration.xml");
      m_site.root_url = text_at(location.document_element(), {"jenkinsUrl"});
    });
    auto before = std::exchange(m_listed, {});
    for (std::vector<Job> items{{}}; !items.empty();) {
      const auto item = std::move(items.back());
      items.pop_back();
      const auto path = m_site.home.path() / item.folder;
      m_complaints.attempt(path, [&] {
        if (struct stat status{}; !item.project.empty() && ::lstat((path / "builds").c_str(), &status) == 0) {
          list_builds(item, status, m_listed[item.folder] = std::move(before[item.folder]));
          return;
        }
        for (const auto& name : folders_in(path / "jobs")) {
          auto& inner = items.emplace_back(Job{item.folder / "jobs" / name, item.project});
          inner.project.push_back(item_name(m_site.home, inner.folder));
        }
        if (item.project.empty()) return;
        for (const auto& name : folders_in(path / "branches"))
          items.push_back({item.folder / "branches" / name, item.project, true});
      });
    }
  }

  void list_builds(const Job& job, const struct stat& builds, Listed& listed) {
    if (listed.stamp == stamp_of(builds)) return;
    const auto path = m_site.home.path() / job.folder / "builds";
    const auto oldest = now() - m_site.following.service.config()->jenkins_days * day;
    std::map<std::string, Hash> seen;
    for (const auto& number : folders_in(path)) {
      struct stat status{};
      if (!std::ranges::all_of(number, is_digit) || ::lstat((path / number).c_str(), &status) != 0) continue;
      const auto stamp = seen[number] = stamp_of(status);
      if (listed.builds[number] != stamp && status.st_mtime >= oldest)
        m_waiting.emplace(status.st_mtime, Entry{job, number});
    }
    // A file's time is too coarse to show a second change straight after the first.
    listed = {builds.st_mtime + 2 < now() ? stamp_of(builds) : 0, std::move(seen)};
  }

  /// Returns true once the build is done with.
  bool update(Entry& entry) {
    if (Clock::now() < entry.retry_at) return false;
    bool done = false;
    const bool worked = m_complaints.attempt(m_site.home.path() / entry.job.folder, [&] {
      if (!entry.build) entry.build = std::make_unique<FollowedBuild>(m_site, entry.job, entry.number);
      done = entry.build->update();
    });
    if (!worked) {
      entry.build.reset();
      entry.retry_at = Clock::now() + retry_interval;
    }
    return done;
  }

  Site m_site;
  Complaints m_complaints;
  std::map<fs::path, Listed> m_listed;
  std::multimap<Time, Entry, std::greater<>> m_waiting;  // The newest first.
  std::map<fs::path, Entry> m_running;
  Clock::time_point m_next_listing;
};

}  // namespace

std::jthread follow_home(Service& service) {
  if (service.config()->jenkins_home.empty()) return {};
  return start_polling(
      [home = std::make_shared<Home>(service)](const std::stop_token& stop) { return home->look(stop); });
}

}  // namespace redcause::jenkins
