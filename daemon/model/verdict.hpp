#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/failure.hpp"

namespace redcause {

/// Worst first. The last two excuse a run.
enum class Label : std::uint8_t { introduced, unknown, upstream, flaky };
BOOST_DESCRIBE_ENUM(Label, introduced, unknown, upstream, flaky)

constexpr bool excuses(Label label) {
  return label >= Label::upstream;
}

/// Most pressing first.
enum class Action : std::uint8_t { fix, wait, rebase, retry, none };
BOOST_DESCRIBE_ENUM(Action, fix, wait, rebase, retry, none)

/// The rule, or the weightiest evidence, that decided. docs/verdicts.md explains each.
enum class Reason : std::uint8_t {
  no_evidence,
  no_log,
  nothing_recognised,
  lost,
  unconfirmed,
  log_cut,
  base_unknown,
  base_untested,
  single_timeout,
  maybe_flaky,
  merge_conflict,
  new_flake,
  reverted_landing,
  inherited,
  base_passed,
  touches_failing_code,
  repeats,
  passed_on_retry,
  infrastructure,
  outage,
  flaked_at_base,
  known_flake,
  passed_on_later_commits,
  broken_at_base,
  broken_around_base,
  broken_at_the_time,
  others_fail_alike,
  passed_on_other_base,
  environment,
  stale_base,
  ruled_flake,
  ruled_breakage,
  unstable_job,
  overruled,
  external,
  new_lines,
  quarantined,
};
BOOST_DESCRIBE_ENUM(Reason, no_evidence, no_log, nothing_recognised, lost, unconfirmed, log_cut, base_unknown,
                    base_untested, single_timeout, maybe_flaky, merge_conflict, new_flake, reverted_landing, inherited,
                    base_passed, touches_failing_code, repeats, passed_on_retry, infrastructure, outage, flaked_at_base,
                    known_flake, passed_on_later_commits, broken_at_base, broken_around_base, broken_at_the_time,
                    others_fail_alike, passed_on_other_base, environment, stale_base, ruled_flake, ruled_breakage,
                    unstable_job, overruled, external, new_lines, quarantined)

/// A commit's place on trunk: a child's is its parent's plus one. Only differences mean anything.
/// Chains of commits that are not known to join lie far apart. Zero and below are "not on trunk".
using Position = std::int64_t;

/// Further than any two commits of one chain are apart, and nearer than another chain.
constexpr Position whole_chain = Position{1} << 28U;

/// Whether both commits are on one chain of trunk, and the first is the newer.
constexpr bool is_after(Position position, Position other) {
  return other > 0 && position > other && position - other < whole_chain;
}

/// A number for each thing that can cause a failure.
struct Causes {
  double change = 1;
  double trunk = 1;
  double environment = 1;
  double chance = 1;
};
BOOST_DESCRIBE_STRUCT(Causes, (), (change, trunk, environment, chance))

/// One piece of evidence, and the factors by which it multiplies each cause's odds.
struct Weight {
  std::string name;
  std::string text;
  Causes factors;
};
BOOST_DESCRIBE_STRUCT(Weight, (), (name, text, factors))

/// The most blame at which an author is told that a failure is probably not theirs.
constexpr double reassuring_blame = 0.1;

/// What judging makes of one failure, or of a whole run.
struct Decision {
  Label label = Label::unknown;
  Reason reason = Reason::no_evidence;
  Action action = Action::retry;
  bool provisional = false;
  bool proven = false;  ///< It is an excuse, and rests on proof. docs/verdicts.md lists the proofs.
  double blame = 0.5;   ///< The chance that the change is the cause.
  std::string explanation;
  std::string to_prove;               ///< For an excuse that is only likely: what would prove it.
  std::vector<std::string> evidence;  ///< Run ids.
  std::string rebase_onto;            ///< The first commit known to help.
  std::string broken_at;              ///< A trunk commit inside the window that explains it.
  Hash broken_in = 0;                 ///< The family that failed there.
  std::vector<Weight> weights;        ///< The starting odds first. Empty if a certain rule decided.
};
BOOST_DESCRIBE_STRUCT(Decision, (),
                      (label, reason, action, provisional, proven, blame, explanation, to_prove, evidence, rebase_onto,
                       broken_at, broken_in, weights))

struct JudgedFailure {
  Failure failure;
  Decision decision;
};
BOOST_DESCRIBE_STRUCT(JudgedFailure, (), (failure, decision))

struct Verdict {
  Decision decision;
  bool masked = false;
  std::string not_run;  ///< If it is masked: what did not run, as a sentence.
  std::vector<JudgedFailure> failures;
};
BOOST_DESCRIBE_STRUCT(Verdict, (), (decision, masked, not_run, failures))

/// What must be equal for two failures of a repository to be the same one.
/// A guessed line says too little alone, so the unexplained lines around it must agree too.
inline Hash identity_of(const Failure& failure, std::string_view repo) {
  return hash_of(repo, failure.kind == Kind::opaque ? failure.variant : failure.signature);
}

/// Explanations put all text from events between backticks, so that a comment can show it as code and nothing more.
inline std::string backticked(std::string_view text) {
  auto result = printable(text, 300);
  std::ranges::replace(result, '`', '\'');
  return '`' + result + '`';
}

/// A commit id as people write it.
inline std::string short_sha(std::string_view sha) {
  const bool is_hash = sha.size() >= 32 && sha.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return std::string{is_hash ? sha.substr(0, 7) : sha};
}

}  // namespace redcause
