// The facts that redcause is told. docs/api.md describes each field. An empty string or a zero is "not given".
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "model/experiment.hpp"
#include "model/owners_file.hpp"
#include "model/trust.hpp"
#include "model/verdict.hpp"

namespace redcause {

using Files = std::optional<std::vector<std::string>>;

struct Commit {
  std::string repo;
  std::string branch;
  std::string sha;
  std::string parent;
  Time time = 0;
  std::int64_t pr = 0;
  std::string reverts;
  std::string author;
  Files files;
  Trust source = Trust::operator_;
};
BOOST_DESCRIBE_STRUCT(Commit, (), (repo, branch, sha, parent, time, pr, reverts, author, files, source))

enum class PullState : std::uint8_t { open, closed, merged };
BOOST_DESCRIBE_ENUM(PullState, open, closed, merged)

/// One head of a PR.
struct Change {
  std::string repo;
  std::int64_t pr = 0;
  std::string head;
  Time time = 0;
  std::optional<PullState> state;
  std::string branch;
  std::string author;
  Files files;
  std::int64_t parent_pr = 0;
  std::string patch_id;
  std::optional<std::vector<std::string>> required_jobs;
  Trust source = Trust::operator_;
};
BOOST_DESCRIBE_STRUCT(Change, (),
                      (repo, pr, head, time, state, branch, author, files, parent_pr, patch_id, required_jobs, source))

/// Where reports disagree, the later one in this list wins.
enum class Conclusion : std::uint8_t { skipped, success, cancelled, failure, timed_out };
BOOST_DESCRIBE_ENUM(Conclusion, skipped, success, cancelled, failure, timed_out)

/// A log in the store.
struct LogRef {
  Hash content = 0;
  std::int64_t bytes = 0;
  std::int64_t id = 0;  ///< Depends on the order of arrival, so nothing may be decided by it.
};
BOOST_DESCRIBE_STRUCT(LogRef, (), (content, bytes, id))

/// One attempt of one job.
struct Run {
  std::string repo;
  std::string id;
  std::string job;
  std::string commit;
  std::int64_t attempt = 0;
  std::int64_t pr = 0;
  std::string base;
  std::string branch;
  Time started_at = 0;
  Time finished_at = 0;
  std::optional<Conclusion> conclusion;
  std::string url;
  std::string step;
  std::string runner;
  std::optional<bool> required;
  bool lost = false;
  bool summary = false;    ///< It only sums up other jobs.
  bool external = false;   ///< A check from an outside system.
  bool cut_short = false;  ///< Its failure kept later steps from running.
  std::vector<std::string> aliases;
  Trust source = Trust::operator_;
  std::optional<LogRef> log;
  std::optional<LogRef> junit;
  std::optional<Experiments> experiments;

  [[nodiscard]] bool ended() const { return conclusion || lost; }
  [[nodiscard]] bool failed() const { return conclusion ? *conclusion >= Conclusion::failure : lost; }
};
BOOST_DESCRIBE_STRUCT(Run, (),
                      (repo, id, job, commit, attempt, pr, base, branch, started_at, finished_at, conclusion, url, step,
                       runner, required, lost, summary, external, cut_short, aliases, source, log, junit, experiments))

enum class RulingKind : std::uint8_t { flake, breakage, unstable, overrule, culprit, quarantine, fixed };
BOOST_DESCRIBE_ENUM(RulingKind, flake, breakage, unstable, overrule, culprit, quarantine, fixed)

constexpr bool is_about_a_test(RulingKind kind) {
  return kind == RulingKind::quarantine || kind == RulingKind::fixed;
}

/// An operator's ruling: the `annotation` event. The latest one with an id holds.
struct Ruling {
  std::string repo;
  std::string id;
  RulingKind kind = RulingKind::flake;
  std::string signature;  ///< For `flake`, `breakage` and `culprit`.
  std::string job;        ///< For `unstable`; may hold `*`.
  std::string run;        ///< For `overrule`, with `verdict`.
  std::optional<Label> verdict;
  std::string commit;  ///< For `culprit`: the one that brought the failure in.
  std::string test;    ///< For `quarantine` and `fixed`.
  std::string by;
  std::string why;
  std::string url;
  Time time = 0;
  Time expires_at = 0;
  bool withdrawn = false;
  Trust source = Trust::operator_;
};
BOOST_DESCRIBE_STRUCT(Ruling, (),
                      (repo, id, kind, signature, job, run, verdict, commit, test, by, why, url, time, expires_at,
                       withdrawn, source))

using Fact = std::variant<Commit, Change, Run, Ruling, OwnersFile>;

/// A fact as it arrives, with what a run brings along.
struct Event {
  Fact fact;
  std::optional<std::string> log;
  std::string log_file;
  std::vector<std::string> junit;  ///< Reports, as XML.
  std::vector<std::string> junit_files;
};

}  // namespace redcause
