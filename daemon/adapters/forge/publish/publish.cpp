#include "adapters/forge/publish/publish.hpp"

#include <fmt/core.h>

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
  Hash gist = 0;
  Time edited_at = 0;
};
BOOST_DESCRIBE_STRUCT(CommentRecord, (), (replies, head, gist, edited_at))

json::array failed_in_queue(Repo& repo, const PullRecord& record) {
  json::array failed;
  if (record.queued_commit.empty()) return failed;
  for (const auto& job : repo.state.load<HeadRecord>(HeadRecord::key(record.queued_commit)).jobs) {
    auto run = job.conclusion >= Conclusion::failure ? repo.daemon.run(repo.name(), job.id) : nullptr;
    if (!text_at(run, "/verdict").empty()) failed.push_back(std::move(run));
  }
  return failed;
}

std::optional<Standing> standing_of(Repo& repo, std::int64_t pr) {
  for (const bool refresh : {false, true}) {
    Standing standing{announce(repo, pr, refresh), repo.daemon.pull(repo.name(), pr)};
    if (text_at(standing.view, "/head") != standing.pull().head) continue;
    standing.queued = failed_in_queue(repo, standing.record);
    return standing;
  }
  return std::nullopt;
}

std::string about_queue(const json::array& failed) {
  constexpr std::size_t max_named = 3;
  if (failed.empty()) return {};
  auto text = fmt::format("**{} failed in the merge queue.**\n\n", counted(std::ssize(failed), "job"));
  for (const auto& run : std::span{failed.data(), std::min(failed.size(), max_named)}) {
    text += fmt::format("- {}: {}. {} {}\n", markdown::code(text_at(run, "/job"), 100), text_at(run, "/verdict"),
                        markdown::sentence(printable(text_at(run, "/explanation"), 300)),
                        markdown::link("Log", text_at(run, "/url").substr(0, 200)));
  }
  return text + "\nBefore the queue: ";
}

class Commenter {
public:
  Commenter(Repo& repo, Standing& standing)
      : m_repo{repo},
        m_standing{standing},
        m_key{fmt::format("comment/{}", standing.pull().number)},
        m_posting_key{fmt::format("posting/{}", standing.pull().number)},
        m_record{repo.written.load<CommentRecord>(m_key)},
        m_posting{repo.written.load<Posting>(m_posting_key)} {}

  void read_replies(bool forced) {
    const auto& pull = m_standing.pull();
    auto& replies = m_record.replies;
    if (m_posting.id == 0 && !may_have_comment()) return;
    const auto settled_at = pull.updated_at + reply_lag;
    if (forced || replies.pull_updated_at != pull.updated_at || (replies.read_at < settled_at && now() >= settled_at)) {
      const auto time = now();
      const auto comments = m_repo.forge->comments(pull.number);
      obey(m_repo, m_standing, comments, replies);
      // The state may be lost, or be an older copy out of a CI's cache.
      const bool in_doubt = m_posting.id == 0 || (m_repo.mode.once && !m_repo.mode.dry_run);
      if (const auto found = in_doubt ? find_posting(m_repo, pull.number, comments, marker) : Posting{}; found.id != 0)
        m_repo.written.save(m_posting_key, m_posting = found);
      replies.pull_updated_at = pull.updated_at;
      replies.read_at = time;
      m_repo.written.save(m_key, m_record);
      m_standing.view = m_repo.daemon.pull(m_repo.name(), pull.number);
    }
    if (replies.read_at < settled_at) come_back_at(settled_at);
  }

  void write() {
    const auto& pull = m_standing.pull();
    const bool quiet = m_record.replies.quiet || opts_out(m_repo, pull);
    // Whoever deleted it has seen it. A new head is news again.
    if (m_posting.deleted && m_record.head != pull.head) m_repo.written.save(m_posting_key, m_posting = {});
    const bool exists = m_posting.id != 0 || (m_posting.sent_at != 0 && !quiet);
    if (!exists && (quiet || pull.state != PullState::open || !has_fresh_failure())) return;

    const auto objection = m_record.replies.head == pull.head ? m_record.replies.objection : "";
    const auto gist = hash_of(objection, quiet ? 0 : gist_of_jobs());
    // A count that has moved is not worth an edit of its own each time.
    const auto earliest = std::max(m_record.edited_at + m_repo.settings.poll, m_repo.budget.ready_at(true));
    if (gist == m_record.gist && now() < earliest && !m_repo.mode.once) {
      come_back_at(earliest);
      return;
    }
    const auto text = quiet ? quiet_text
                            : about_queue(m_standing.queued) + m_repo.daemon.comment(m_repo.name(), pull.number) +
                                  (objection.empty() ? "" : '\n' + objection + '\n') + footer;
    if (!keep_comment(m_repo, m_posting_key, pull.number, marker, text)) {
      come_back_at(now() + std::max<Time>(m_repo.settings.timeout / 3, 1));
      return;
    }
    m_record = {m_record.replies, pull.head, gist, now()};
    m_repo.written.save(m_key, m_record);
  }

  [[nodiscard]] Outcome outcome() const { return m_again; }

private:
  [[nodiscard]] bool any_is_fresh(const json::array& runs) const {
    return std::ranges::any_of(runs,
                               [&](const json::value& run) { return time_at(run, "/time") >= m_repo.history_until(); });
  }

  [[nodiscard]] bool has_fresh_failure() const {
    return any_is_fresh(m_standing.failed_jobs()) || any_is_fresh(m_standing.queued);
  }

  /// Most PRs are idle or have never failed, and their comments are not worth a request.
  [[nodiscard]] bool may_have_comment() const {
    const auto& pull = m_standing.pull();
    const bool active = pull.updated_at >= m_repo.history_until() || any_is_fresh(list_at(m_standing.view, "/jobs"));
    return has_fresh_failure() || (active && m_repo.daemon.has_ever_failed(m_repo.name(), pull.number));
  }

  /// What a reader would act on.
  [[nodiscard]] Hash gist_of_jobs() const {
    auto gist = hash_of(m_standing.pull().head, number_at(m_standing.view, "/counts/pending") > 0 ? 1 : 2);
    for (const auto& runs : {m_standing.failed_jobs(), m_standing.queued}) {
      for (const auto& run : runs) {
        for (const auto* field : {"/run", "/verdict", "/reason", "/action"}) gist = hash_of(text_at(run, field), gist);
      }
    }
    return gist;
  }

  void come_back_at(Time time) { m_again = {Rank::publish, m_again ? std::min(m_again->due, time) : time}; }

  Repo& m_repo;
  Standing& m_standing;
  std::string m_key;
  std::string m_posting_key;
  CommentRecord m_record;
  Posting m_posting;
  Outcome m_again;
};

}  // namespace

json::array Standing::failed_jobs() const {
  json::array failed;
  for (const auto& job : list_at(view, "/jobs")) {
    if (!text_at(job, "/verdict").empty()) failed.push_back(job);
  }
  return failed;
}

Outcome publish(Repo& repo, std::int64_t pr, bool has_replies) {
  auto standing = standing_of(repo, pr);
  if (!standing) return std::nullopt;
  Commenter commenter{repo, *standing};
  commenter.read_replies(has_replies);

  // A right that is missing for one of these must not stop the others.
  std::exception_ptr refusal;
  const auto attempt = [&](bool wanted, const std::function<void()>& write) {
    try {
      if (wanted) write();
    } catch (const Refused&) {
      refusal = std::current_exception();
    }
  };
  const bool open = standing->pull().state == PullState::open;
  attempt(repo.config.comment, [&] { commenter.write(); });
  attempt(open && !repo.config.status.empty(), [&] { set_statuses(repo, *standing); });
  attempt(open && repo.config.reruns_per_head > 0, [&] { rerun_jobs(repo, *standing); });
  if (refusal) std::rethrow_exception(refusal);
  return commenter.outcome();
}

}  // namespace redcause::bot
