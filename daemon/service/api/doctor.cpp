#include "service/api/doctor.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/git.hpp"
#include "store/facts.hpp"
#include "store/owners.hpp"
#include "store/rescans.hpp"
#include "store/setup_checks.hpp"
#include "views/codeowners/reader.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t max_entries_seen = 200'000;
constexpr std::uintmax_t least_free_bytes = std::uintmax_t{256} << 20U;

bool check_readable(const fs::path& path, std::vector<Finding>& found) {
  std::error_code error;
  if (::access(path.c_str(), is_directory(path, error) ? R_OK | X_OK : R_OK) == 0) return true;
  const bool missing = errno == ENOENT;
  found.push_back(
      {"unreadable", with_errno("cannot read " + path.native()),
       missing ? "Correct the path in the configuration. The service has its own /tmp."
               : "Let the daemon's user read it, such as with `systemctl edit redcause` and SupplementaryGroups=."});
  return false;
}

/// Returns how many folders there are, each of which takes an inotify watch.
std::int64_t examine_watched(const fs::path& top, std::vector<Finding>& found) {
  if (!check_readable(top, found)) return 0;
  std::int64_t folders = 1;
  std::int64_t seen = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry{top, fs::directory_options::skip_permission_denied, error};
       !error && entry != fs::recursive_directory_iterator{} && ++seen < max_entries_seen; entry.increment(error)) {
    std::error_code gone;
    const bool is_folder = entry->is_directory(gone);
    folders += is_folder ? 1 : 0;
    const bool needed = !entry->is_symlink(gone) && (is_folder || entry->path().extension() == ".log");
    if (needed && ::access(entry->path().c_str(), R_OK) != 0 && errno == EACCES &&
        !check_readable(entry->path(), found))
      break;
  }
  return folders;
}

void examine_inotify(std::int64_t folders, std::vector<Finding>& found) {
  const Descriptor inotify{::inotify_init1(IN_CLOEXEC)};
  if (!inotify) {
    found.push_back({"inotify", with_errno("cannot use inotify, so folders are polled"),
                     "Raise fs.inotify.max_user_instances with sysctl."});
  } else if (::inotify_add_watch(inotify.get(), "/", IN_DELETE_SELF) < 0 && errno == ENOSPC) {
    found.push_back(
        {"inotify",
         fmt::format("inotify has no watch left, and the watched folders need {}, so they are polled", folders),
         "Raise fs.inotify.max_user_watches with sysctl, or remove old folders."});
  }
}

void examine_access(const Config& config, std::vector<Finding>& found) {
  std::vector secrets{config.link_key_file};
  std::ranges::transform(config.tokens, std::back_inserter(secrets), &TokenConfig::file);
  for (const auto& file : secrets) {
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0) continue;
    // Jobs join the daemon's group to use its socket.
    if ((status.st_mode & S_IROTH) != 0 || ((status.st_mode & S_IRGRP) != 0 && status.st_gid == ::getegid())) {
      found.push_back({"open_token", file + ": jobs may read this secret",
                       "Give it to the daemon's user, run `chmod 400` on it, and change it."});
    }
  }
  if (!config.listen.empty() && config.tokens.empty() && !config.open_repos_given) {
    found.push_back({"open_port",
                     fmt::format("every user and job of this host may read everything at {}", config.listen),
                     "Add a [[token]], or name what may be read in `open_repos`.", false});
  }
}

/// Whether anything is set up that could confirm a job's word. A name in `trusted_users` may never have been used.
bool names_a_source(const Config& config) {
  return !config.jenkins_home.empty() ||
         std::ranges::any_of(config.tokens, [](const TokenConfig& token) { return token.right >= Right::forge; });
}

void examine_repo(Database& db, const std::string& repo, std::vector<Finding>& found) {
  const auto [runs, trusted, on_trunk, of_pulls, baseless, off_trunk, unconfirmed_logs] = count_recent_runs(db, repo);
  if (runs == 0) return;
  const bool has_trunk = has_any_trunk(db, repo);
  if (trusted * 2 < runs) {
    found.push_back(
        {"unconfirmed",
         fmt::format("{}: {} of {} have only a job's word, so they excuse nothing", repo, runs - trusted,
                     counted(runs, "recent run")),
         "Set up a trusted source: redcause-bot, jenkins_home, trusted_users or a token with the right `forge`."});
  }
  if (!has_trunk) {
    found.push_back({"no_trunk", repo + ": no trusted source has reported a commit, so no branch is a trunk",
                     "Run redcause-bot, or give the repository a `clone` in the configuration."});
  } else if (on_trunk == 0) {
    found.push_back({"no_trunk_runs", repo + ": there is no recent run on trunk to compare PRs with",
                     "Build the default branch too, with the same job names, or fill in its history."});
  }
  if (unconfirmed_logs > 0) {
    found.push_back({"trunk_logs",
                     fmt::format("{}: only a job has sent the log of {} on trunk, so it excuses nothing", repo,
                                 counted(unconfirmed_logs, "recent failed run")),
                     "Let the bot or Jenkins's files give trunk's logs, or give trunk's builds a `forge` token.",
                     false});
  }
  // A stacked PR's base is rightly off trunk, so a few are no fault.
  if (baseless * 5 > of_pulls) {
    found.push_back({"no_base",
                     fmt::format("{}: {} of {} have no base", repo, baseless, counted(of_pulls, "recent PR run")),
                     "Give `redcause run` --base or a checkout with history, or give the repository a `clone`."});
  }
  if (has_trunk && off_trunk * 2 > of_pulls) {
    found.push_back({"unknown_base",
                     fmt::format("{}: {} of {} have a base that is no known trunk commit", repo, off_trunk,
                                 counted(of_pulls, "recent PR run")),
                     "List the PRs' target under `trunks`, and check that its commits are reported."});
  }
  if (const auto owners = load_owners_file(db, repo)) {
    for (const auto& message : owners_complaints(*owners))
      found.push_back({"codeowners", fmt::format("{}: {}", repo, message),
                       "Mend that line on trunk. The other lines hold.", false});
  }
  const auto pull_only = jobs_only_on_pulls(db, repo);
  if (on_trunk > 0 && !pull_only.empty()) {
    found.push_back(
        {"pull_only_jobs",
         fmt::format("{}: these jobs fail on PRs and have no recent run on trunk: {}", repo, join(pull_only, ", ")),
         "If trunk runs them under other names, join them with a [[family]].", false});
  }
}

}  // namespace

std::vector<Finding> examine_host(const Config& config) {
  std::vector<Finding> found;
  std::int64_t folders = 0;
  for (const auto& path : config.watch) folders += examine_watched(path, found);
  if (folders > 0) examine_inotify(folders, found);
  if (!config.jenkins_home.empty()) check_readable(fs::path{config.jenkins_home} / "jobs", found);
  for (const auto& repo : config.repos) {
    if (repo.clone.empty() || !check_readable(repo.clone, found)) continue;
    if (const auto result = Git{repo.clone}.run({"rev-parse", "--git-dir"}); result.status != 0) {
      found.push_back({"clone", fmt::format("{}: {}", repo.clone, trim(result.err)),
                       "Install git, and make the clone with `git clone --mirror`."});
    }
  }
  examine_access(config, found);
  std::error_code error;
  if (const auto room = fs::space(config.db, error); !error && room.available < least_free_bytes) {
    found.push_back(
        {"disk", fmt::format("the store's disk has only {} MiB free", room.available >> 20U), "Free some space."});
  }
  return found;
}

void examine_trust(Database& db, const Config& config, std::vector<Finding>& found) {
  if (names_a_source(config) || has_any_run_in_history(db)) return;
  found.push_back({"no_trusted_source",
                   "no trusted source is set up or has reported a run, so what jobs report will excuse nothing",
                   "Run redcause-bot, set jenkins_home, or give a [[token]] the right `forge`. Root, the daemon's own "
                   "user and trusted_users are trusted too."});
}

void examine_history(Database& db, const std::function<bool(std::string_view)>& wanted, std::vector<Finding>& found) {
  auto repos = repositories(db);
  std::erase_if(repos, std::not_fn(wanted));
  if (repos.empty()) {
    found.push_back({"no_runs", "no run has been reported yet",
                     "Set up a source of runs: redcause-bot, jenkins_home, a watched folder or `redcause run`."});
  }
  if (is_reclassifying(db)) {
    found.push_back({"reclassify", "a reclassify is under way or was cut short, so some verdicts are out of date",
                     "A daemon finishes it by itself. Without one, run `redcause reclassify` again."});
  }
  for (const auto& repo : repos) examine_repo(db, repo, found);
}

boost::json::object finding_json(const Finding& finding) {
  return {{"code", finding.code},
          {"problem", printable(finding.problem, 2000)},
          {"fix", finding.fix},
          {"serious", finding.serious}};
}

}  // namespace redcause
