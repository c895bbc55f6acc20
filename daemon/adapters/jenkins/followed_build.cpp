#include "adapters/jenkins/followed_build.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "adapters/jenkins/ended_build.hpp"
#include "base/codec.hpp"
#include "base/error.hpp"
#include "service/engine/redact_fact.hpp"
#include "service/follow/silence.hpp"
#include "store/facts.hpp"
#include "store/live_logs.hpp"

namespace redcause::jenkins {
namespace {

constexpr std::size_t read_bytes = std::size_t{1} << 20U;
constexpr int reads_per_turn = 32;

bool is_trunk(const RepoConfig& repo, const Run& run) {
  if (run.pr != 0 || run.branch.empty()) return false;
  if (repo.trunks.empty()) return run.branch == "main" || run.branch == "master";
  return std::ranges::any_of(repo.trunks, [&](const auto& glob) { return glob_matches(glob, run.branch); });
}

}  // namespace

FollowedBuild::FollowedBuild(Site& site, Job job, std::string number)
    : m_site{site},
      m_job{std::move(job)},
      m_number{std::move(number)},
      m_build{.folder = m_job.folder / "builds" / m_number},
      m_name{std::string{jenkins_log_prefix} + m_build.folder.native()},
      m_writes{site.following.service.writer()} {
  const auto row = load_live_log(*site.following.reader, m_name);
  if (!row.checkpoint.empty()) m_state = unpack<BuildCheckpoint>(row.checkpoint);
}

bool FollowedBuild::update() {
  m_writes.check();
  read_facts();
  if (m_build.run.conclusion) {
    store_end(events_of_end());
    return true;
  }
  // A Pipeline may wait for days, and is resumed after a crash. A freestyle build is neither.
  struct stat status{};
  const auto folder = m_site.home.path() / m_build.folder;
  const bool gone = ::stat((folder / "log").c_str(), &status) != 0 && ::stat(folder.c_str(), &status) != 0;
  if (gone || silence_since(status.st_mtime) > (m_build.pipeline ? week : day)) {
    store_end({});
    return true;
  }
  if (!m_state.run && !m_build.run.repo.empty()) {
    m_state.run = m_build.run;
    m_writes.submit([run = m_build.run](Engine& engine) { engine.add({run}); });
  }
  if (m_state.run) follow_log();
  return false;
}

void FollowedBuild::read_facts() {
  const auto file = m_site.home.open(m_build.folder / "build.xml");
  const auto stamp = file ? stamp_of(status_of(file)) : 0;
  if (std::exchange(m_stamp, stamp) == stamp && (file || m_state.run)) return;
  m_build = read_build(m_site.home, *m_site.following.service.config(), m_site.root_url, m_job, m_number);
  // A job that is deleted and made again counts from 1 again.
  auto& run = m_build.run;
  const auto stored = stored_run();
  if (m_state.run && m_state.run->repo == run.repo) {
    run.id = m_state.run->id;
  } else if (stored && stored->ended() && stored->finished_at != 0 &&
             (run.started_at == 0 || stored->finished_at < run.started_at)) {
    run.id += fmt::format("@{}", run.started_at != 0 ? run.started_at : now());
  }
}

void FollowedBuild::follow_log() {
  const auto file = m_site.home.open(m_build.folder / "log");
  const auto& run = m_state.run.value();
  if (m_log && (!file || status_of(file).st_size <= m_state.offset)) return;
  if (!m_log) m_log.emplace(*m_site.following.reader, m_writes, m_name, matcher(run), true);
  auto& bytes = m_site.following.buffer;
  if (file) ::lseek(file.get(), m_state.offset, SEEK_SET);
  for (int reads = 0; file && reads < reads_per_turn; ++reads) {
    bytes.clear();
    if (!read_more(file, bytes, read_bytes, "the log")) break;
    m_log->feed(bytes);
    m_state.offset += std::ssize(bytes);
  }
  m_log->save(&run, pack(BuildCheckpoint{run, m_state.offset - m_log->pending()}));
}

std::vector<PreparedEvent> FollowedBuild::events_of_end() {
  const auto& run = m_build.run;
  if (!m_build.why_unknown.empty()) throw InputError{m_build.why_unknown};
  if (run.repo.empty()) return {};
  const auto stored = stored_run();
  if (stored && stored->conclusion && stored->started_at == run.started_at && stored->finished_at == run.finished_at)
    return {};
  auto events = prepare_runs(m_site.home, m_build, matcher(run));
  for (auto& event : events) redact_fact(event.fact, *m_site.following.service.patterns());
  const auto config = m_site.following.service.config();
  const auto& repo = config->repo(run.repo);
  if (!repo.clone.empty() || !is_trunk(repo, run)) return events;
  for (auto& commit : read_commits(m_site.home, m_build)) {
    const auto known = find_commit(*m_site.following.reader, commit.repo, commit.sha);
    if (!known || (known->commit.parent.empty() && !commit.parent.empty())) events.push_back({std::move(commit)});
  }
  return events;
}

void FollowedBuild::store_end(std::vector<PreparedEvent> events) {
  if (m_state.run && (!m_build.run.conclusion || m_state.run->repo != m_build.run.repo)) {
    m_state.run->lost = true;
    events.push_back({*m_state.run});
  }
  if (events.empty() && !m_state.run) return;
  m_writes.submit([name = m_name, events = std::move(events)](Engine& engine) {
    delete_log(engine.db(), end_live_log(engine.db(), name, {}));
    for (const auto& event : events) engine.add(event);
  });
  m_writes.wait();
  m_writes.check();
}

/// Our own best report of the build's run.
std::optional<Run> FollowedBuild::stored_run() const {
  auto& db = *m_site.following.reader;
  const auto key = find_run(db, m_build.run.repo, m_build.run.id);
  const auto reports = (key ? load_run(db, *key) : std::nullopt).value_or(StoredRun{}).reports;
  const auto own = std::ranges::find(reports, Trust::forge, &Run::source);
  return own != reports.end() ? std::optional{*own} : std::nullopt;
}

std::shared_ptr<Matcher> FollowedBuild::matcher(const Run& run) const {
  return m_site.following.matchers.of(m_site.following.service.patterns()->for_repo(run.repo));
}

}  // namespace redcause::jenkins
