// Which of a pipeline's logs are fetched, and what happens when one is late or missing.
#include <fmt/core.h>

#include "adapters/forge/intake/conventions.hpp"
#include "adapters/forge/intake/reading.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t max_log_bytes = std::size_t{200} << 20U;
constexpr std::size_t max_checkout_bytes = std::size_t{1} << 20U;
constexpr int max_log_tries = 6;
/// How long after its job a log may be yet to appear, and for how much of that we keep the failure back.
constexpr Time log_delay = 15 * minute;
constexpr Time log_wait = minute;

/// Passing logs show which alarming lines are harmless, and which tests were skipped. A few of each job are enough.
struct Sampling {
  std::int64_t taken = 0;
  std::int64_t passes_to_skip = 0;

  static std::string key(const Job& job) { return "sampling/" + job.run.job; }
};
BOOST_DESCRIBE_STRUCT(Sampling, (), (taken, passes_to_skip))

bool base_is_in_log(const Subject& subject) {
  return subject.kind == Subject::Kind::pull && subject.built_on.empty();
}

/// For what we can do without, and do not ask for again.
bool if_affordable(const Repo& repo, const std::function<bool()>& work) try {
  return !repo.budget.is_nearly_spent() && work();
} catch (const Refused&) {
  return false;
} catch (const NoAnswer&) {
  return false;
}

/// False if the forge has none. One that is too large counts as sent.
bool send_log(Reading& reading, const Job& job) {
  auto& repo = reading.repo;
  const auto log = repo.forge->log(job, max_log_bytes);
  if (!log || log->body.empty()) return false;
  auto& record = reading.record_of(job);
  if (base_is_in_log(reading.subject())) {
    const auto base = reading.base_from(built_on(log->body, reading.subject().commit));
    if (reading.record.base.empty()) reading.record.base = base;
    if (base != reading.record.base) record.base = base;
  }
  // A part of a log could hide the failure that is the author's.
  const auto run = reading.event_for(job.run, record);
  if (!log->cut && repo.daemon.send(run, log->body)) {
    record.sent = hash_of(pack(run));
  } else {
    repo.note(fmt::format("the log of job {} is too large, so it is judged without", run.id));
  }
  record.log_settled = true;
  return true;
}

void send_failed_log(Reading& reading, Job& job) {
  auto& repo = reading.repo;
  auto& record = reading.record_of(job);
  if (record.log_settled || job.run.external) return;
  if (!reading.head) repo.state.save(Sampling::key(job), Sampling{});
  const auto age = now() - job.run.finished_at;
  bool has_log = false;
  if (repo.try_part("the log of job " + job.run.id, [&] { has_log = send_log(reading, job); })) {
    record.log_settled = has_log || age > log_delay || job.run.lost;
  } else {
    record.log_settled = ++record.log_tries >= max_log_tries;
  }
  if (record.log_settled) return;
  reading.log_retry_in = record.log_tries > 0 ? minute << record.log_tries : std::max<Time>(age / 2, 2);
  // People would be told "no log", and a moment later something else.
  if (age < log_wait && !repo.mode.once) job.run.conclusion.reset();
}

/// On trunk: three passes at first and after a failure, and then one in ten. Elsewhere, a pass on a retry.
void sample_log(Reading& reading, const Job& job) {
  constexpr int first_few = 3;
  constexpr int skipped_between = 9;
  auto& repo = reading.repo;
  auto& record = reading.record_of(job);
  if (record.log_settled || job.run.external) return;
  const auto send = [&] { return if_affordable(repo, [&] { return send_log(reading, job); }); };
  if (reading.focus != nullptr) {
    if (reading.focus->with_green_log.insert(job.run.job).second) send();
  } else if (!reading.head || reading.subject().kind == Subject::Kind::queue) {
    auto sampling = repo.state.load<Sampling>(Sampling::key(job));
    if (sampling.passes_to_skip > 0) {
      --sampling.passes_to_skip;
    } else if (send() && ++sampling.taken >= first_few) {
      sampling.passes_to_skip = skipped_between;
    }
    repo.state.save(Sampling::key(job), sampling);
  } else if (job.run.attempt > 1 && !repo.mode.one_pull) {
    send();
  }
  record.log_settled = true;
}

}  // namespace

void send_logs(Reading& reading, std::vector<Job>& jobs) {
  for (auto& job : jobs) {
    if (job.run.failed()) send_failed_log(reading, job);
  }
  for (const auto& job : jobs) {
    if (job.run.conclusion == Conclusion::success) sample_log(reading, job);
  }
}

void find_base_in_log(Reading& reading, const std::vector<Job>& jobs) {
  auto& record = reading.record;
  if (!base_is_in_log(reading.subject()) || !record.base.empty() || record.base_sought) return;
  // The longest job is the likeliest to have checked the code out.
  const auto length = [](const Job& job) {
    return job.run.conclusion == Conclusion::success && !job.run.external ? job.run.finished_at - job.run.started_at
                                                                          : -1;
  };
  const auto longest = std::ranges::max_element(jobs, {}, length);
  if (longest == jobs.end() || length(*longest) < 0) return;
  record.base_sought = if_affordable(reading.repo, [&] {
    const auto log = reading.repo.forge->log(*longest, max_checkout_bytes);
    if (log) record.base = reading.base_from(built_on(log->body, reading.subject().commit));
    return true;
  });
}

}  // namespace redcause::bot
