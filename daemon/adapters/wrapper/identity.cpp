#include "adapters/wrapper/identity.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/git/commits.hpp"
#include "adapters/wrapper/ci_systems.hpp"
#include "base/error.hpp"

namespace redcause {
namespace {

/// Enough to bridge the commits that land between two builds.
constexpr int commits_reported = 50;

void apply(const Run& given, Job& job) {
  auto& run = job.run;
  for (const auto field : {&Run::repo, &Run::job, &Run::commit, &Run::base, &Run::branch, &Run::url, &Run::step}) {
    if (!(given.*field).empty()) run.*field = given.*field;
  }
  if (given.attempt != 0) run.attempt = given.attempt;
  if (given.pr != 0 || !given.branch.empty()) run.pr = given.pr;
  if (!given.id.empty()) run.id = given.id;
  // Some systems number builds for each job, and one job may wrap several commands. On GitHub, `--id` is the forge's
  // own id of the job, which must stay as it is.
  const bool needs_name = job.id_is_shared ? given.id.empty() : !given.job.empty();
  if (needs_name && !run.id.empty()) run.id += '/' + run.job;
}

/// The commit that the remote's branch is at now, fetched if it is missing. No ref or file of the checkout changes.
/// `origin/BRANCH` will not do, since a reused workspace may not have updated it for weeks.
std::string fresh_tip(const Git& git, const std::string& branch) {
  const ProgramOptions limit{.patience = std::chrono::seconds{20}};
  const auto ref = "refs/heads/" + branch;
  const auto listed = run_captured({"git", "ls-remote", "origin", ref}, limit).out;
  auto tip = listed.substr(0, listed.find('\t'));
  if (!is_commit_id(tip)) return {};
  // A shallow clone could fetch all of history, and still not find the merge base.
  if (git.run({"cat-file", "-e", tip}).status != 0 && git.line({"rev-parse", "--is-shallow-repository"}) == "false") {
    run_captured({"git", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
                  "--no-recurse-submodules", "--refmap=", "origin", ref},
                 limit);
  }
  return tip;
}

/// A PR is often tested as a merge, whose parents say what was really merged with what.
void find_head_and_base(const Git& git, const std::string& here, Job& job) {
  auto& run = job.run;
  const auto built = here.empty() ? job.checked_out : here;
  auto parents = run.commit == built ? std::vector<std::string>{} : git.parents(built);
  if (run.commit.empty() && parents.size() == 2) {
    const auto subject = git.line({"log", "-1", "--no-show-signature", "--format=%s", built});
    if (subject == fmt::format("Merge commit '{}' into HEAD", parents[1])) run.commit = parents[0];
    if (subject == fmt::format("Merge {} into {}", parents[1], parents[0])) run.commit = parents[1];
  }
  if (run.commit.empty()) run.commit = job.checked_out.empty() ? here : job.checked_out;
  if (!run.base.empty()) return;
  if (parents.size() == 2 && std::erase(parents, run.commit) == 1) {
    run.base = parents.front();
  } else if (built == run.commit || job.checked_out == run.commit) {
    const auto target = job.target.empty() ? job.default_branch : job.target;
    run.base = job.merge_base;
    for (const auto& name : target.empty() ? std::vector<std::string>{"main", "master"} : std::vector{target}) {
      if (!run.base.empty() || here.empty() || !is_commit_id(run.commit)) break;
      if (const auto tip = fresh_tip(git, name); !tip.empty()) run.base = git.line({"merge-base", run.commit, tip});
    }
  }
}

Change change_of(const Git& git, const std::string& here, const Job& job) {
  const auto& run = job.run;
  Change change{.repo = run.repo,
                .pr = run.pr,
                .head = run.commit,
                .time = commit_time(git, run.commit),
                .branch = job.target,
                .author = job.author};
  if (const auto parents = git.parents(here); parents.size() == 2 && std::ranges::count(parents, run.commit) > 0) {
    describe_change(git, change, run.base, here);
  } else if (is_commit_id(run.base) && change.time != 0) {
    describe_change(git, change, git.line({"merge-base", run.base, run.commit}), run.commit);
  }
  // Date the head by when its build was triggered. Its commit's date may be long before the push, and the present time
  // would let a late job make an old head the newest.
  if (job.triggered_at != 0 && change.time != 0) change.time = job.triggered_at;
  return change;
}

/// A run with uncommitted edits says nothing of the commit, its branch or its PR, nor of other edits.
void set_apart_if_edited(const Git& git, Run& run) {
  const auto edits = git.run({"diff", "--binary", "--no-ext-diff", "--no-textconv", "HEAD"}).out;
  if (edits.empty()) return;
  run.commit += "-modified-" + to_hex(hash_of(edits)).substr(0, 8);
  run.branch = (run.pr != 0 ? fmt::format("PR {}", run.pr) : run.branch) + " (modified)";
  run.pr = 0;
}

bool is_trunk(const Job& job, const std::vector<std::string>& trunks) {
  const auto& branch = job.run.branch;
  const bool is_default =
      job.default_branch.empty() ? branch == "main" || branch == "master" : branch == job.default_branch;
  return is_default || std::ranges::any_of(trunks, [&](const auto& glob) { return glob_matches(glob, branch); });
}

void require(const std::string& value, std::string_view what, std::string_view flag) {
  if (value.empty()) throw InputError{fmt::format("cannot tell the {}; give {}", what, flag)};
}

}  // namespace

Identity identify(const Given& given, const std::string& unique) {
  const Git git;
  const auto here = git.line({"rev-parse", "--verify", "--quiet", "HEAD"});
  const auto in_ci = job_in_environment();
  auto job = in_ci.value_or(Job{});
  auto& run = job.run;
  apply(given.run, job);
  // A branch's name or a short id would match nothing in the daemon's history.
  for (auto* named : {&run.base, &run.commit}) {
    if (named->empty() || is_commit_id(*named)) continue;
    const auto id = git.line({"rev-parse", "--verify", "--quiet", "--end-of-options", *named + "^{commit}"});
    if (!id.empty()) *named = id;
  }
  if (!run.step.empty()) require(run.id, "run that this step belongs to", "--id");
  if (run.id.empty()) run.id = unique;
  if (run.job.empty()) run.job = given.program;
  if (run.repo.empty()) run.repo = repo_in_url(git.line({"config", "remote.origin.url"}));
  require(run.repo, "repository", "--repo");
  if (job.default_branch.empty() && !here.empty()) job.default_branch = git.default_branch();

  Identity identity{.warning = job.warning};
  if (job.name_is_shared && given.run.job.empty()) {
    // Matrix legs share this name, so the run is untrusted: one leg's pass must not look like a retry of another's
    // failure.
    run.source = Trust::job;
    if (given.run.id.empty()) {
      run.id += '/' + run.runner;
      identity.warning =
          "the workflow has a matrix, so this run is no evidence until --id or --job tells its legs apart";
    }
  }
  if (run.pr != 0) {
    run.branch.clear();
    find_head_and_base(git, here, job);
  } else {
    if (run.commit.empty()) run.commit = job.checked_out.empty() ? here : job.checked_out;
    if (run.branch.empty() && run.commit == here) run.branch = git.line({"symbolic-ref", "--quiet", "--short", "HEAD"});
  }
  // Outside CI, the files may not be those of the commit.
  if (!in_ci && given.run.commit.empty()) set_apart_if_edited(git, run);
  if (run.pr != 0) {
    if (auto change = change_of(git, here, job); change.time != 0) identity.facts.emplace_back(std::move(change));
  } else if (is_trunk(job, given.trunks)) {
    auto commits = first_parents(git, {.repo = run.repo, .branch = run.branch}, run.commit, {}, commits_reported);
    std::ranges::move(commits, std::back_inserter(identity.facts));
  }
  require(run.commit, "commit", "--commit");
  identity.run = std::move(run);
  return identity;
}

}  // namespace redcause
