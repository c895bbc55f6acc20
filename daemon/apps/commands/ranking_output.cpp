#include "apps/commands/ranking_output.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/cli/terminal.hpp"
#include "base/text.hpp"
#include "views/failure_json.hpp"

namespace redcause {

std::string score_text(const FailureGroup& group) {
  auto text = fmt::format("  {:+6.2f}  score\n", group.score);
  for (const auto& [feature, value, weight] : score_terms(group.features)) {
    if (value == 0) continue;
    text += fmt::format("  {:+6.2f}  {:<18} {:.2f} x {:+.2f}\n", value * weight, feature, value, weight);
  }
  return text;
}

std::string ranking_text(std::string_view log, const std::vector<FailureGroup>& groups) {
  auto text = styled(Style::bold, printable(log, 4096)) + (groups.empty() ? ": no failures\n" : "\n");
  for (const auto& group : groups) {
    const auto& first = group.failures.front();
    text += fmt::format("{} from line {} ({}): {}\n{}", counted(std::ssize(group.failures), "failure"), first.line,
                        name_of(first.kind), first.text, score_text(group));
  }
  return text;
}

std::string ranking_json(std::string_view log, const std::vector<FailureGroup>& groups) {
  boost::json::array list;
  for (const auto& group : groups) {
    boost::json::object features;
    for (const auto& term : score_terms(group.features)) features[term.feature] = term.value;
    list.emplace_back(boost::json::object{{"score", group.score},
                                          {"features", std::move(features)},
                                          {"count", group.failures.size()},
                                          {"first", failure_json(group.failures.front())}});
  }
  return boost::json::serialize(boost::json::object{{"log", printable(log, 4096)}, {"groups", std::move(list)}}) + '\n';
}

}  // namespace redcause
