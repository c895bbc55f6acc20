// The gate judges the jobs that a head has. The bot holds a PR back where it knows that those are not all.
#include <fmt/core.h>

#include "adapters/forge/intake/targets.hpp"
#include "adapters/forge/publish/publish.hpp"
#include "views/markdown.hpp"

namespace redcause::bot {
namespace {

struct Acceptance {
  std::string head;
  Time time = 0;

  static std::string key(const Pull& pull) { return fmt::format("acceptance/{}", pull.number); }
};
BOOST_DESCRIBE_STRUCT(Acceptance, (), (head, time))

/// A rerun does not move this, since it starts no job that the first run lacked.
Time first_built_at(const HeadRecord& head, const PullView& view) {
  auto first = head.first_built_at != 0 ? head.first_built_at : INT64_MAX;
  for (const auto& job : list_at(view.judged, "/jobs")) {
    if (const auto time = time_at(job, "/time"); time != 0) first = std::min(first, time);
  }
  return first;
}

bool is_cleared(const json::value& verdict) {
  const auto label = enum_named<Label>(text_at(verdict, "/verdict"));
  return label && excuses(*label) && is_true_at(verdict, "/proven") && !is_true_at(verdict, "/masked");
}

/// Opening another PR must not shake off a failure. An open PR with this head shares the status, and needs no hold.
void add_former_failures(Repo& repo, const HeadRecord& head, const PullView& view, std::vector<std::string>& holds) {
  const auto& pull = view.pull();
  std::set<std::string> covered;
  for (const auto& job : list_at(view.judged, "/jobs")) {
    if (text_at(job, "/conclusion") != "skipped") covered.insert(text_at(job, "/job"));
  }
  for (const auto number : head.all_pulls()) {
    const auto other = repo.state.load<PullRecord>(PullRecord::key(number)).pull;
    if (number == pull.number || (other.state == PullState::open && other.head == pull.head)) continue;
    for (const auto& verdict : repo.daemon.list("verdicts", repo.name(), fmt::format("&pr={}", number), {})) {
      const auto job = text_at(verdict, "/job");
      if (text_at(verdict, "/commit") != pull.head || is_cleared(verdict) || !covered.insert(job).second) continue;
      holds.push_back(fmt::format("{} failed on this commit in PR {}, and has not run for this one. Push a new commit.",
                                  markdown::code(job, 60), number));
    }
  }
}

}  // namespace

std::vector<std::string> holds_on(Repo& repo, const PullView& view) {
  const auto& pull = view.pull();
  if (pull.state != PullState::open || text_at(view.judged, "/head") != pull.head) return {};
  auto holds = missing_results(repo, pull);
  const auto acceptance = repo.written.load<Acceptance>(Acceptance::key(pull));
  if (acceptance.head == pull.head && acceptance.time >= retargeted_at(repo, view.record)) return {};
  // The rest costs a request, so it waits until nothing else would keep the status from being green.
  const bool is_idle = is_true_at(view.judged, "/gate/pending") && number_at(view.judged, "/counts/pending") == 0 &&
                       number_at(view.judged, "/counts/jobs") > 0;
  if (repo.config.status.empty() || !(is_idle || is_true_at(view.judged, "/gate/pass"))) return holds;
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  if (retargeted_at(repo, view.record) >= first_built_at(head, view))
    holds.emplace_back("The jobs ran for another target branch. Push a new commit to run this one's.");
  add_former_failures(repo, head, view, holds);
  return holds;
}

void lift_holds(Repo& repo, const Pull& pull, Time time) {
  repo.written.save(Acceptance::key(pull), Acceptance{pull.head, time});
}

}  // namespace redcause::bot
