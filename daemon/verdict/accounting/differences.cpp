#include "verdict/accounting/differences.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "scan/extract/alarms.hpp"
#include "scan/extract/totals.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

/// A witness keeps one more of each step's last lines, so that they may shift by one.
constexpr LineNumber last_lines_compared = 3;

/// A pass, a duration or a count of tests. These change whenever a test is added or a cache is warm.
bool is_routine(std::string_view line) {
  thread_local const Regex routine{
      R"((?i)\b(?:ok|pass(?:ed|ing)?|success\w*|skip\w*|done|\d total|seed|no test files)\b|✓|✔)"
      R"(|\d ?(?:m?s|secs?|seconds?|min\w*)\b|\d:\d\d|\d%\])"};
  return routine.matches(line) || totals_in(line);
}

bool is_in_a_report(const Scan& scan, LineNumber line) {
  return std::ranges::any_of(scan.candidates, [&](const Candidate& candidate) {
    const auto& failure = candidate.failure;
    return failure.tier == Tier::cause && failure.excerpt.first <= line && line <= failure.excerpt.last;
  });
}

bool is_suspect(const Guess& guess, const Ending& ending, const Scan& scan) {
  const bool is_last = guess.line > ending.last - last_lines_compared;
  const auto is_here = [&](const Alarm& alarm) { return alarm.line == guess.line || alarm.last == guess.line; };
  return guess.alarm >= (is_last ? 0 : 1) && !is_in_a_report(scan, guess.line) &&
         std::ranges::none_of(scan.alarms, is_here);
}

std::string new_line_in(const Ending& ending, const WitnessLogs& witnesses, Noise& noise) {
  for (const auto& guess : ending.guesses) {
    const auto& text = ending.lines.at(ending.lines.size() - 1 - static_cast<std::size_t>(ending.last - guess.line));
    if (!witnesses.printed(guess.hash) && !is_routine(text) && !noise.ever_printed(guess.hash))
      return fmt::format("The failed step prints {}, and trunk's does not.", backticked(trim(text)));
  }
  return {};
}

bool has_other_values(const Alarm& alarm, const WitnessLogs& witnesses, Noise& noise) {
  const auto hashes = alarm.echo || alarm.counts > 0 ? std::nullopt : value_hashes(alarm);
  return hashes && witnesses.printed(hashes->any) && !witnesses.printed(hashes->exact) &&
         !noise.ever_printed(alarm.hash);
}

}  // namespace

void keep_only_suspect_lines(Scan& scan) {
  for (auto& ending : scan.endings) {
    Ending kept{.step = ending.step, .last = ending.last};
    std::ranges::copy_if(ending.guesses, std::back_inserter(kept.guesses),
                         [&](const Guess& guess) { return is_suspect(guess, ending, scan); });
    const auto count = kept.guesses.empty() ? 0 : ending.last - kept.guesses.front().line + 1;
    kept.lines.assign(std::make_move_iterator(ending.lines.end() - std::min(count, std::ssize(ending.lines))),
                      std::make_move_iterator(ending.lines.end()));
    ending = std::move(kept);
  }
}

std::string difference_from_witnesses(const Scan& scan, std::span<const JudgedFailure> failures,
                                      const WitnessLogs& witnesses, Noise& noise) {
  const auto rests_on_a_witness = [&](const JudgedFailure& one) {
    return one.decision.proven && one.decision.label == Label::upstream && witnesses.back(one.decision);
  };
  if (!std::ranges::all_of(failures, rests_on_a_witness)) return {};
  for (const auto& alarm : scan.alarms) {
    if (has_other_values(alarm, witnesses, noise))
      return fmt::format("Trunk prints {} with other numbers.", backticked(alarm.text));
  }
  for (const auto& ending : scan.endings) {
    if (auto found = new_line_in(ending, witnesses, noise); !found.empty()) return found;
  }
  return {};
}

}  // namespace redcause
