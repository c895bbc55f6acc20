#include "adapters/forge/publish/publish.hpp"

#include "adapters/forge/intake/targets.hpp"
#include "views/markdown.hpp"

namespace redcause::bot {
namespace {

/// Nothing if the forge and the daemon do not agree on its head.
std::optional<PullView> view_of(Repo& repo, std::int64_t pr) {
  for (const bool refresh : {false, true}) {
    PullView view{announce(repo, pr, refresh), repo.daemon.pull(repo.name(), pr)};
    if (text_at(view.judged, "/head") != view.pull().head) continue;
    if (!view.record.queued_commit.empty())
      view.queued = repo.daemon.queued_pull(repo.name(), pr, view.record.queued_commit);
    return view;
  }
  return std::nullopt;
}

/// Without trunk's result at the base, a failure that trunk has had for hours would be called unknown.
void read_bases(Repo& repo, PullView& view) {
  const auto judge_again = [&] { view.judged = repo.daemon.pull(repo.name(), view.pull().number); };
  if (supply_bases(repo, view.record, list_at(view.judged, "/jobs"))) judge_again();
  const bool will_write = !repo.config.status.empty() || (repo.config.comment && has_fresh_failure(repo, view));
  if (!will_write) return;
  for_each_base(repo, view.record, view.failed_jobs(), [&](const TrunkEvidence& evidence) {
    for (const auto& pipeline : evidence.needed) read_at_once(repo, pipeline);
    for (const auto& pipeline : evidence.useful) {
      if (!repo.budget.is_nearly_spent()) read_at_once(repo, pipeline);
    }
    judge_again();
  });
}

std::string warning_for(Repo& repo, const PullView& view, bool has_status) {
  if (!has_status)
    return "**The status " + markdown::code(repo.config.status, 100) + " could not be updated, so do not rely on it.**";
  if (view.pull().state != PullState::open || !is_excused_by_foreign_base(repo, view.record, view.failed_jobs()))
    return {};
  return "**The target branch lacks the base of these jobs, so their excuses do not count. Push to run them again.**";
}

/// Runs steps of which none may stop the others, and keeps the first error for the end.
class Steps {
public:
  bool attempt(const std::function<Outcome()>& step) {
    try {
      if (const auto again = step()) come_back_at(again->due);
      return true;
    } catch (const DaemonAway&) {
      throw;
    } catch (const Throttled&) {
      throw;
    } catch (const std::exception&) {
      if (!m_error) m_error = std::current_exception();
      return false;
    }
  }

  bool perform(const std::function<void()>& step) {
    return attempt([&] {
      step();
      return Outcome{};
    });
  }

  void come_back_at(Time time) { m_again = {Rank::publish, m_again ? std::min(m_again->due, time) : time}; }

  [[nodiscard]] Outcome finish() const {
    if (m_error) std::rethrow_exception(m_error);
    return m_again;
  }

private:
  std::exception_ptr m_error;
  Outcome m_again;
};

}  // namespace

json::array PullView::failed_in(const json::value& answer) {
  json::array failed;
  for (const auto& job : list_at(answer, "/jobs")) {
    if (!text_at(job, "/verdict").empty()) failed.push_back(job);
  }
  return failed;
}

Outcome publish(Repo& repo, std::int64_t pr, bool has_replies) {
  Steps steps;
  std::optional<PullView> view;
  if (!steps.perform([&] { view = view_of(repo, pr); })) steps.perform([&] { withdraw_success(repo, pr); });
  if (!view) return steps.finish();
  const bool open = view->pull().state == PullState::open;
  const auto if_open = [&](bool wanted, auto work) {
    return !open || !wanted || steps.perform([&] { work(repo, *view); });
  };
  const bool has_bases = if_open(true, read_bases);
  // A reply may turn the comment off.
  const bool has_read = steps.attempt([&] { return read_replies(repo, *view, has_replies); });
  const bool has_status = if_open(!repo.config.status.empty(), set_statuses);
  if (repo.config.comment && has_bases && has_read) {
    steps.attempt([&] { return update_comment(repo, *view, warning_for(repo, *view, has_status)); });
  }
  if_open(repo.config.reruns_per_head > 0 && has_bases, rerun_jobs);
  // A gate with `recheck_at` can change with time alone, and the daemon sends no event for that.
  for (const auto* answer : {&view->judged, &view->queued}) {
    const auto due = time_at(*answer, "/gate/recheck_at");
    if (open && due != 0 && !repo.config.status.empty()) steps.come_back_at(std::max(due, now()) + 1);
  }
  return steps.finish();
}

}  // namespace redcause::bot
