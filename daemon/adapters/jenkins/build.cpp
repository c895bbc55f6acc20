#include "adapters/jenkins/build.hpp"

#include <map>

#include <fmt/core.h>
#include <re2/re2.h>

#include "adapters/git/commits.hpp"
#include "adapters/jenkins/xml.hpp"
#include "base/error.hpp"

namespace redcause::jenkins {
namespace {

struct Checkout {
  std::string repo;
  std::string commit;
  std::string ref;
};

std::string escaped(std::string_view text, std::string_view unsafe) {
  std::string result;
  for (const char c : text) {
    const bool plain = c > ' ' && unsafe.find(c) == std::string_view::npos;
    result += plain || (c == ' ' && !has(unsafe, " ")) ? std::string{c}
                                                       : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

std::vector<Checkout> checkouts_in(pugi::xml_node actions) {
  std::vector<Checkout> found;
  for (const auto data : actions.children("hudson.plugins.git.util.BuildData")) {
    const auto revision = at(data, "lastBuild/marked");
    Checkout checkout{repo_in_url(text_at(data, {"remoteUrls/string"})), text_at(revision, {"sha1"}),
                      text_at(revision, {"branches/hudson.plugins.git.Branch/name"})};
    if (!checkout.commit.empty() && std::ranges::count(found, checkout.repo, &Checkout::repo) == 0)
      found.push_back(std::move(checkout));
  }
  return found;
}

/// A freestyle build may have no build.xml until it ends. It prints these before any of the job's own commands run.
std::vector<Checkout> checkout_in_log(const Folder& home, const std::filesystem::path& folder) {
  static const RE2 remote{R"((?m)^(?:Fetching upstream changes from|Cloning repository) (\S+))", RE2::Latin1};
  static const RE2 revision{R"((?m)^Checking out Revision ([0-9a-f]{40,64}) \(([!-(*+\--~]+)[,)])", RE2::Latin1};
  std::string head;
  if (const auto log = home.open(folder / "log")) read_more(log, head, std::size_t{64} << 10U, "the log");
  // The log names a Gerrit change by the branch that it is meant for. Only build.xml tells them apart.
  if (has(head, "riggered by Gerrit") || (has(head, "riggered by user") && has(head, " for Gerrit"))) return {};
  Checkout checkout;
  std::string url;
  if (!RE2::PartialMatch(head, remote, &url) || !RE2::PartialMatch(head, revision, &checkout.commit, &checkout.ref))
    return {};
  checkout.repo = repo_in_url(url);
  return {checkout};
}

/// A build also checks out its libraries and tools, so the configuration or the job's name has to say which is meant.
const Checkout* main_checkout(const std::vector<Checkout>& checkouts, const Config& config, const Job& job,
                              const std::string& repo) {
  const auto only = [&](auto fits) {
    return std::ranges::count_if(checkouts, fits) == 1 ? &*std::ranges::find_if(checkouts, fits) : nullptr;
  };
  if (checkouts.size() == 1) return &checkouts.front();
  if (!repo.empty())
    return only([&](const Checkout& one) { return one.repo == repo || one.repo.ends_with('/' + repo); });
  const auto* configured = only([&](const Checkout& one) { return config.repo(one.repo).name == one.repo; });
  if (configured != nullptr) return configured;
  return only([&](const Checkout& one) { return has(job.project.back(), one.repo.substr(one.repo.rfind('/') + 1)); });
}

void take_ref(std::string_view ref, Run& run) {
  static const RE2 pull{R"((?:.*/)?(?:pr|pull|pull-requests|merge-requests)/(\d{1,9})(?:/(?:head|merge|from))?)"};
  static const RE2 remote{R"(^(?:refs/heads/|(?:refs/)?remotes/[^/]+/|origin/))"};
  static const RE2 patch_set{R"((?:.*/)?changes/\d\d/(\d{1,9})/\d+)"};
  if (RE2::FullMatch(ref, pull, &run.pr) || RE2::FullMatch(ref, patch_set, &run.pr)) return;
  run.branch = ref;
  RE2::Replace(&run.branch, remote, "");
}

void take_pull_parameters(pugi::xml_node actions, Run& run) {
  std::map<std::string, std::string> given;
  for (const auto parameter : at(find_ending(actions, "ParametersAction"), "parameters"))
    given[text_at(parameter, {"name"})] = text_at(parameter, {"value"});
  const auto take = [&](const std::string& number, const std::string& head) {
    if (number.empty()) return;
    run.pr = std::max(std::strtoll(number.c_str(), nullptr, 10), 0LL);
    if (!head.empty()) run.commit = head;
  };
  take(given["ghprbPullId"], given["ghprbActualCommit"]);
  // Even after a merge, the patch set may not be the commit that landed.
  const auto& patch_set = given["GERRIT_PATCHSET_REVISION"];
  const bool builds_trunk = given["GERRIT_EVENT_TYPE"] == "change-merged" &&
                            (run.commit != patch_set || run.commit == given["GERRIT_NEWREV"]);
  if (!builds_trunk) take(given["GERRIT_CHANGE_NUMBER"], patch_set);
  if (run.pr != 0) run.branch.clear();
}

/// Returns the name of the branch's job, which its folder does not always show.
std::string take_revision(pugi::xml_node revision, Run& run) {
  static const RE2 pull{R"((?:PR|MR)-(\d{1,9})(?:-merge|-head)?)"};
  const auto head = at(revision, "head");
  const std::string_view kind = head.attribute("class").value();
  auto name = text_at(head, {"name"});
  run.commit = text_at(revision, {"pullHash", "headHash", "origin/hash", "pull/hash", "hash"});
  if ((has(kind, "Request") || has(kind, "RefSCMHead")) && RE2::FullMatch(name, pull, &run.pr)) {
    // Where the head is built alone, the recorded base is just where the target stood.
    const auto strategy = text_at(head, {"merge", "strategy", "checkoutStrategy"});
    if (equal_caseless(strategy, "true") || strategy == "MERGE")
      run.base = text_at(revision, {"baseHash", "target/hash"});
  } else {
    run.branch = has(kind, "Tag") ? "refs/tags/" + name : name;
  }
  return name;
}

/// NOT_BUILT counts as cancelled, since that is how a build ends when a newer one replaces it.
std::optional<Conclusion> conclusion_of(pugi::xml_node root) {
  const auto result = text_at(root, {"result"});
  // Jenkins sets a result as soon as anything fails, and the duration only at the end.
  const bool ended = root.child("completed").empty() ? root.child("duration").text().as_llong() > 0
                                                     : root.child("completed").text().as_bool();
  if (result.empty() || !ended) return std::nullopt;
  if (result == "SUCCESS") return Conclusion::success;
  if (result == "FAILURE" || result == "UNSTABLE") return Conclusion::failure;
  return find_ending(root.child("actions"), "ExceededTimeout").empty() ? Conclusion::cancelled : Conclusion::timed_out;
}

std::optional<Restart> restart_of(pugi::xml_node actions) {
  const auto cause = find_ending(actions, "RestartDeclarativePipelineCause");
  if (cause.empty()) return std::nullopt;
  return Restart{at(cause, "originRunNumber").text().as_llong(), text_at(cause, {"originStage"})};
}

std::string configured_repo(const Config& config, const std::string& job) {
  for (const auto& repo : config.repos) {
    if (std::ranges::any_of(repo.jenkins_jobs, [&](const auto& glob) { return glob_matches(glob, job); }))
      return repo.name;
  }
  return {};
}

}  // namespace

Build read_build(const Folder& home, const Config& config, const std::string& root_url, const Job& job,
                 const std::string& number) {
  Build build{.folder = job.folder / "builds" / number};
  const auto document = read_xml(home, build.folder / "build.xml");
  const auto root = document.document_element();
  const auto actions = root.child("actions");
  build.pipeline = std::string_view{root.name()} == "flow-build";
  build.restart = restart_of(actions);
  auto& run = build.run = {.job = printable(join(job.project, "/")),
                           .conclusion = conclusion_of(root),
                           .runner = text_at(root, {"builtOn"}),
                           .source = Trust::forge};
  const auto started = std::strtoll(text_at(root, {"startTime", "timestamp"}).c_str(), nullptr, 10);
  run.started_at = plausible_time(started / 1000);
  if (run.conclusion)
    run.finished_at = plausible_time(run.started_at + root.child("duration").text().as_llong() / 1000);

  auto repo = configured_repo(config, run.job);
  auto path = job.project;
  const auto checkouts = root.empty() && !job.multibranch ? checkout_in_log(home, build.folder) : checkouts_in(actions);
  if (job.multibranch) {
    const auto name = take_revision(at(actions, "jenkins.scm.api.SCMRevisionAction/revision"), run);
    // A PR that is built both ways must not look as if it were retried.
    if (run.pr != 0 && name.ends_with("-head")) return build;
    path.push_back(escaped(name, "%/"));
    if (repo.empty())
      repo =
          repo_in_url(text_at(find_ending(read_xml(home, job.folder / "config.xml"), "git.UserRemoteConfig"), {"url"}));
    for (const auto& checkout : checkouts) {
      if (repo.empty() && (checkout.commit == run.commit || checkout.ref == name)) repo = checkout.repo;
    }
  } else if (const auto* checkout = main_checkout(checkouts, config, job, repo)) {
    // Until the end, the only checkout may be a library's.
    if (!run.conclusion && !at(find_ending(actions, "LibrariesAction"), "libraries").first_child().empty() &&
        checkouts.size() == 1)
      return build;
    if (repo.empty()) repo = checkout->repo;
    run.commit = checkout->commit;
    take_ref(checkout->ref, run);
    take_pull_parameters(actions, run);
  }
  if (repo.empty() && (!checkouts.empty() || !run.commit.empty())) {
    build.why_unknown = "cannot tell which repository it builds; list it in that repository's jenkins_jobs";
  }
  if (run.commit.empty()) return build;
  run.repo = std::move(repo);
  run.id = printable(join(path, "/") + '#' + number, 2000);
  for (auto& name : path) name = "job/" + escaped(name, " %#?");
  if (!root_url.empty())
    run.url = fmt::format("{}{}{}/{}/console", root_url, root_url.ends_with('/') ? "" : "/", join(path, "/"), number);
  return build;
}

Build read_restarted_build(const Folder& home, const Build& build) {
  Build origin{.folder = build.folder.parent_path() / std::to_string(build.restart.value().build), .pipeline = true};
  const auto document = read_xml(home, origin.folder / "build.xml");
  origin.run.conclusion = conclusion_of(document.document_element());
  origin.restart = restart_of(document.document_element().child("actions"));
  return origin;
}

std::string item_name(const Folder& home, const std::filesystem::path& folder) try {
  // An organisation folder replaces a name that is long or has unusual characters, and puts a hash after a dot.
  if (!has(folder.filename().native(), ".")) return folder.filename();
  const auto name = text_at(read_xml(home, folder / "config.xml").document_element(),
                            {"properties/jenkins.branch.ProjectNameProperty/name"});
  return name.empty() ? folder.filename().native() : escaped(name, "%/");
} catch (const InputError&) {
  return folder.filename();
}

std::vector<Commit> read_commits(const Folder& home, const Build& build) {
  static const RE2 entry{
      R"((?m)^commit ([0-9a-f]{40,64}).*\ntree .*\nparent ([0-9a-f]{40,64}).*\n(?:parent .*\n)*author .*<(.*)>.*\ncommitter .*> (.+)\n\s*\n((?:    .*\n|\n)*))",
      RE2::Latin1};
  const auto& run = build.run;
  const Commit blank{.repo = run.repo,
                     .branch = run.branch,
                     .sha = run.commit,
                     .time = run.started_at != 0 ? run.started_at : now(),
                     .source = Trust::forge};
  std::map<std::string, Commit> logged;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator{home.path() / build.folder, error}) {
    if (!file.path().filename().native().starts_with("changelog")) continue;
    auto text = read_text(home, build.folder / file.path().filename()).value_or("");
    std::erase(text, '\r');
    re2::StringPiece rest{text};
    auto commit = blank;
    for (std::string date, message;
         RE2::FindAndConsume(&rest, entry, &commit.sha, &commit.parent, &commit.author, &date, &message);
         commit = blank) {
      static const RE2 indent{"(?m)^    ", RE2::Latin1};
      RE2::GlobalReplace(&message, indent, "");
      read_message(message, commit);
      commit.author = printable(commit.author);
      const auto time =
          plausible_time(has(date, ":") ? parse_time(date).value_or(0) : std::strtoll(date.c_str(), nullptr, 10));
      commit.time = time != 0 ? time : blank.time;
      logged.emplace(commit.sha, commit);
    }
  }
  std::vector<Commit> commits;
  for (auto node = logged.extract(run.commit); node; node = logged.extract(commits.back().parent))
    commits.push_back(std::move(node.mapped()));
  if (commits.empty()) commits.push_back(blank);
  return commits;
}

}  // namespace redcause::jenkins
