// One repository on a forge, behind an interface that is the same for all. Each forge has an adapter.
#pragma once

#include "adapters/forge/config.hpp"
#include "adapters/forge/net/rest.hpp"
#include "model/event.hpp"

namespace redcause::bot {

struct Project {
  std::string name;  ///< As the forge spells it.
  std::string default_branch;
  std::string url;
};

struct TrunkCommit {
  Commit fact;
  std::string message;
};

struct FileChange {
  std::string path;
  std::string former_path;
  std::string patch;  ///< Or anything that stands for the new content.
};
/// Nothing if the forge does not give it whole.
using Diff = std::optional<std::vector<FileChange>>;

struct Pull {
  std::int64_t number = 0;
  std::string head;
  std::string branch;
  std::string target;
  std::string fork;  ///< Empty if the branch is the repository's own.
  std::string author;
  std::string title;
  std::string body;
  PullState state = PullState::open;
  Time updated_at = 0;
};
BOOST_DESCRIBE_STRUCT(Pull, (), (number, head, branch, target, fork, author, title, body, state, updated_at))

/// What a pipeline tests.
struct Subject {
  enum class Kind : std::uint8_t {
    nothing,  ///< It may have built anything, so it is left out.
    branch,
    pull,
    queue,  ///< A commit that a merge queue made for a PR.
  };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, nothing, branch, pull, queue)

  Kind kind = Kind::nothing;
  std::string commit;
  std::string branch;
  std::int64_t pr = 0;
  /// What the commit was merged with; the commit itself if it was built alone; empty if only the logs can say.
  std::string built_on;
  bool pr_is_guess = false;  ///< Several PRs have this branch, and nothing yet shows which one was built.
  bool from_target = false;  ///< Its workflow is the target's, and need not build the PR at all.
};
BOOST_DESCRIBE_STRUCT(Subject, (), (kind, commit, branch, pr, built_on, pr_is_guess, from_target))

/// A workflow run or a pipeline, with all its attempts.
struct Pipeline {
  std::string id;
  std::string stamp;  ///< Changes when it starts, ends or is run again.
  std::string event;
  std::string commit;
  std::string workflow;  ///< The forge's id of it, where a commit can have several.
  Time created_at = 0;
  Time updated_at = 0;
  bool done = false;
  bool failed = false;
  bool passed = false;
  bool skipped = false;    ///< None of its jobs ran.
  bool was_rerun = false;  ///< And the forge still has its earlier attempts.
  json::value fields;      ///< For its adapter.
  std::string url;
};

struct Job {
  /// Without what it tested. A job that has not started has its creation as `started_at`.
  Run run;
  std::string handle;  ///< For its adapter.
  /// It stands for the jobs that its pipeline never started, whose names are not known. It passes if there are none.
  bool is_placeholder = false;
  Time created_at = 0;  ///< Where a rerun moves its pipeline's.
};

/// A result from an outside system.
struct Check {
  Run run;
  /// If it is a report that a job published on its own tests, how many of those failed.
  std::int64_t failed_tests = 0;
  /// It is all that is left of one of the forge's own jobs, which failed in a pipeline that was then deleted.
  bool is_remnant = false;
};

struct Comment {
  std::int64_t id = 0;
  std::string author;
  std::string author_id;
  std::string body;
  std::string url;
  Time created_at = 0;
};

struct Issue {
  std::int64_t number = 0;
  std::string author;
  std::string body;
  Time created_at = 0;
};

struct Status {
  enum class State : std::uint8_t { pending, success, failure };
  BOOST_DESCRIBE_NESTED_ENUM(State, pending, success, failure)

  std::int64_t pr = 0;  ///< 0 for a merge queue's commit.
  std::string commit;
  std::string name;
  State state = State::pending;
  std::string text;
};

/// Something that the credentials must be allowed. Its `probe` throws if they are not, and changes nothing.
struct Right {
  std::string name;
  std::function<void()> probe;
  bool is_optional = false;  ///< The server may not offer it at all.
};

/// Each call may throw Throttled, Refused or NoAnswer.
class Forge {
public:
  virtual ~Forge() = default;

  [[nodiscard]] virtual ForgeKind kind() const = 0;
  virtual Project project() = 0;
  /// The login that our comments get.
  virtual std::string own_login() = 0;
  virtual std::vector<Right> rights(const RepoConfig& config, const std::string& branch) = 0;

  /// One page of the commits that lead to `ref`, which is the first.
  virtual std::vector<TrunkCommit> history(const std::string& ref) = 0;
  virtual Diff commit_diff(const std::string& sha) = 0;
  /// Nothing if the commit has no such file.
  virtual std::optional<std::string> file_text(const std::string& path, const std::string& sha) = 0;
  /// The merged PR that brought the commit, or 0.
  virtual std::int64_t pull_that_landed(const std::string& sha) = 0;
  /// Empty if there is none.
  virtual std::string merge_base(const std::string& branch, const std::string& sha) = 0;
  virtual std::vector<std::string> required_jobs(const std::string& branch) = 0;
  /// The same as the branch's protection spells them, which may be as patterns.
  virtual std::vector<std::string> required_checks(const std::string& branch) { return required_jobs(branch); }

  virtual std::vector<Pull> pulls_updated_since(Time time) = 0;
  virtual Pull pull(std::int64_t number) = 0;
  virtual Diff pull_diff(std::int64_t number) = 0;
  /// When the PR's target was last changed, by a person or by the forge, or 0.
  virtual Time retargeted_at(std::int64_t number) = 0;
  /// The latest PR from one of the repository's own branches, or 0.
  virtual std::int64_t pull_from(const std::string& branch) = 0;

  /// Those that were made or changed between two times; with `until` 0, up to now.
  /// Nothing if there are more than the forge will list.
  virtual std::optional<std::vector<Pipeline>> pipelines(Time from, Time until) = 0;
  /// If not, `pipelines` has to go through all that are newer, so history is best listed in one go.
  [[nodiscard]] virtual bool lists_by_time() const { return true; }
  virtual std::vector<Pipeline> pipelines_of(const Pull& pull) = 0;
  /// One page of a workflow's newest pipelines: all, those on a branch, or only those of one of its commits.
  virtual std::vector<Pipeline> branch_pipelines(const std::string& branch, const std::string& workflow,
                                                 const std::string& commit) = 0;
  virtual Pipeline pipeline(const std::string& id) = 0;
  virtual Subject subject_of(const Pipeline& pipeline) = 0;
  /// Every attempt that really ran, each once, the earlier first.
  virtual std::vector<Job> jobs(const Pipeline& pipeline) = 0;
  /// Finds out whether a job that has ended ran out of time or lost its runner, where the list does not say.
  virtual void examine(Job& /*job*/) {}
  virtual std::optional<Reply> log(const Job& job, std::size_t max_bytes) = 0;
  /// The latest result of each outside system's check. `pipelines` are the commit's.
  virtual std::vector<Check> outside_checks(const std::string& sha, const std::vector<Pipeline>& pipelines) = 0;
  /// The files of the workflows that a PR has kept from starting, where the forge then makes no pipeline at all.
  virtual std::vector<std::string> stopped_workflows(const Pull& /*pull*/, const std::vector<Pipeline>& /*pipelines*/) {
    return {};
  }

  virtual std::vector<Comment> comments(std::int64_t pr) = 0;
  virtual bool is_maintainer(const Comment& comment) = 0;
  virtual std::int64_t post_comment(std::int64_t pr, const std::string& body) = 0;
  virtual void edit_comment(std::int64_t pr, std::int64_t id, const std::string& body) = 0;
  virtual void delete_comment(std::int64_t pr, std::int64_t id) = 0;
  virtual void set_status(const Status& status) = 0;
  /// Runs some of a finished pipeline's failed jobs again, from the first on. Gives how many.
  virtual std::size_t rerun(const std::string& pipeline, const std::vector<Run>& runs) = 0;

  /// Closed ones too.
  virtual std::vector<Issue> issues_by(const std::string& login) = 0;
  virtual std::int64_t open_issue(const std::string& title, const std::string& body) = 0;
  /// With `open`, it also reopens or closes the issue.
  virtual void edit_issue(std::int64_t number, const std::string& body, std::optional<bool> open) = 0;
};

std::unique_ptr<Forge> github(Connection& connection, const ForgeConfig& config, const std::string& repo);
std::unique_ptr<Forge> gitlab(Connection& connection, const ForgeConfig& config, const std::string& repo);
std::unique_ptr<Forge> gitea(Connection& connection, const ForgeConfig& config, const std::string& repo);

}  // namespace redcause::bot
