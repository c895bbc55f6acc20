#include <algorithm>

#include <fmt/core.h>

#include "store/facts.hpp"
#include "views/comment.hpp"
#include "views/markdown.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

using Jobs = std::vector<const Pull::Job*>;

std::string sha(std::string_view id) {
  return markdown::code(short_sha(id));
}

std::string period(Time from, Time until) {
  const auto date = [](Time time) { return format_time(time, "%H:%M UTC on %-d %B"); };
  if (until < from) return "since " + date(from);
  return fmt::format("from {} to {}", from / day == until / day ? format_time(from, "%H:%M") : date(from), date(until));
}

std::string breakage(Database& db, const Window& window, const Pull::Job& job) {
  const auto at = [&](Position position) { return commit_at(db, position).value_or(Commit{}); };
  const auto first = at(window.first_bad);
  const auto base = job.stored.facts.position;
  const bool holds_base = base >= window.first_bad && base <= window.last_bad;
  const auto commits = window.last_bad - window.first_bad + 1;
  return fmt::format(
      "Trunk {} broken{} {} ({}, {}{}).", window.fixed_by != 0 ? "was" : "has been",
      base <= 0 ? "" : fmt::format(" {} your base {},", holds_base ? "at" : "near", sha(job.stored.run.base)),
      period(first.time, at(window.fixed_by).time), counted(commits, "commit"), sha(first.sha),
      commits > 1 ? " to " + sha(at(window.last_bad).sha) : "");
}

bool any_advises(const Jobs& jobs, Action action) {
  return std::ranges::any_of(jobs, [&](const auto* job) { return job->verdict->decision.action == action; });
}

std::string about_upstream(Database& db, const Pull& pull, const Jobs& jobs) {
  constexpr std::size_t max_windows = 2;
  std::vector<std::string> sentences;
  for (const auto* job : jobs) {
    for (const auto& judged : job->verdict->failures) {
      if (sentences.size() == max_windows) break;
      const auto window = window_behind(db, pull.repo, judged);
      auto text = window ? breakage(db, *window, *job) : "";
      if (window && std::ranges::count(sentences, text) == 0) sentences.push_back(std::move(text));
    }
  }
  const bool has_window = !sentences.empty();
  if (!has_window) sentences.push_back(markdown::sentence(jobs.front()->verdict->decision.explanation));
  const bool wait = any_advises(jobs, Action::wait);
  if (any_advises(jobs, Action::rebase)) {
    sentences.emplace_back(wait         ? "Some of this is fixed now: rebase, or wait for the rest."
                           : has_window ? "It has the fix now: rebase."
                                        : "A newer base helps: rebase.");
  } else if (wait) {
    sentences.emplace_back("No newer base is known to pass yet: wait.");
  }
  return join(sentences, " ");
}

bool all_reassured(const Jobs& jobs) {
  return std::ranges::all_of(jobs, [](const auto* job) { return job->verdict->decision.blame <= reassuring_blame; });
}

/// What is missing from these excuses, if they are only likely.
std::string about_proof(const Pull& pull, const Jobs& jobs) {
  const auto likely = std::ranges::find_if(jobs, [](const auto* job) { return !job->verdict->decision.proven; });
  if (likely == jobs.end()) return {};
  const bool blocks = std::ranges::any_of(pull.gate.blocking, [&](const Gate::Blocker& blocker) {
    return blocker.why == Gate::Why::unproven && blocker.run == (*likely)->stored.run.id;
  });
  return fmt::format(" This is likely but not proven{}. {}", blocks ? ", so it still blocks the merge" : "",
                     markdown::sentence((*likely)->verdict->decision.to_prove));
}

std::string about(Database& db, const Pull& pull, Label label, const Jobs& jobs) {
  switch (label) {
    case Label::introduced:
      return any_advises(jobs, Action::rebase) ? "introduced by this PR.** It conflicts with trunk: rebase."
                                               : "introduced by this PR.**";
    case Label::unknown:
      return fmt::format("cause unknown, so not excused.** {}{}", all_reassured(jobs) ? "Probably not yours. " : "",
                         any_advises(jobs, Action::retry) ? "A retry may tell." : "More results are to come: wait.");
    case Label::upstream: return "upstream.** " + about_upstream(db, pull, jobs) + about_proof(pull, jobs);
    case Label::flaky: break;
  }
  const auto proof = about_proof(pull, jobs);
  return fmt::format("flaky.** {} caused by this PR{}.{}", proof.empty() ? "Not" : "Probably not",
                     any_advises(jobs, Action::retry) ? ": retry" : "", proof);
}

/// The jobs that the gate waits for, and that have no run.
std::string about_missing_jobs(const Gate& gate) {
  constexpr std::int64_t max_named = 8;
  std::vector<std::string> names;
  std::int64_t count = 0;
  for (const auto& blocker : gate.blocking) {
    if (blocker.why == Gate::Why::not_started && blocker.job != "*" && ++count <= max_named)
      names.push_back(markdown::code(blocker.job, 100));
  }
  if (names.empty()) return {};
  return fmt::format(" Still to report: {}{}.", join(names, ", "),
                     count > max_named ? fmt::format(" and {} more", count - max_named) : "");
}

std::string other_jobs(const Pull& pull) {
  const auto& counts = pull.counts;
  const auto head = sha(pull.head);
  if (pull.jobs.empty()) return fmt::format("No job has run on {} yet.", head);
  if (counts.passed == std::ssize(pull.jobs) && pull.gate.passes()) {
    return fmt::format("{} passed on {}.", counts.passed == 1 ? "The job" : fmt::format("All {} jobs", counts.passed),
                       head);
  }
  std::vector<std::string> parts;
  for (const auto& [count, what] : {std::pair{counts.failed, "failed"},
                                    {counts.passed, "passed"},
                                    {counts.pending, "pending"},
                                    {counts.cancelled, "cancelled"},
                                    {counts.skipped, "skipped"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  }
  return fmt::format("Jobs on {}: {}.", head, join(parts, ", "));
}

std::string how_to_rebase(Database& db, const Pull& pull) {
  const auto* latest = job_to_rebase_for(db, pull);
  if (latest == nullptr) return {};
  const auto& onto = latest->verdict->decision.rebase_onto;
  return fmt::format("\nTo rebase onto {}:\n\n{}", onto.empty() ? "trunk" : sha(onto),
                     markdown::block("sh", join(rebase_commands(db, latest->stored, onto), "\n")));
}

}  // namespace

std::string comment_summary(Database& db, const Pull& pull) {
  std::string text;
  const auto sums = std::ranges::count(pull.jobs, true, &Pull::Job::sums_up);
  for_each_enumerator<Label>([&](Label label, std::string_view) {
    Jobs jobs;
    for (const auto& job : pull.jobs) {
      if (job.verdict && !job.sums_up && job.verdict->decision.label == label) jobs.push_back(&job);
    }
    if (jobs.empty()) return;
    text += fmt::format("**{}/{}{}: {}\n\n", jobs.size(), pull.counts.failed - sums, text.empty() ? " failed jobs" : "",
                        about(db, pull, label, jobs));
  });
  if (!pull.missing.empty()) text += fmt::format("**Results may be missing.** {} ", pull.missing);
  if (text.empty())
    text = pull.counts.pending > 0 || !pull.gate.passes() ? "**Nothing has failed so far.** " : "**No failures.** ";
  const auto masked = std::ranges::count_if(
      pull.jobs, [](const auto& job) { return job.verdict && !job.sums_up && job.verdict->masked; });
  if (masked > 0) {
    text +=
        fmt::format("{} stopped before the change was tested, and must run again. ", counted(masked, "excused job"));
  }
  if (sums > 0) {
    text += fmt::format("{} only summed up the others. ", counted(sums, "more failed job"));
  }
  return text + other_jobs(pull) + about_missing_jobs(pull.gate) + '\n' + how_to_rebase(db, pull);
}

}  // namespace redcause
