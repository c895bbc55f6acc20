// Decides when the PR's comment is posted and edited, and what the bot adds to the daemon's text.
#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"
#include "views/markdown.hpp"

namespace redcause::bot {
namespace {

constexpr auto marker = "<!-- redcause -->";
constexpr auto footer =
    "\n<sub>Reply `/redcause off` to stop this comment. A maintainer can reply "
    "`/redcause overrule VERDICT JOB REASON`.</sub>\n";
constexpr auto quiet_text = "This comment is turned off, and says nothing of the jobs.\n";
/// GitLab moves a PR's time at most once a minute, so a reply within that leaves no trace there.
constexpr Time reply_lag = 65;

struct CommentRecord {
  Replies replies;
  std::string head;
  Hash fingerprint = 0;
  Time edited_at = 0;
};
BOOST_DESCRIBE_STRUCT(CommentRecord, (), (replies, head, fingerprint, edited_at))

std::string about_queue(const json::array& failed) {
  constexpr std::size_t max_named = 3;
  if (failed.empty()) return {};
  auto text = fmt::format("**{} failed in the merge queue.**\n\n", counted(std::ssize(failed), "job"));
  for (const auto& run : std::span{failed.data(), std::min(failed.size(), max_named)}) {
    text += fmt::format("- {}: {}. {} {}\n", markdown::code(text_at(run, "/job"), 100), text_at(run, "/verdict"),
                        markdown::sentence(printable(text_at(run, "/explanation"), 300)),
                        markdown::outside_link("Log", text_at(run, "/url").substr(0, 200)));
  }
  return text + "\nBefore the queue: ";
}

std::string about_holds(const Pull& pull, const std::vector<std::string>& holds) {
  constexpr std::size_t max_named = 10;
  if (holds.empty()) return {};
  std::string text = "**Some results are missing, so this PR should not merge yet.**\n\n";
  for (const auto& hold : std::span{holds}.first(std::min(holds.size(), max_named))) text += "- " + hold + '\n';
  return text + fmt::format(
                    "\nIf that is as it should be, a maintainer can reply `/redcause accept {}`.\n\n"
                    "The results so far: ",
                    short_sha(pull.head));
}

std::string record_key(const Pull& pull) {
  return fmt::format("comment/{}", pull.number);
}

std::string posting_key(const Pull& pull) {
  return fmt::format("posting/{}", pull.number);
}

bool any_is_fresh(const Repo& repo, const json::array& runs) {
  return std::ranges::any_of(runs,
                             [&](const json::value& run) { return time_at(run, "/time") >= repo.history_until(); });
}

bool is_active(const Repo& repo, const PullView& view) {
  return view.pull().updated_at >= repo.history_until() || any_is_fresh(repo, list_at(view.judged, "/jobs"));
}

/// Most PRs are idle or have never failed, and their comments are not worth a request.
bool may_have_comment(Repo& repo, const PullView& view) {
  const auto& pull = view.pull();
  if (repo.mode.one_pull || has_fresh_failure(repo, view)) return true;
  return (is_active(repo, view) && repo.daemon.has_ever_failed(repo.name(), pull.number)) ||
         !holds_on(repo, view).empty();
}

/// Covers what a reader would act on.
Hash fingerprint_of(const PullView& view) {
  auto hash = hash_of(view.pull().head, number_at(view.judged, "/counts/pending") > 0 ? 1 : 2);
  for (const auto& runs : {view.failed_jobs(), view.failed_in_queue()}) {
    for (const auto& run : runs) {
      for (const auto* field : {"/run", "/verdict", "/reason", "/action"}) hash = hash_of(text_at(run, field), hash);
      hash = hash_of(is_true_at(run, "/proven") ? "proven" : "", hash);
    }
  }
  return hash;
}

}  // namespace

bool has_fresh_failure(const Repo& repo, const PullView& view) {
  return any_is_fresh(repo, view.failed_jobs()) || any_is_fresh(repo, view.failed_in_queue());
}

bool has_comment(Repo& repo, std::int64_t pr) {
  return find_posting(repo, pr, repo.forge->comments(pr), marker).id != 0;
}

Outcome read_replies(Repo& repo, PullView& view, bool forced) {
  const auto& pull = view.pull();
  const bool has_posting = repo.written.load<Posting>(posting_key(pull)).id != 0;
  if (!has_posting && !may_have_comment(repo, view)) return std::nullopt;
  auto record = repo.written.load<CommentRecord>(record_key(pull));
  auto& replies = record.replies;
  const auto settled_at = pull.updated_at + reply_lag;
  if (forced || replies.pull_updated_at != pull.updated_at || (replies.read_at < settled_at && now() >= settled_at)) {
    const auto time = now();
    const auto comments = repo.forge->comments(pull.number);
    run_commands(repo, view, comments, replies);
    // The state may be lost, or be an older copy.
    const bool in_doubt = !has_posting || (repo.mode.once && !repo.mode.dry_run);
    if (const auto found = in_doubt ? find_posting(repo, pull.number, comments, marker) : Posting{}; found.id != 0)
      repo.written.save(posting_key(pull), found);
    replies.pull_updated_at = pull.updated_at;
    replies.read_at = time;
    repo.written.save(record_key(pull), record);
    view.judged = repo.daemon.pull(repo.name(), pull.number);
  }
  return replies.read_at < settled_at ? Outcome{{Rank::publish, settled_at}} : std::nullopt;
}

Outcome update_comment(Repo& repo, const PullView& view, const std::string& warning) {
  const auto& pull = view.pull();
  const auto record = repo.written.load<CommentRecord>(record_key(pull));
  auto posting = repo.written.load<Posting>(posting_key(pull));
  const bool quiet = record.replies.quiet || opts_out(repo, pull);
  // A comment that someone deleted comes back only for a new head.
  if (posting.deleted && record.head != pull.head) repo.written.save(posting_key(pull), posting = {});
  const bool exists = posting.id != 0 || (posting.sent_at != 0 && !quiet);
  if (!exists && (quiet || pull.state != PullState::open)) return std::nullopt;
  const auto held = about_holds(pull, holds_on(repo, view));
  if (!exists && !has_fresh_failure(repo, view) && (held.empty() || !is_active(repo, view))) return std::nullopt;

  std::string remarks;
  for (const auto& remark : {warning, record.replies.head == pull.head ? record.replies.objection : ""}) {
    if (!remark.empty()) remarks += '\n' + remark + '\n';
  }
  const auto fingerprint = hash_of(held + remarks, quiet ? 0 : fingerprint_of(view));
  // If only counts have changed, edit at most once a poll.
  const auto earliest = std::max(record.edited_at + repo.settings.poll, repo.budget.ready_at(true));
  if (fingerprint == record.fingerprint && now() < earliest && !repo.mode.once) return Again{Rank::publish, earliest};
  const auto text = quiet ? quiet_text
                          : held + about_queue(view.failed_in_queue()) + repo.daemon.comment(repo.name(), pull.number) +
                                remarks + footer;
  if (!keep_comment(repo, posting_key(pull), pull.number, marker, text))
    return Again{Rank::publish, now() + std::max<Time>(repo.settings.timeout / 3, 1)};
  repo.written.save(record_key(pull), CommentRecord{record.replies, pull.head, fingerprint, now()});
  return std::nullopt;
}

}  // namespace redcause::bot
