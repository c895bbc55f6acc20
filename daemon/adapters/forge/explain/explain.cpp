#include "adapters/forge/explain/explain.hpp"

#include <fmt/core.h>

#include "adapters/forge/bot.hpp"
#include "adapters/forge/explain/pull_address.hpp"
#include "adapters/forge/explain/scratch_daemon.hpp"
#include "adapters/forge/intake/conventions.hpp"
#include "adapters/forge/intake/targets.hpp"
#include "adapters/forge/publish/publish.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "base/random_tokens.hpp"

namespace redcause::bot {
namespace {

constexpr std::int64_t least_requests = 30;
constexpr std::int64_t requests_for_each_failed_job = 6;
constexpr std::int64_t requests_to_post = 3;
/// Trunk's failures cost fewer requests than other PRs', so this many of them are read first.
constexpr std::size_t trunk_failures_first = 2;
/// The name that the docs give the bot's status, which is no outside check.
constexpr auto usual_status = "redcause";
constexpr auto disagreement =
    "the `redcause` status is red for a reason that `explain` cannot see, such as a job of another CI system";

bool may_have_failed(const Pipeline& pipeline) {
  return !pipeline.passed && !pipeline.skipped;
}

/// The head's outside checks, which are asked for at most once.
class OutsideChecks {
public:
  OutsideChecks(Repo& repo, const Pull& pull, const std::vector<Pipeline>& pipelines)
      : m_repo{repo}, m_pull{pull}, m_pipelines{pipelines} {}

  const std::vector<Check>& read() {
    if (!m_is_read)
      m_repo.try_part("outside checks", [&] { m_checks = m_repo.forge->outside_checks(m_pull.head, m_pipelines); });
    m_is_read = true;
    return m_checks;
  }

  [[nodiscard]] bool has_failure() {
    return std::ranges::any_of(read(), [](const Check& check) {
      return check.run.failed() && !check.is_remnant && check.run.job != usual_status;
    });
  }

  /// Goes by what has been read.
  [[nodiscard]] bool has_red_status() const {
    return std::ranges::any_of(m_checks,
                               [](const Check& check) { return check.run.failed() && check.run.job == usual_status; });
  }

private:
  Repo& m_repo;
  const Pull& m_pull;
  const std::vector<Pipeline>& m_pipelines;
  std::vector<Check> m_checks;
  bool m_is_read = false;
};

/// Reads what a fair verdict needs, whatever that costs, and then what would add to it, as far as the limit allows.
class Gatherer {
public:
  Gatherer(Repo& repo, std::int64_t pr, OutsideChecks& checks)
      : m_repo{repo}, m_pr{pr}, m_checks{checks}, m_focus{.pr = pr} {}

  void gather(const std::vector<Pipeline>& pipelines) {
    const auto record = announce(m_repo, m_pr, false);
    read_trunk(m_repo, {Task::Kind::trunk, trunk_of(m_repo, record)});
    for (const auto& pipeline : pipelines) {
      if (may_have_failed(pipeline)) read_at_once(m_repo, pipeline);
    }
    // A later pipeline that passed may have replaced one that failed.
    for (const auto& pipeline : pipelines) {
      const auto failed_too = [&](const Pipeline& one) {
        return one.workflow == pipeline.workflow && may_have_failed(one);
      };
      if (pipeline.passed && std::ranges::any_of(pipelines, failed_too)) read_at_once(m_repo, pipeline);
    }

    const auto failed = PullView{record, m_repo.daemon.pull(m_repo.name(), m_pr)}.failed_jobs();
    for (const auto& job : failed) m_focus.jobs.insert(Focus::family(text_at(job, "/job")));
    std::vector<TrunkEvidence> found;
    for_each_base(m_repo, record, failed, [&](const TrunkEvidence& evidence) {
      for (const auto& pipeline : evidence.needed) read_at_once(m_repo, pipeline, &m_focus);
      found.push_back(evidence);
    });

    auto& budget = m_repo.budget;
    budget.max_requests =
        std::max(least_requests, (std::ssize(failed) + 2) * requests_for_each_failed_job) - requests_to_post;
    try {
      read_what_adds(record.pull, pipelines, found);
    } catch (const Throttled&) {
      if (!budget.is_at_max()) throw;
    }
    budget.max_requests = INT64_MAX;
  }

private:
  /// Reads the optional evidence, the most useful first, since it stops wherever the request budget runs out.
  void read_what_adds(const Pull& pull, const std::vector<Pipeline>& pipelines,
                      const std::vector<TrunkEvidence>& found) {
    for (const auto& evidence : found) read_focused(evidence.useful);
    report_checks(m_repo, pull, m_checks.read());
    for (const auto& pipeline : pipelines) read_at_once(m_repo, pipeline);
    for (const auto& evidence : found) {
      const std::span failures{evidence.other_failures};
      read_focused(failures.first(std::min(failures.size(), trunk_failures_first)));
    }
    if (!is_all_proven()) read_other_pulls(pull, pipelines);
    for (const auto& evidence : found) read_focused(evidence.other_failures);
  }

  [[nodiscard]] bool is_all_proven() const {
    return std::ranges::all_of(PullView{{}, m_repo.daemon.pull(m_repo.name(), m_pr)}.failed_jobs(),
                               [](const json::value& job) { return is_true_at(job, "/proven"); });
  }

  /// Those that have lately failed, or been run again, in a workflow that has failed on this PR.
  void read_other_pulls(const Pull& pull, const std::vector<Pipeline>& own) {
    std::set<std::string> workflows;
    for (const auto& pipeline : own) {
      if (!pipeline.failed || !workflows.insert(pipeline.workflow).second) continue;
      std::vector<Pipeline> recent;
      m_repo.try_part("other PRs' runs", [&] { recent = m_repo.forge->branch_pipelines({}, pipeline.workflow, {}); });
      std::erase_if(recent, [&](const Pipeline& one) {
        return (!one.failed && !one.was_rerun) || one.commit == pull.head ||
               m_repo.state.find<CommitRecord>(CommitRecord::key(one.commit));
      });
      read_focused(recent);
    }
  }

  void read_focused(std::span<const Pipeline> pipelines) {
    for (const auto& pipeline : pipelines)
      m_repo.try_part("pipeline " + pipeline.id, [&] { read_at_once(m_repo, pipeline, &m_focus); });
  }

  Repo& m_repo;
  std::int64_t m_pr;
  OutsideChecks& m_checks;
  Focus m_focus;
};

/// A forge may answer a token that lacks a right with an empty list and no error, so probe each right.
void check_rights(Repo& repo) {
  for (const auto& right : repo.forge->rights({.comment = false}, repo.project().default_branch)) {
    try {
      if (!right.is_optional) right.probe();
    } catch (const Throttled&) {
      throw;
    } catch (const NoAnswer&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw InputError{fmt::format("the token is not enough for {}: {}", right.name, error.what())};
    }
  }
}

Pull find_pull(Repo& repo, std::int64_t pr) try { return repo.forge->pull(pr); } catch (const Refused& refusal) {
  if (refusal.status >= 500) throw;
  throw InputError{fmt::format("{}; check the address, and that the token covers this repository", refusal.what())};
}

/// Why there is nothing to do, if that is so.
std::string reason_to_stop(Repo& repo, std::int64_t pr, const std::vector<Pipeline>& pipelines, OutsideChecks& checks,
                           const ExplainOptions& options) {
  if (options.when_done && !std::ranges::all_of(pipelines, &Pipeline::done)) return "its jobs are still running";
  if (options.post && std::ranges::none_of(pipelines, may_have_failed) && !checks.has_failure() &&
      !checks.has_red_status() && !has_comment(repo, pr)) {
    return "nothing has failed";
  }
  return {};
}

}  // namespace

void explain(const ExplainOptions& options) {
  auto [forge, pr] = parse_pull_address(options.url);
  const ScratchDaemon scratch;
  const Config config{.daemon = scratch.socket(), .fresh = now()};
  auto& own = forge.repos.front();
  own.ignore_jobs = {usual_status};
  auto connection = connection_to(config, forge);
  DaemonClient daemon{config};
  StateFile state{scratch.folder() / "state"};
  Repo repo{config, own,  {.once = true, .one_pull = true}, adapter(connection, forge, own.name), connection.budget,
            daemon, state};

  const auto pull = find_pull(repo, pr);
  const auto pipelines = repo.forge->pipelines_of(pull);
  if (pipelines.empty()) check_rights(repo);
  OutsideChecks checks{repo, pull, pipelines};
  if (const auto reason = reason_to_stop(repo, pr, pipelines, checks, options); !reason.empty()) {
    repo.note(fmt::format("PR {} gets no comment now: {}", pr, reason));
    return;
  }
  // A target that is no other PR's branch is a trunk, such as a release's.
  if (!repo.is_trunk(pull.target) && listed_parent(pull) == 0 && repo.forge->pull_from(pull.target) == 0)
    own.trunks = {pull.target};
  notice(repo, pull);
  Gatherer{repo, pr, checks}.gather(pipelines);
  const auto judged = daemon.pull(repo.name(), pr);
  // The service knows more, so its comment must not be replaced by one that finds nothing wrong.
  const bool disagrees =
      checks.has_red_status() && (is_true_at(judged, "/gate/pass") || is_true_at(judged, "/gate/pending"));
  if (options.post && disagrees) {
    repo.note(fmt::format("PR {} gets no comment now: {}", pr, disagreement));
  } else if (options.post) {
    publish(repo, pr);
  } else {
    if (disagrees) print(fmt::format("**This is not all: {}.**\n\n", disagreement));
    print(with_hex_tokens_cut_in_code(daemon.comment(repo.name(), pr)));
  }
}

}  // namespace redcause::bot
