#include "apps/commands/prove.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "adapters/experiment/checkout_copy.hpp"
#include "adapters/experiment/local_judge.hpp"
#include "adapters/wrapper/masker.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "service/engine/pattern_catalog.hpp"

namespace redcause {
namespace {

struct Base {
  std::string commit;
  bool of_trunk_build = false;
};

/// As the daemon does, this compares a PR with its base, and a commit of trunk with its parent.
Base base_of(const Checkout& checkout, Given given, const std::string& repo) {
  given.run.repo = repo;
  const auto identity = identify(given, "any");
  const auto& named = identity.run.base;
  const auto head = checkout.commit_named("HEAD", "the change");
  const bool is_trunk =
      std::ranges::any_of(identity.facts, [](const Fact& fact) { return std::holds_alternative<Commit>(fact); });
  const auto base = is_trunk && named.empty() ? head : checkout.merge_base(named);
  if (base != head) return {base, is_trunk};
  // Uncommitted edits on a trunk commit may be a patch to try, or the job's own, such as a stamped version. So it is
  // still treated as a trunk build.
  if (!is_trunk && !checkout.uncommitted(false).empty()) return {base, true};
  return {checkout.commit_named("HEAD~1", "the parent"), true};
}

std::string read_output(const Spool& spool) {
  const auto size = static_cast<std::size_t>(status_of(spool.file()).st_size);
  if (spool.cut() || size > max_output_bytes) throw InputError{"the command printed more than can be compared"};
  std::string text(size, '\0');
  if (::pread(spool.file().get(), text.data(), size, 0) != std::ssize(text))
    throw InputError{with_errno("cannot read the log")};
  return text;
}

}  // namespace

Proof prove(const Settings& settings, const ExperimentFlags& flags, const Given& given,
            const std::vector<std::string>& command, const Spool& output, Seconds took) noexcept try {
  const auto started =
      std::filesystem::file_time_type::clock::now() - std::chrono::ceil<std::chrono::milliseconds>(took + Seconds{0.1});
  catch_interrupts();
  clear_abandoned_copies();
  const Checkout checkout;
  const auto config = settings.config();
  const auto repo = repository_of(checkout, given.run.repo);
  const auto base = base_of(checkout, given, repo);
  // Untracked files are left out, since by now they are the job's own output. No cache is used, since every PR on the
  // host could write to it.
  const Question question{.checkout = checkout,
                          .base = base.commit,
                          .difference = difference_from(checkout, base.commit, checkout.uncommitted(false), started),
                          .command = Invocation::here(command),
                          .setup = flags.setup,
                          .budget = flags.budget,
                          .remember = false,
                          .on_progress = complain};
  const PatternCatalog catalog{config};
  Matcher matcher{catalog.for_repo(repo)};
  auto runs = investigate(question, {matcher, {.took = took, .output = read_output(output)}}, matcher);
  const auto verdict = LocalJudge{config, catalog, repo, question}.with_experiments(runs);
  const Masker masker;
  for (auto& line : describe_verdict(verdict)) {
    masker.mask(line);
    complain(line);
  }
  // A broken trunk must stay red, whichever commit broke it.
  const bool innocent = is_proven_innocent(verdict);
  Proof proof{.may_pass = innocent && (!base.of_trunk_build || verdict.at("verdict") == "flaky")};
  // The daemon has only the first run's log, and would not see a failure that a rerun showed.
  if (innocent || runs.size() == 1) proof.experiments = std::move(runs.front().experiments);
  return proof;
} catch (const Interrupted&) {
  return {};
} catch (const std::exception& error) {
  complain(fmt::format("no experiments were made: {}", error.what()));
  return {};
}

}  // namespace redcause
