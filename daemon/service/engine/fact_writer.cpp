#include "service/engine/fact_writer.hpp"

#include "service/engine/outbox.hpp"
#include "service/engine/scanner_hash.hpp"
#include "store/facts.hpp"
#include "store/flake_history.hpp"
#include "store/judgements.hpp"
#include "store/owners.hpp"
#include "store/pattern_sets.hpp"
#include "store/renamed_signatures.hpp"
#include "store/reports.hpp"
#include "store/run_lists.hpp"
#include "store/trunk_layout.hpp"
#include "store/trunks.hpp"
#include "verdict/merge_reports.hpp"

namespace redcause {
FactWriter::FactWriter(Database& db, const JudgeSettings& settings, Pending& pending)
    : m_db{db}, m_settings{settings}, m_pending{pending}, m_fleet{load_fleet_config(db)} {}

void FactWriter::join(const FleetConfig& fleet) {
  save_fleet_config(m_db, m_fleet = fleet);
}

void FactWriter::add(const PreparedEvent& event) {
  bool is_new = false;
  if (const auto* commit = std::get_if<Commit>(&event.fact)) is_new = add_commit(*commit);
  if (const auto* change = std::get_if<Change>(&event.fact)) is_new = add_change(*change);
  if (const auto* run = std::get_if<Run>(&event.fact)) is_new = add_run(*run, event);
  if (const auto* ruling = std::get_if<Ruling>(&event.fact)) is_new = add_ruling(*ruling);
  if (const auto* file = std::get_if<OwnersFile>(&event.fact)) is_new = save_owners_file(m_db, *file);
  if (is_new && m_fleet.role != FleetRole::none && !event.from_fleet) queue_for_fleet(m_db, event, m_fleet);
}

bool FactWriter::add_commit(Commit report) {
  const auto repo = report.repo;
  const auto sha = report.sha;
  const bool new_trunk = is_trusted(report.source) && add_trunk(m_db, repo, report.branch);
  const auto before = find_commit(m_db, repo, sha);
  auto reports = load_commit_reports(m_db, repo, sha);
  if (!add_report(reports, std::move(report))) return false;
  const auto commit = merged(reports);
  save_commit(m_db, commit, reports, before ? before->position : 0);
  if (!is_trusted(commit.source)) return true;

  save_trunk_paths(m_db, commit);
  TrunkLayout layout{m_db, repo};
  layout.place(commit, before ? before->commit.parent : "");
  if (before) touch(before->commit, before->position);
  touch(commit, position_of(m_db, repo, sha));
  follow_moves(repo, layout.moved());
  refresh_all(runs_on_commit(m_db, repo, sha));
  if (new_trunk) refresh_all(runs_without_lane(m_db, repo));
  return true;
}

void FactWriter::touch(const Commit& commit, Position position) {
  auto& backlog = m_pending.backlog;
  backlog.touch(Topic::commit, key_of(commit.repo, commit.sha));
  backlog.touch(Topic::layout, 0, position);
  if (commit.pr != 0) backlog.touch(Topic::landings, key_of(commit.repo, commit.pr));
  if (!commit.reverts.empty()) backlog.touch(Topic::reverts, key_of(commit.repo, commit.reverts));
}

void FactWriter::follow_moves(const std::string& repo, const std::map<std::string, Position>& moved) {
  std::vector<RunKey> runs;
  for (const auto& [sha, from] : moved) {
    if (const auto placed = find_commit(m_db, repo, sha)) touch(placed->commit, placed->position);
    m_pending.backlog.touch(Topic::layout, 0, from);
    const auto there = runs_at_position(m_db, from > 0 ? from : off_trunk_position(repo, sha));
    runs.insert(runs.end(), there.begin(), there.end());
  }
  refresh_all(runs);
}

bool FactWriter::add_change(Change report) {
  auto reports = load_change_reports(m_db, report.repo, report.pr, report.head);
  const auto former_patch = reports.empty() ? "" : merged(reports).patch_id;
  if (!add_report(reports, std::move(report))) return false;
  const auto change = merged(reports);
  const auto& repo = change.repo;
  save_change(m_db, change, reports);
  m_pending.backlog.touch(Topic::change, key_of(repo, change.head));
  m_pending.backlog.touch(Topic::pull, key_of(repo, change.pr));
  for (const auto& patch : {former_patch, change.patch_id}) {
    if (!patch.empty()) m_pending.backlog.touch(Topic::patch, key_of(repo, patch));
  }
  m_pending.pulls.emplace(repo, change.pr);
  refresh_all(runs_on_commit(m_db, repo, change.head));
  return true;
}

bool FactWriter::add_ruling(Ruling report) {
  auto reports = load_ruling_reports(m_db, report.repo, report.id);
  const auto before = reports;
  if (!add_report(reports, std::move(report))) return false;
  const auto ruling = merged(reports);
  save_ruling(m_db, ruling, reports);
  m_pending.rulings_changed = true;
  if (!before.empty()) queue_concerned(merged(before));
  queue_concerned(ruling);
  return true;
}

void FactWriter::queue_concerned(const Ruling& ruling) {
  if (!in_force(ruling)) return;
  for (const auto& form : under_every_signature(m_db, ruling)) {
    for (const auto run : runs_concerned(m_db, form)) m_pending.backlog.add(run);
    touch_quarantine(m_db, m_pending.backlog, form);
  }
}

void FactWriter::signature_renamed(const Ruling& ruling) {
  m_pending.rulings_changed = true;
  queue_concerned(ruling);
}

bool FactWriter::add_run(Run report, const PreparedEvent& event) {
  if (event.log) report.log = {event.log->content, event.log->bytes};
  if (event.junit) report.junit = {event.junit->content};
  std::vector<Run> reports;
  const auto before = gather(report, reports);
  if (auto trial = reports; !reports.empty() && !add_report(trial, report)) {
    if (event.log_id != 0) delete_log(m_db, event.log_id);
    return false;
  }
  store_logs(report, event);
  const auto count = reports.size();
  const auto worst =
      reports.empty() ? std::array<std::optional<LogRef>, 2>{} : std::array{reports.back().log, reports.back().junit};
  add_report(reports, std::move(report));
  for (const auto& displaced : worst) {
    if (displaced && reports.size() == count) delete_log(m_db, displaced->id);
  }
  place(before ? &*before : nullptr, std::move(reports));
  return true;
}

/// Finds the run that a report is of. Where its aliases show several to be one, the others go into it.
std::optional<StoredRun> FactWriter::gather(const Run& report, std::vector<Run>& reports) {
  std::vector ids{report.id};
  if (is_trusted(report.source)) ids.insert(ids.end(), report.aliases.begin(), report.aliases.end());
  std::optional<StoredRun> found;
  for (const auto& id : ids) {
    const auto key = find_run(m_db, report.repo, id);
    auto stored = key && (!found || found->facts.key != *key) ? load_run(m_db, *key) : std::nullopt;
    if (!stored) continue;
    if (!found) {
      reports = stored->reports;
      found = std::move(stored);
      continue;
    }
    for (const auto& other : stored->reports) add_report(reports, other);
    remove(*stored);
  }
  return found;
}

void FactWriter::store_logs(Run& report, const PreparedEvent& event) {
  if (event.junit && report.junit) report.junit->id = save_log(m_db, *event.junit);
  if (event.log && report.log) report.log->id = save_log(m_db, *event.log, event.log_id);
  for (const auto* scanned : {&event.log, &event.junit}) {
    if (!*scanned) continue;
    const auto scanner = (*scanned)->scanner;
    if (scanner == scanner_hash(event.patterns->hash())) {
      remember(*event.patterns);
    } else {
      save_unknown_pattern_set(m_db, scanner);
    }
  }
}

void FactWriter::remember(const PatternSet& patterns) {
  const auto scanner = scanner_hash(patterns.hash());
  if (m_known_patterns.insert(scanner).second) save_pattern_set(m_db, scanner, patterns.text());
}

void FactWriter::remove(const StoredRun& run) {
  Judgement none;
  save_judgement(m_db, m_pending.backlog, run, none, {});
  m_pending.runs.remove(run);
  if (run.facts.pr != 0) m_pending.pulls.emplace(run.run.repo, run.facts.pr);
}

void FactWriter::refresh(RunKey key) {
  if (const auto stored = load_run(m_db, key)) place(&*stored, stored->reports);
}

void FactWriter::refresh_all(const std::vector<RunKey>& keys) {
  for (const auto key : keys) refresh(key);
}

void FactWriter::place(const StoredRun* before, std::vector<Run> reports) {
  StoredRun after{.reports = std::move(reports)};
  const auto& run = after.run = merged(after.reports);
  const auto& kin = family(run);
  std::vector<LogId> logs;
  for (const auto& ref : {run.log, run.junit}) {
    if (ref) logs.push_back(ref->id);
  }
  if (has_unconfirmed_output(run, after.reports)) logs.clear();
  const auto digest = load_digest_keys(m_db, logs);
  auto& facts = after.facts = {.key = before != nullptr ? before->facts.key : 0,
                               .id = run.id,
                               .trust = std::min(run.source, Trust::forge),
                               .commit = run.commit,
                               .family = key_of(run.repo, kin.name),
                               .shard = kin.shard,
                               .shards = kin.shards,
                               .attempt = run.attempt,
                               .conclusion = run.conclusion,
                               .scanned = !logs.empty(),
                               .printed = digest.printed,
                               .passed = digest.passed,
                               .skipped = digest.skipped,
                               .listing = digest.listing};
  choose_lane(run, after.announced_by(), facts);
  facts.position = position_of(m_db, run.repo, facts.lane == Lane::trunk ? run.commit : run.base);
  facts.time = run.finished_at != 0 ? run.finished_at : run.started_at;
  if (facts.time == 0) facts.time = commit_time(m_db, run.repo, run.commit);
  facts.started = run.started_at != 0 ? run.started_at : facts.time;
  after.in_history = counts_in_history(run, after.reports);
  after.judged = run.failed() || (digest.recovered && run.ended());
  if (before != nullptr) {
    facts.failure_keys = before->facts.failure_keys;
    if (before->facts.pr != 0) m_pending.pulls.emplace(run.repo, before->facts.pr);
  }
  if (facts.pr != 0) m_pending.pulls.emplace(run.repo, facts.pr);
  m_pending.runs.save(before, after);
}

void FactWriter::choose_lane(const Run& run, Trust announced_by, RunFacts& facts) {
  facts.pr = run.pr;
  const bool on_trunk = run.pr == 0 && is_trunk(m_db, run.repo, run.branch);
  if (run.pr == 0 && !on_trunk) facts.pr = pull_with_head(m_db, run.repo, run.commit, announced_by);
  const bool unnamed_trunk = facts.pr == 0 && run.branch.empty() && position_of(m_db, run.repo, run.commit) > 0;
  facts.lane = facts.pr != 0 ? Lane::pull : on_trunk || unnamed_trunk ? Lane::trunk : Lane::other;
}

const Family& FactWriter::family(const Run& run) {
  constexpr std::size_t max_remembered = 10'000;
  const auto key = key_of(run.repo, run.job);
  if (const auto found = m_families.find(key); found != m_families.end()) return found->second;
  if (m_families.size() >= max_remembered) m_families.clear();
  return m_families[key] = family_of(run.repo, run.job, m_settings.families);
}

}  // namespace redcause
