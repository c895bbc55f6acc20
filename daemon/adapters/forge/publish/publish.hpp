// Tells people and the forge what the daemon has found. Each part compares with what it wrote last, and so can repeat.
#pragma once

#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {

/// One comment of ours, which starts with a marker that says what it is about.
struct Posting {
  std::int64_t id = 0;
  Hash text = 0;
  Time sent_at = 0;  ///< Of a post that got no answer.
  bool deleted = false;
};
BOOST_DESCRIBE_STRUCT(Posting, (), (id, text, sent_at, deleted))

/// A PR as the forge and the daemon have it, when they agree on its head.
struct PullView {
  PullRecord record;
  json::value judged;  ///< From `GET /v1/pr`.
  json::value queued;  ///< The same for its commit in a merge queue, or null.

  [[nodiscard]] const Pull& pull() const { return record.pull; }
  [[nodiscard]] json::array failed_jobs() const { return failed_in(judged); }
  [[nodiscard]] json::array failed_in_queue() const { return failed_in(queued); }

private:
  static json::array failed_in(const json::value& answer);
};

// publish.cpp

/// With `has_replies`, a webhook has said that the PR's comments have changed.
Outcome publish(Repo& repo, std::int64_t pr, bool has_replies = false);

// comment.cpp

/// Carries out new commands in the PR's comments.
Outcome read_replies(Repo& repo, PullView& view, bool forced);
/// Posts or edits the PR's comment if it should say something else. `warning` is added to it.
Outcome update_comment(Repo& repo, const PullView& view, const std::string& warning);
/// Whether a job has failed lately enough for a first comment.
bool has_fresh_failure(const Repo& repo, const PullView& view);
/// Asks the forge whether the PR has a comment of ours.
bool has_comment(Repo& repo, std::int64_t pr);

// holds.cpp

/// Why the PR must not merge even if the gate lets it: a sentence for each reason, in Markdown.
std::vector<std::string> holds_on(Repo& repo, const PullView& view);
/// A maintainer has accepted the head as it was at `time`.
void lift_holds(Repo& repo, const Pull& pull, Time time);

// posting.cpp

/// Ours among a PR's comments, if it is there. Any further one is deleted.
Posting find_posting(Repo& repo, std::int64_t pr, const std::vector<Comment>& comments, const std::string& marker);
/// Makes the comment say `markdown`, and never posts it twice. False if it must be tried again later.
/// Its Posting is kept under `key` in `Repo::written`.
bool keep_comment(Repo& repo, const std::string& key, std::int64_t pr, const std::string& marker,
                  const std::string& markdown);

// replies.cpp

/// What people have asked for in a PR's comments.
struct Replies {
  std::int64_t last_id = 0;
  Time pull_updated_at = 0;
  Time read_at = 0;
  bool quiet = false;
  /// Why the last command did nothing, and on which head.
  std::string objection;
  std::string head;
};
BOOST_DESCRIBE_STRUCT(Replies, (), (last_id, pull_updated_at, read_at, quiet, objection, head))

/// Carries out the commands that are new.
void run_commands(Repo& repo, const PullView& view, const std::vector<Comment>& comments, Replies& replies);
bool opts_out(const Repo& repo, const Pull& pull);

// status.cpp

void set_statuses(Repo& repo, const PullView& view);
/// For when the forge will not tell how the PR stands: writes its status unless that is a success.
void withdraw_success(Repo& repo, std::int64_t pr);

// reruns.cpp

void rerun_jobs(Repo& repo, const PullView& view);

// alerts.cpp

/// Tells of each breakage of trunk when it begins and when it ends.
Outcome send_alerts(Repo& repo);

// tickets.cpp

/// Keeps one issue for each lasting breakage and each costly flake.
Outcome keep_tickets(Repo& repo);

}  // namespace redcause::bot
