#include "views/comment.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "views/markdown.hpp"
#include "views/rerun.hpp"
#include "views/run_timing.hpp"

namespace redcause {
namespace {

using markdown::code;

constexpr std::size_t max_jobs_named = 12;
constexpr std::size_t max_evidence_named = 4;
constexpr std::size_t max_excerpts = 25;
constexpr std::size_t max_entries = 100;

/// One failure, in all the jobs that have it.
struct Entry {
  struct Location {
    const Pull::Job* job;
    const JudgedFailure* judged;
  };
  const Decision* decision = nullptr;
  std::vector<Location> places;
};

std::vector<Entry> entries_of(const Pull& pull) {
  std::vector<Entry> entries;
  std::map<std::tuple<Label, Hash, bool, bool, bool>, std::size_t> index;
  for (const auto& job : pull.jobs) {
    if (!job.verdict || job.sums_up) continue;
    const auto& overall = job.verdict->decision;
    const bool withheld = overall.reason == Reason::unconfirmed || overall.reason == Reason::log_cut;
    for (const auto& judged : job.verdict->failures) {
      const auto& decision = withheld ? overall : judged.decision;
      const auto& run = job.stored.run;
      const std::tuple key{decision.label, identity_of(judged.failure, pull.repo), run.log.has_value(),
                           run.conclusion == Conclusion::timed_out, run.external};
      const auto [found, added] = index.try_emplace(key, entries.size());
      if (added) entries.push_back({.decision = &decision});
      entries[found->second].places.push_back({&job, &judged});
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.decision->label; });
  return entries;
}

std::string title_of(const Failure& failure, const Run& run) {
  const bool timed_out = run.conclusion == Conclusion::timed_out;
  if (run.external) return "**Outside check**, with no log";
  if (!run.log && !run.junit)
    return timed_out ? "**Timed out**, with no log" : run.lost ? "**Lost**, with no log" : "**No log**";
  std::vector<std::string> parts;
  if (timed_out) parts.emplace_back("**Timed out**");
  if (failure.kind == Kind::opaque)
    parts.emplace_back(failure.pattern == "leftover" ? "**New in this log**" : "**Best guess**");
  if (!failure.subject.empty()) parts.push_back("**" + code(failure.subject) + "**");
  const auto& detail = failure.message.empty() && failure.subject.empty() ? failure.text : failure.message;
  if (!detail.empty()) parts.push_back(code(detail));
  return parts.empty() ? "**Failed**" : join(parts, ": ");
}

std::string with_links(std::string text, std::vector<std::string> links) {
  std::erase(links, "");
  return links.empty() ? text : fmt::format("{} ({})", text, join(links, ", "));
}

std::string own_page(const Run& run) {
  return markdown::outside_link(run.external ? "details" : "log", run.url);
}

std::string place_of(const Entry::Location& place, const Links& links) {
  const auto& run = place.job->stored.run;
  const auto& failure = place.judged->failure;
  auto text = "- Job " + code(run.job);
  if (!failure.step.empty()) text += ", step " + code(failure.step, 100);
  if (!failure.stream.empty()) text += ", in " + code(failure.stream, 100);
  if (failure.line > 0) text += fmt::format(", line {}", failure.line);
  if (run.attempt > 1) text += fmt::format(", attempt {}", run.attempt);
  if (!place.job->required) text += ", not required";
  if (place.job->verdict->masked) text += ", stopped before the change was tested";
  return with_links(std::move(text), {own_page(run), markdown::link("failing line", links.log(run, failure.line)),
                                      markdown::link("evidence", links.run(run.id))}) +
         '\n';
}

std::string evidence_of(Database& db, const Pull& pull, const Decision& decision) {
  std::vector<std::string> runs;
  for (const auto& id : decision.evidence) {
    const auto key = runs.size() < max_evidence_named ? find_run(db, pull.repo, id) : std::nullopt;
    if (const auto stored = key ? load_run(db, *key) : std::nullopt)
      runs.push_back(with_links(code(id, 80), {own_page(stored->run)}));
  }
  auto text = "- " + markdown::sentence(decision.explanation);
  if (!runs.empty()) text += fmt::format(" See {} {}.", runs.size() == 1 ? "run" : "runs", join(runs, ", "));
  return text + '\n';
}

std::string describe(Database& db, const Pull& pull, const Entry& entry, const Links& links) {
  const auto& [job, judged] = entry.places.front();
  auto text =
      fmt::format("\n{}\n\n", with_links(title_of(judged->failure, job->stored.run),
                                         {markdown::link("history", links.history(job->stored.run, judged->failure))}));
  const auto named = std::min(entry.places.size(), max_jobs_named);
  for (std::size_t i = 0; i < named; ++i) text += place_of(entry.places[i], links);
  if (const auto rest = std::ssize(entry.places) - static_cast<std::int64_t>(named); rest > 0) {
    text += fmt::format("- And {}\n", counted(rest, "more job"));
  }
  if (stopped_the_job(judged->failure)) {
    const auto timeout = timeout_of(db, job->stored, judged->failure);
    text += fmt::format("- {}{}\n", named > 1 ? code(job->stored.run.job) + ": " : "",
                        markdown::sentence(timeout.explanation));
  }
  if (job->verdict->masked) text += fmt::format("- {}\n", markdown::sentence(job->verdict->not_run));
  return text + evidence_of(db, pull, *entry.decision);
}

std::string folded_excerpt(const Failure& failure) {
  if (failure.excerpt.text.empty()) return {};
  return fmt::format("\n<details><summary>Log excerpt</summary>\n\n{}\n</details>\n",
                     markdown::excerpt(failure.excerpt, failure.line));
}

std::string how_to_rerun(const Pull& pull) {
  constexpr std::size_t max_commands = 3;
  constexpr std::size_t max_command_bytes = 600;
  std::vector<std::string> commands;
  for (const auto& job : pull.jobs) {
    if (!job.verdict || commands.size() == max_commands) continue;
    auto command = rerun_command(*job.verdict);
    if (!command.empty() && command.size() <= max_command_bytes && std::ranges::count(commands, command) == 0) {
      commands.push_back(std::move(command));
    }
  }
  return commands.empty() ? "" : "\nTo run just the failed tests:\n\n" + markdown::block("sh", join(commands, "\n"));
}

}  // namespace

std::string comment_for(Database& db, const Pull& pull, const Links& links) {
  static constexpr std::array headings{"Introduced by this PR", "Cause unknown", "Upstream", "Flaky"};
  const auto ending = how_to_rerun(pull) + comment_on_slowed_tests(db, pull, links);
  const auto room = max_comment_bytes - 200 - ending.size();
  auto text = comment_summary(db, pull);
  if (const auto link = markdown::link("See this PR on the dashboard", links.pull(pull.pr)); !link.empty()) {
    text += '\n' + link + ".\n";
  }
  const auto entries = entries_of(pull);
  std::optional<Label> section;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& entry = entries[i];
    const auto label = entry.decision->label;
    auto part = section == label ? "" : fmt::format("\n### {}\n", headings.at(static_cast<std::size_t>(label)));
    section = label;
    part += describe(db, pull, entry, links);
    if (i == max_entries || text.size() + part.size() > room) {
      return fmt::format("{}\nAnd {}: `redcause verdicts --pr {}` lists them all.\n{}", text,
                         counted(static_cast<std::int64_t>(entries.size() - i), "more failure"), pull.pr, ending);
    }
    text += part;
    // Naming every failure matters more than quoting each.
    const auto excerpt = i < max_excerpts ? folded_excerpt(entry.places.front().judged->failure) : "";
    if (text.size() + excerpt.size() < room * 2 / 3) text += excerpt;
  }
  return text + ending;
}

}  // namespace redcause
