#include <fmt/core.h>

#include "adapters/forge/intake/conventions.hpp"
#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t max_log_bytes = std::size_t{200} << 20U;
constexpr std::size_t max_checkout_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_listed = 1000;
constexpr int max_log_tries = 6;
/// How long after its job a log may be yet to appear, and for how much of that we keep the failure back.
constexpr Time log_delay = 15 * minute;
constexpr Time log_wait = minute;

struct JobRecord {
  std::string id;
  std::string job;  ///< Only while it is going.
  Hash sent = 0;
  std::int64_t attempt = 0;
  std::optional<Conclusion> conclusion;
  bool lost = false;
  bool revived = false;  ///< It was skipped, and then ran after all under the same id.
  std::string base;      ///< If its own log shows another than the pipeline's.
  bool log_settled = false;
  int log_tries = 0;
};
BOOST_DESCRIBE_STRUCT(JobRecord, (), (id, job, sent, attempt, conclusion, lost, revived, base, log_settled, log_tries))

struct PipelineRecord {
  std::optional<std::string> stamp;
  std::optional<Subject> subject;
  std::string base;
  bool base_sought = false;
  std::vector<JobRecord> jobs;

  static std::string key(const std::string& id) { return "pipeline/" + id; }
};
BOOST_DESCRIBE_STRUCT(PipelineRecord, (), (stamp, subject, base, base_sought, jobs))

/// Passing logs show which alarming lines are harmless, and which tests were skipped. A few of each job are enough.
struct Sampling {
  std::int64_t taken = 0;
  std::int64_t passes_to_skip = 0;
};
BOOST_DESCRIBE_STRUCT(Sampling, (), (taken, passes_to_skip))

class PipelineReader {
public:
  PipelineReader(Repo& repo, std::string id)
      : m_repo{repo}, m_id{std::move(id)}, m_record{repo.state.load<PipelineRecord>(PipelineRecord::key(m_id))} {}

  Outcome read() {
    try {
      return read_all();
    } catch (...) {
      save();  // The logs that were sent need not be fetched again.
      throw;
    }
  }

private:
  using Kind = Subject::Kind;

  Outcome read_all() {
    const auto pipeline = fetch();
    if (pipeline && !m_record.subject) m_record.subject = subject_of(*pipeline);
    std::vector<Job> jobs;
    if (m_record.subject && subject().kind != Kind::nothing) {
      if (pipeline) place(*pipeline);
      if (pipeline) jobs = m_repo.forge->jobs(*pipeline);
      std::erase_if(jobs, [&](const Job& job) { return m_repo.ignores(job.run.job) || is_left_to_pull(job); });
      report(jobs, !pipeline || pipeline->done);
    }
    if (pipeline) m_record.stamp = pipeline->stamp;
    save();
    if (!pipeline || subject().kind == Kind::nothing) return std::nullopt;

    const auto pr = subject().pr != 0 ? subject().pr : m_head.pr;
    if (pr != 0) m_repo.state.add({Task::Kind::publish, std::to_string(pr), Rank::publish});
    if (pr != 0 && pipeline->failed && pipeline->created_at >= m_repo.history_until())
      m_repo.state.add({Task::Kind::checks, std::to_string(pr), Rank::watch});
    if (m_next_log_try != 0) return Again{Rank::news, now() + m_next_log_try};
    const bool ended = pipeline->done && std::ranges::all_of(jobs, [](const Job& job) { return job.run.ended(); });
    if (ended || now() > pipeline->created_at + 40 * day) return std::nullopt;
    return m_repo.watch(pipeline->created_at, 0.1);
  }

  /// Nothing if it was deleted.
  std::optional<Pipeline> fetch() try {
    if (auto listed = m_repo.listed.extract(m_id)) return std::move(listed.mapped());
    return m_repo.forge->pipeline(m_id);
  } catch (const Refused& refusal) {
    if (!refusal.is_gone()) throw;
    m_repo.forge->project();  // Throws if it is our access that has gone.
    return std::nullopt;
  }

  /// A comment or another workflow starts a run in trunk's name, but it may build anything.
  Subject subject_of(const Pipeline& pipeline) {
    auto found = m_repo.forge->subject_of(pipeline);
    const bool named_trunk = found.kind == Kind::branch && m_repo.is_trunk(found.branch);
    return named_trunk && std::ranges::count(m_repo.config.trunk_events, pipeline.event) == 0 ? Subject{} : found;
  }

  [[nodiscard]] const Subject& subject() const { return *m_record.subject; }

  void place(const Pipeline& pipeline) {
    m_on_trunk = subject().kind == Kind::branch && m_repo.is_trunk(subject().branch);
    if (m_on_trunk) return;
    const auto pr = subject().pr;
    if (subject().kind == Kind::queue && pr != 0) {
      auto record = announce(m_repo, pr, false);
      if (pipeline.created_at >= record.queued_at) {
        record.queued_commit = subject().commit;
        record.queued_at = pipeline.created_at;
        m_repo.state.save(PullRecord::key(pr), record);
      }
    }
    m_head = m_repo.state.load<HeadRecord>(HeadRecord::key(subject().commit));
    if (subject().kind == Kind::pull && pr != 0) {
      m_trunk = trunk_of(m_repo, announce_head(m_repo, pr, subject().commit, pipeline.created_at));
      m_head.pr = pr;
    } else {
      m_trunk = trunk_of(m_repo, m_repo.state.load<PullRecord>(PullRecord::key(m_head.pr)));
    }
    // A queue's base is the entry ahead of it, which is on trunk once that has landed.
    if (m_record.base.empty())
      m_record.base = subject().kind == Kind::queue ? subject().built_on : base_from(subject().built_on);
  }

  std::string base_from(const std::string& sha) {
    auto base = trunk_base(m_repo, m_trunk, sha);
    // Trunk has merged the head since, so where it branched off is no longer known.
    return base == subject().commit ? "" : base;
  }

  /// The build of a PR's branch is not the build of the PR, so its pass must neither hide nor excuse that one's
  /// failure.
  [[nodiscard]] bool is_left_to_pull(const Job& job) const {
    const auto latest = std::ranges::find(m_head.jobs, job.run.job, &HeadRecord::Latest::job);
    return subject().kind == Kind::branch && latest != m_head.jobs.end() && latest->for_pull;
  }

  /// Puts a PR's job in the place of its branch's. A cancellation outweighs an earlier report of a pass.
  void take_over(HeadRecord::Latest& latest, const Run& run) {
    std::vector<Fact> facts;
    facts.reserve(latest.branch_runs.size());
    for (const auto& id : latest.branch_runs) {
      facts.emplace_back(Run{.repo = m_repo.name(),
                             .id = id,
                             .job = run.job,
                             .commit = subject().commit,
                             .conclusion = Conclusion::cancelled});
    }
    if (!facts.empty()) {
      m_repo.daemon.send(facts);
      if (run.started_at <= latest.started_at) ++latest.attempt;
      latest.started_at = 0;
    }
    latest.branch_runs.clear();
    latest.for_pull = true;
  }

  void report(std::vector<Job>& jobs, bool done) {
    for (auto& job : jobs) settle(job);
    for (auto& job : jobs) {
      if (job.run.failed()) send_failed_log(job);
    }
    for (const auto& job : jobs) {
      if (job.run.conclusion == Conclusion::success) sample_log(job);
    }
    if (done) seek_base(jobs);

    std::vector<Fact> facts;
    auto records = m_record.jobs;
    for (auto& record : records) {
      const auto job = std::ranges::find(jobs, record.id, [](const Job& one) { return one.run.id; });
      if (job != jobs.end()) {
        auto run = event_for(job->run, record);
        const auto hash = hash_of(pack(run));
        if (std::exchange(record.sent, hash) != hash) facts.emplace_back(std::move(run));
      } else if (done && !record.job.empty()) {
        // It is gone, so its end will never come.
        facts.emplace_back(event_for(
            {.id = record.id, .job = std::exchange(record.job, {}), .conclusion = Conclusion::cancelled}, record));
      }
    }
    m_repo.daemon.send(facts);
    m_record.jobs = std::move(records);
  }

  JobRecord& record_of(const Job& job) {
    const auto found = std::ranges::find(m_record.jobs, job.run.id, &JobRecord::id);
    return found != m_record.jobs.end() ? *found : m_record.jobs.emplace_back(JobRecord{job.run.id});
  }

  /// Fixes a job's attempt when it is first seen, and how it ended when it has.
  void settle(Job& job) {
    auto& run = job.run;
    auto& record = record_of(job);
    if (record.conclusion == Conclusion::skipped && run.conclusion != Conclusion::skipped) {
      record.conclusion.reset();
      record.revived = true;
    }
    if (run.ended() && !record.conclusion) {
      m_repo.forge->examine(job);
      record.conclusion = run.conclusion;
      record.lost = run.lost;
      if (m_on_trunk && run.failed()) m_repo.state.save(sampling_key(job), Sampling{});
    }
    run.conclusion = record.conclusion;
    run.lost = record.lost;
    record.job = run.ended() ? "" : run.job;
    if (m_on_trunk) {
      record.attempt = run.attempt;
      return;
    }
    // Each pipeline counts attempts from 1, and the daemon takes a head's highest attempt for its latest.
    auto& latest = m_head.latest(run.job);
    if (subject().kind == Kind::branch) {
      if (record.attempt == 0) latest.branch_runs.push_back(run.id);
    } else if (run.conclusion != Conclusion::skipped) {
      take_over(latest, run);
    }
    const bool is_latest = latest.id == run.id || (latest.origin == m_id && run.attempt > latest.attempt) ||
                           run.started_at >= latest.started_at;
    if (record.attempt == 0) record.attempt = is_latest ? std::max(run.attempt, latest.attempt) : run.attempt;
    if (!is_latest) return;
    latest = {run.job,           run.id, m_id, record.attempt, run.started_at, run.conclusion, latest.for_pull,
              latest.branch_runs};
  }

  Run event_for(Run run, const JobRecord& record) {
    run.repo = m_repo.name();
    run.commit = subject().commit;
    run.attempt = record.attempt;
    run.base = record.base.empty() ? m_record.base : record.base;
    // With neither a PR nor a branch, a queue's run becomes trunk's if its commit lands.
    if (subject().kind == Kind::pull) run.pr = subject().pr;
    if (run.pr == 0) run.branch = subject().branch;
    if (record.revived) {
      // A run that has ended never starts again, so it has another id until it has ended once more.
      run.aliases.push_back(run.id + "-again");
      if (!run.ended()) run.id = std::exchange(run.aliases, {}).back();
    }
    return run;
  }

  /// False if the forge has none. One that is too large counts as sent.
  bool send_log(const Job& job) {
    const auto log = m_repo.forge->log(job, max_log_bytes);
    if (!log || log->body.empty()) return false;
    auto& record = record_of(job);
    if (subject().kind == Kind::pull && subject().built_on.empty()) {
      const auto base = base_from(built_on(log->body, subject().commit));
      if (m_record.base.empty()) m_record.base = base;
      if (base != m_record.base) record.base = base;
    }
    // A part of a log could hide the failure that is the author's.
    const auto run = event_for(job.run, record);
    if (!log->cut && m_repo.daemon.send(run, log->body)) {
      record.sent = hash_of(pack(run));
    } else {
      m_repo.note(fmt::format("the log of job {} is too large, so it is judged without", run.id));
    }
    record.log_settled = true;
    return true;
  }

  void send_failed_log(Job& job) {
    auto& record = record_of(job);
    if (record.log_settled || job.run.external) return;
    const auto age = now() - job.run.finished_at;
    const auto give_up_on = [&](const std::exception& error) {
      m_repo.note(fmt::format("going on without the log of job {} for now: {}", job.run.id, error.what()));
    };
    // The task is tried again after the first errors, but they must not keep back the other jobs for long.
    try {
      if (send_log(job)) return;
      record.log_settled = age > log_delay || job.run.lost;
    } catch (const Refused& error) {
      if (++record.log_tries < 3) throw;
      give_up_on(error);
    } catch (const NoAnswer& error) {
      if (++record.log_tries < 3) throw;
      give_up_on(error);
    }
    record.log_settled = record.log_settled || record.log_tries >= max_log_tries;
    if (record.log_settled) return;
    m_next_log_try = record.log_tries > 2 ? minute << record.log_tries : std::max<Time>(age / 2, 2);
    // People would be told "no log", and a moment later something else.
    if (age < log_wait && !m_repo.mode.once) job.run.conclusion.reset();
  }

  static std::string sampling_key(const Job& job) { return "sampling/" + job.run.job; }

  /// On trunk: three passes at first and after a failure, and then one in ten. Elsewhere, a pass on a retry.
  void sample_log(const Job& job) {
    constexpr int first_few = 3;
    constexpr int skipped_between = 9;
    auto& record = record_of(job);
    if (record.log_settled || job.run.external) return;
    if (m_on_trunk || subject().kind == Kind::queue) {
      auto sampling = m_repo.state.load<Sampling>(sampling_key(job));
      if (sampling.passes_to_skip > 0) {
        --sampling.passes_to_skip;
      } else if (if_affordable([&] { return send_log(job); }) && ++sampling.taken >= first_few) {
        sampling.passes_to_skip = skipped_between;
      }
      m_repo.state.save(sampling_key(job), sampling);
    } else if (job.run.attempt > 1) {
      if_affordable([&] { return send_log(job); });
    }
    record.log_settled = true;
  }

  /// A PR's pass says something of its base too, and only the start of a log names that.
  void seek_base(const std::vector<Job>& jobs) {
    if (subject().kind != Kind::pull || !subject().built_on.empty() || !m_record.base.empty() || m_record.base_sought)
      return;
    const auto longest = std::ranges::max_element(jobs, {}, [](const Job& job) {
      return job.run.conclusion == Conclusion::success ? job.run.finished_at - job.run.started_at : -1;
    });
    if (longest == jobs.end() || longest->run.conclusion != Conclusion::success) return;
    m_record.base_sought = if_affordable([&] {
      const auto log = m_repo.forge->log(*longest, max_checkout_bytes);
      if (log) m_record.base = base_from(built_on(log->body, subject().commit));
      return true;
    });
  }

  /// For what we can do without.
  bool if_affordable(const std::function<bool()>& work) const try {
    return !m_repo.budget.is_nearly_spent() && work();
  } catch (const Refused&) {
    return false;
  } catch (const NoAnswer&) {
    return false;
  }

  void save() {
    m_repo.state.together([&] {
      m_repo.state.save(PipelineRecord::key(m_id), m_record);
      if (!m_head.jobs.empty()) m_repo.state.save(HeadRecord::key(subject().commit), m_head);
    });
  }

  Repo& m_repo;
  std::string m_id;
  PipelineRecord m_record;
  HeadRecord m_head;
  std::string m_trunk;
  bool m_on_trunk = false;
  Time m_next_log_try = 0;
};

}  // namespace

bool notice(Repo& repo, std::vector<Pipeline> pipelines, const std::string& commit) {
  bool settled = true;
  repo.state.together([&] {
    for (auto& pipeline : pipelines) {
      const auto record = repo.state.load<PipelineRecord>(PipelineRecord::key(pipeline.id));
      if (record.subject && record.subject->kind == Subject::Kind::nothing) continue;
      const bool changed = record.stamp != pipeline.stamp;
      if ((changed || !pipeline.done) && (!record.subject || record.subject->commit == commit)) settled = false;
      if (!changed) continue;
      const bool old = !record.stamp && pipeline.done && pipeline.updated_at < repo.history_until();
      const auto rank = old               ? (pipeline.failed ? Rank::old_failure : Rank::old)
                        : pipeline.failed ? Rank::failure
                                          : Rank::news;
      repo.state.add({Task::Kind::pipeline, pipeline.id, rank});
      repo.listed.erase(pipeline.id);
      if (pipeline.done && repo.listed.size() < max_listed) repo.listed[pipeline.id] = std::move(pipeline);
    }
  });
  return settled;
}

Outcome read_pipeline(Repo& repo, const Task& task) {
  return PipelineReader{repo, task.key}.read();
}

}  // namespace redcause::bot
