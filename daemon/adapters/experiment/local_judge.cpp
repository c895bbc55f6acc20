#include "adapters/experiment/local_judge.hpp"

#include <algorithm>

#include "adapters/experiment/later_steps.hpp"
#include "base/codec.hpp"
#include "base/shell.hpp"
#include "scan/extract/scanner.hpp"
#include "scan/extract/select.hpp"
#include "service/engine/engine.hpp"
#include "service/engine/prepare.hpp"
#include "store/in_memory.hpp"
#include "verdict/relatedness.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr const char* run_id = "local";

Label label_of(const json::object& verdict) {
  return enum_named<Label>(verdict.at("verdict").as_string()).value_or(Label::unknown);
}

}  // namespace

LocalJudge::LocalJudge(const Config& config, const PatternCatalog& catalog, std::string repo, const Question& question)
    : m_config{config},
      m_catalog{catalog},
      m_repo{std::move(repo)},
      m_question{question},
      m_head{question.checkout.git_line({"rev-parse", "HEAD"}) +
             (question.difference.uncommitted.empty() ? "" : "-modified")} {}

const LocalJudge::CommandSteps& LocalJudge::command_steps(Matcher& matcher) const {
  if (m_steps) return *m_steps;
  // A CI log shows the command, with any flag that stops its runner at the first failure. This one does not.
  const auto command = join(m_question.command.words, " ");
  auto steps = steps_of(m_question.command);
  const bool stops = scan_text(matcher, "+ " + command + "\n+ " + join(steps, "\n+ ") + '\n').stopped_early;
  return m_steps.emplace(CommandSteps{std::move(steps), stops});
}

bool LocalJudge::stopped_early(Matcher& matcher, const std::string& log, const Scan& scan) const {
  const auto& [steps, stops_at_a_failure] = command_steps(matcher);
  if (stops_at_a_failure) return true;
  if (steps.size() <= 1) return false;
  const auto failures = select_failures(scan, Ended::failed);
  const auto& files = m_question.difference.files;
  const bool has_nothing_to_test =
      files.empty() || ChangedFiles{files}.are_unrelated_documents(join(steps, " "), failures.front());
  return !has_nothing_to_test && may_have_later_steps(steps, failures, log);
}

json::object LocalJudge::judge(std::vector<Event> events, const std::string& job, const std::string& log,
                               std::optional<Experiments> experiments) const {
  // The change is judged as a PR's head is, and a head is never a commit of trunk.
  constexpr std::int64_t pr = 1;
  const auto head = m_head + "-change";
  Matchers matchers;
  const bool went_green = experiments && experiments->went_green;
  events.push_back(
      {Change{.repo = m_repo, .pr = pr, .head = head, .time = now(), .files = m_question.difference.files}});
  Event event{.fact = Run{.repo = m_repo,
                          .id = run_id,
                          .job = job,
                          .commit = head,
                          .pr = pr,
                          .base = m_question.base,
                          .finished_at = now(),
                          .conclusion = Conclusion::failure,
                          .experiments = std::move(experiments)},
              .log = log};
  auto run = prepare(std::move(event), m_catalog, matchers);
  std::get<Run>(run.fact).cut_short = !went_green && stopped_early(*matchers.of(m_catalog.for_repo(m_repo)), log,
                                                                   run.log ? unpack<Scan>(run.log->scan) : Scan{});
  const auto db = open_in_memory();
  Engine engine{*db, m_config.judge};
  for (auto& earlier : events) engine.add(prepare(std::move(earlier), m_catalog, matchers));
  engine.add(run);
  engine.settle();
  auto verdict = VerdictWriter{*db}.json(find_run(*db, m_repo, run_id).value());
  verdict["commit"] = m_head;
  verdict["pr"] = nullptr;
  return verdict;
}

json::object LocalJudge::with_history(const std::string& log, std::vector<Event> history,
                                      const std::string& job) const {
  return judge(std::move(history), job, log, std::nullopt);
}

json::object LocalJudge::with_experiments(const std::vector<TriedRun>& runs) const {
  const auto job = printable(shell_command(m_question.command.words), 200);
  std::vector<json::object> verdicts;
  verdicts.reserve(runs.size());
  for (const auto& [log, experiments] : runs) verdicts.push_back(judge({}, job, log, experiments));
  std::ranges::stable_sort(verdicts, {}, [](const json::object& verdict) {
    return std::pair{is_proven_innocent(verdict), label_of(verdict)};
  });
  auto worst = verdicts.front();
  auto& failures = worst["failures"].as_array();
  for (const auto& verdict : verdicts) {
    for (const auto& failure : verdict.at("failures").as_array()) {
      const auto is_same = [&](const json::value& other) { return other.at("signature") == failure.at("signature"); };
      if (std::ranges::none_of(failures, is_same)) failures.push_back(failure);
    }
  }
  return worst;
}

bool is_proven_innocent(const json::object& verdict) {
  return excuses(label_of(verdict)) && verdict.at("proven") == true && verdict.at("masked") == false;
}

}  // namespace redcause
