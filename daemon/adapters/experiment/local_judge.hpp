// The daemon's own judge, on a store in memory.
#pragma once

#include <boost/json/object.hpp>

#include "adapters/experiment/investigation.hpp"
#include "model/event.hpp"
#include "service/engine/pattern_catalog.hpp"

namespace redcause {

class LocalJudge {
public:
  /// `repo` only chooses the patterns, and names the verdict. The arguments must outlive it.
  LocalJudge(const Config& config, const PatternCatalog& catalog, std::string repo, const Question& question);

  /// The verdict on a failed run with the change, as the API gives it. `history` holds trunk's commits and runs, and
  /// `job` is the one of theirs to compare with.
  [[nodiscard]] boost::json::object with_history(const std::string& log, std::vector<Event> history,
                                                 const std::string& job) const;
  /// One verdict for all: the worst run's, with the failures that only the others have.
  [[nodiscard]] boost::json::object with_experiments(const std::vector<TriedRun>& runs) const;

private:
  struct CommandSteps {
    std::vector<std::string> steps;
    bool stops_at_a_failure = false;
  };

  /// Found once, since that may take a dry run of `make`.
  const CommandSteps& command_steps(Matcher& matcher) const;
  [[nodiscard]] bool stopped_early(Matcher& matcher, const std::string& log, const Scan& scan) const;
  [[nodiscard]] boost::json::object judge(std::vector<Event> events, const std::string& job, const std::string& log,
                                          std::optional<Experiments> experiments) const;

  const Config& m_config;
  const PatternCatalog& m_catalog;
  std::string m_repo;
  const Question& m_question;
  std::string m_head;
  mutable std::optional<CommandSteps> m_steps;
};

/// Whether a verdict is excused, proven and not masked.
bool is_proven_innocent(const boost::json::object& verdict);

}  // namespace redcause
