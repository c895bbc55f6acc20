#include "scan/timing/compare.hpp"

#include <algorithm>
#include <map>

#include "scan/timing/ledger.hpp"

namespace redcause {
namespace {

using Key = std::pair<Level, std::string_view>;

/// Every span but the pauses, with its time in the baseline.
std::vector<Slowdown> paired(const Timing& timing, const Timing& baseline) {
  std::map<Key, Millis> before;
  for (const auto& span : baseline.spans) before[{span.level, span.name}] = span.each();
  std::vector<Slowdown> pairs;
  for (const auto& span : timing.spans) {
    if (span.level == Level::pause) continue;
    const auto found = before.find({span.level, span.name});
    pairs.push_back({span, found == before.end() ? std::nullopt : std::optional{found->second}});
  }
  return pairs;
}

}  // namespace

Millis median_of(std::vector<Millis> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

Timing usual_timing(std::span<const Timing> runs, bool worst) {
  Timing usual;
  std::map<Key, std::vector<Millis>> samples;
  std::vector<Millis> totals;
  for (const auto& run : runs) {
    usual.floor = std::max(usual.floor, run.floor);
    totals.push_back(run.total);
    for (const auto& span : run.spans) samples[{span.level, span.name}].push_back(span.each());
  }
  const auto pick = [&](const auto& values) { return worst ? std::ranges::max(values) : median_of(values); };
  if (!totals.empty()) usual.total = pick(totals);
  for (const auto& [key, values] : samples) usual.spans.push_back({key.first, std::string{key.second}, pick(values)});
  rank(usual.spans);
  return usual;
}

std::vector<Slowdown> slowdowns(const Timing& timing, const Timing& baseline) {
  auto slower = paired(timing, baseline);
  std::erase_if(slower, [&](const Slowdown& one) {
    const auto was = one.was.value_or(baseline.floor);
    return one.span.each() - was < std::max(one_second, was / 5);
  });
  std::ranges::stable_sort(slower, std::greater{}, &Slowdown::added);
  return slower;
}

double general_slowness(const Timing& timing, const Timing& baseline) {
  constexpr std::size_t least_tests = 5;
  std::vector<Millis> percents;
  for (const auto& [span, was] : paired(timing, baseline)) {
    if (span.level == Level::test && was > 0) percents.push_back(100 * span.each() / was.value_or(1));
  }
  return percents.size() < least_tests ? 1 : std::max(static_cast<double>(median_of(percents)) / 100, 1.0);
}

}  // namespace redcause
