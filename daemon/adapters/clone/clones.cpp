#include "adapters/clone/clones.hpp"

#include <re2/re2.h>

#include "adapters/clone/owners_file.hpp"
#include "adapters/git/commits.hpp"
#include "base/journal.hpp"
#include "service/follow/poller.hpp"
#include "store/facts.hpp"
#include "store/owners.hpp"
#include "store/run_lists.hpp"
#include "store/stream.hpp"
#include "views/codeowners/reader.hpp"

namespace redcause {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int max_commits = 5000;
constexpr std::int64_t recent_runs = 20'000;
constexpr Time oldest_head = 30 * day;
constexpr auto turn = 1s;

class Clone {
public:
  Clone(Service& service, Database& db, const RepoConfig& config, const std::stop_token& stop)
      : m_service{service}, m_db{db}, m_repo{config.name}, m_git{config.clone, stop} {}

  void fetch(std::chrono::seconds interval) {
    if (interval == 0s || Clock::now() < m_next_fetch) return;
    m_next_fetch = Clock::now() + interval;
    succeed({"fetch", "--quiet", "--prune", "origin"});
  }

  /// Returns true if there is more to do.
  bool look(const RepoConfig& config) {
    const auto& trunks = config.trunks;
    if (const auto start = Clock::now(); start >= m_next_listing) {
      const auto refs = succeed({"for-each-ref", "--format=%(objectname) %(committerdate:unix) %(refname)",
                                 "refs/heads", "refs/remotes", "refs/pull/*/head", "refs/merge-requests/*/head"});
      const auto version = last_stream_id(m_db);
      m_next_listing = start + 100 * (Clock::now() - start);
      const auto stamp = hash_of(refs, hash_of(join(trunks, "\n")));
      if (stamp != m_stamp) read_refs(refs, trunks);
      if (stamp != m_stamp || version != m_version) list_runs();
      m_stamp = stamp;
      m_version = version;
    }
    if (const std::pair source{m_main_tip, config.forge}; !m_main_tip.empty() && source != m_owners_source) {
      m_owners_source = source;
      read_owners(config.forge);
    }
    for (const auto end = Clock::now() + turn; !(m_runs.empty() && m_heads.empty()) && Clock::now() < end;) {
      if (m_runs.empty()) {
        describe(m_heads.back(), {});
        m_heads.pop_back();
      } else {
        complete_run(m_runs.back());
        m_runs.pop_back();
      }
    }
    return !(m_runs.empty() && m_heads.empty());
  }

private:
  std::string succeed(std::vector<std::string> words) const {
    auto result = m_git.run(std::move(words));
    if (result.status != 0) throw std::runtime_error{"git failed: " + std::string{trim(result.err)}};
    return std::move(result.out);
  }

  void read_refs(std::string_view refs, std::vector<std::string> trunks) {
    static const RE2 form{
        R"(([0-9a-f]+) (\d+) refs/(?:heads/(.+)|remotes/origin/(?:pr/(\d{1,9})|(.+))|(?:pull|merge-requests)/(\d{1,9})/head))"};
    if (trunks.empty()) trunks = {m_git.default_branch()};
    if (trunks.front().empty()) trunks = {m_git.line({"symbolic-ref", "--quiet", "--short", "HEAD"})};
    const bool is_mirror = m_git.line({"config", "--bool", "remote.origin.mirror"}) == "true";
    std::map<std::string, std::string> tips;
    for (const auto line : split(refs, "\n")) {
      std::string sha, own, fetched_pull, fetched, pull;
      Time made = 0;
      if (!RE2::FullMatch(line, form, &sha, &made, &own, &fetched_pull, &fetched, &pull)) continue;
      if (is_mirror && !fetched.empty()) continue;
      // The remote's branches come later, and replace the clone's own, which a fetch leaves behind.
      const auto branch = own + fetched;
      const auto is_branch = [&](const auto& glob) { return glob_matches(glob, branch); };
      if (!branch.empty() && branch != "HEAD" && std::ranges::any_of(trunks, is_branch)) tips[branch] = sha;
      if (branch.empty()) note_head(std::stoll(pull + fetched_pull), sha, made);
    }
    for (const auto& [branch, tip] : tips) {
      auto& known = m_tips[branch];
      if (known != tip) add_commits(branch, tip, known);
      known = tip;
    }
    m_missing.clear();
    m_main_tip = tips.size() == 1 ? tips.begin()->second : main_tip(tips, trunks.front());
  }

  /// That of the default branch, or else of the trunk that is listed first.
  [[nodiscard]] std::string main_tip(const std::map<std::string, std::string>& tips, const std::string& first) const {
    for (const auto& branch :
         {m_git.default_branch(), m_git.line({"symbolic-ref", "--quiet", "--short", "HEAD"}), first}) {
      if (const auto found = tips.find(branch); found != tips.end()) return found->second;
    }
    return {};
  }

  void read_owners(std::optional<ForgeKind> forge) try {
    auto file = owners_file_at(m_git, m_main_tip, forge);
    const auto known = load_owners_file(m_db, m_repo).value_or(OwnersFile{});
    // The bot may have sent it, and knows the forge better than our guess.
    if (file.path == known.path && file.text == known.text && (!forge || file.path.empty() || forge == known.forge))
      return;
    file.repo = m_repo;
    for (const auto& message : owners_complaints(file)) journal(m_repo + ": " + message);
    store({std::move(file)});
  } catch (const StoreError&) {
    throw;
  } catch (const std::runtime_error& error) {
    journal(m_repo + ": " + error.what());
  }

  /// A head that moves while we watch was pushed now. For the others, the commit's time is the best guess.
  void note_head(std::int64_t pr, const std::string& sha, Time made) {
    const auto before = std::exchange(m_pulls[pr], sha);
    if (before == sha || (m_stamp == 0 && made < now() - oldest_head)) return;
    Change change{.repo = m_repo,
                  .pr = pr,
                  .head = sha,
                  .time = m_stamp == 0 ? std::min(made, now()) : now(),
                  .source = Trust::forge};
    if (!before.empty()) store({change});
    m_heads.push_back(std::move(change));
  }

  void add_commits(const std::string& branch, const std::string& tip, const std::string& known) {
    std::vector<Fact> facts;
    for (auto& commit :
         first_parents(m_git, {.repo = m_repo, .branch = branch, .source = Trust::forge}, tip, known, max_commits)) {
      facts.emplace_back(std::move(commit));
    }
    std::ranges::reverse(facts);
    store(std::move(facts));
  }

  void list_runs() {
    m_runs.clear();
    std::set<std::pair<RunKey, bool>> still_done;
    for (const auto& run : recent_pull_runs(m_db, m_repo, recent_runs)) {
      m_done.contains(run) ? void(still_done.insert(run)) : m_runs.push_back(run.first);
    }
    m_done = std::move(still_done);
  }

  /// Adds the base and the change that a run lacks. They get no more trust than the run has, or they would confirm what
  /// only a job has claimed.
  void complete_run(RunKey key) {
    const auto stored = load_run(m_db, key);
    if (!stored || m_missing.contains(stored->run.commit)) return;
    const auto& run = stored->run;
    const auto source = std::min(run.source, Trust::forge);
    const auto change = find_change(m_db, m_repo, stored->facts.pr, run.commit);
    if (run.base.empty() || !change || !change->files) {
      const auto base = merge_base(run.commit);
      if (base.empty()) {
        m_missing.insert(run.commit);
        return;
      }
      const auto first_run = first_start_on(m_db, m_repo, run.commit, stored->facts.trust);
      describe({.repo = m_repo,
                .pr = stored->facts.pr,
                .head = run.commit,
                .time = first_run.value_or(now()),
                .source = source},
               base);
      if (run.base.empty() && base != run.commit) {
        store({Run{.repo = m_repo,
                   .id = run.id,
                   .job = run.job,
                   .commit = run.commit,
                   .pr = run.pr,
                   .base = base,
                   .branch = run.branch,
                   .source = source}});
      }
    }
    m_done.emplace(key, stored->facts.trusted());
  }

  /// The newest commit that the head shares with any trunk. It is the head itself once that is merged.
  [[nodiscard]] std::string merge_base(const std::string& head) const {
    std::vector<std::string> words{"merge-base", head};
    for (const auto& [branch, tip] : m_tips) words.push_back(tip);
    return is_commit_id(head) && !m_tips.empty() ? m_git.line(std::move(words)) : "";
  }

  void describe(Change change, const std::string& base) {
    if (const auto known = find_change(m_db, m_repo, change.pr, change.head); known && is_trusted(known->source)) {
      if (known->files) return;
      change.time = known->time;
      change.source = Trust::forge;
    }
    describe_change(m_git, change, base.empty() ? merge_base(change.head) : base, change.head);
    store({std::move(change)});
  }

  void store(std::vector<Fact> facts) {
    m_service.writer().write([&](Engine& engine) {
      for (const auto& fact : facts) engine.add({fact});
    });
  }

  Service& m_service;
  Database& m_db;
  std::string m_repo;
  Git m_git;
  Clock::time_point m_next_fetch, m_next_listing;
  Hash m_stamp = 0;
  std::int64_t m_version = 0;
  std::map<std::string, std::string> m_tips;
  std::string m_main_tip;
  std::pair<std::string, std::optional<ForgeKind>> m_owners_source;  // The commit and the setting last read.
  std::map<std::int64_t, std::string> m_pulls;
  std::vector<Change> m_heads;
  std::vector<RunKey> m_runs;
  std::set<std::pair<RunKey, bool>> m_done;  // With whether it was trusted then.
  std::set<std::string> m_missing;           // Heads that the clone lacks, until it is next fetched.
};

class Clones {
public:
  explicit Clones(Service& service) : m_service{service} {}

  bool look(const std::stop_token& stop) {
    bool more = false;
    const auto config = m_service.config();
    for (const auto& repo : config->repos) {
      if (repo.clone.empty()) continue;
      auto& clone = m_clones[repo.name + '\n' + repo.clone];
      const bool worked = m_complaints.attempt(repo.clone, [&] {
        if (!m_db) m_db = open_for_reading(config->db);
        if (!clone) clone.emplace(m_service, *m_db, repo, stop);
        m_complaints.attempt("fetching " + repo.clone, [&] { clone->fetch(std::chrono::seconds{repo.fetch_seconds}); });
        more = clone->look(repo) || more;
      });
      if (!worked) clone.reset();
    }
    return more;
  }

private:
  Service& m_service;
  std::unique_ptr<Database> m_db;
  std::map<std::string, std::optional<Clone>> m_clones;
  Complaints m_complaints;
};

}  // namespace

std::jthread follow_clones(Service& service) {
  return start_polling(
      [clones = std::make_shared<Clones>(service)](const std::stop_token& stop) { return clones->look(stop); });
}

}  // namespace redcause
