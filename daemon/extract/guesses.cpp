#include "extract/guesses.hpp"

#include <algorithm>

#include "extract/reading.hpp"
#include "extract/signature.hpp"
#include "extract/step_selection.hpp"

namespace redcause {
namespace {

/// The signs, fallbacks and noise patterns that may match each line of a tail, from the last line back.
class Suspects {
public:
  Suspects(Matcher& matcher, std::string_view text)
      : m_matcher{matcher}, m_prefilter{matcher.patterns().prefilter(Depth::last_lines)} {
    const auto padded = std::string{text}.append(Prefilter::padding, '\0');
    m_hits = matcher.line_scratch().find(m_prefilter, {padded.data(), text.size()});
  }

  /// Moves back to the line that starts there.
  void move_to(std::size_t start) {
    const std::span own{std::ranges::lower_bound(m_hits, start, {}, &Hit::start), m_hits.end()};
    m_prefilter.find_suspects(own, m_indices);
    m_hits = m_hits.first(m_hits.size() - own.size());
  }

  [[nodiscard]] std::span<const PatternIndex> with(Role role) const {
    const auto found =
        std::ranges::equal_range(m_indices, role, {}, [&](auto index) { return m_matcher.patterns()[index].role; });
    return {found.begin(), found.end()};
  }

private:
  Matcher& m_matcher;
  const Prefilter& m_prefilter;
  std::span<const Hit> m_hits;
  std::vector<PatternIndex> m_indices;
};

int alarm_of(const Line& line, const Suspects& suspects, Matcher& matcher) {
  int alarm = 0;
  for (const auto index : suspects.with(Role::sign)) {
    const auto& sign = matcher.compiled(index);
    if (sign.matches(line)) alarm += sign.pattern.priority;
  }
  return alarm;
}

bool is_informative(const Line& line, const Suspects& suspects, Matcher& matcher) {
  int letters = 0;
  return std::ranges::any_of(line.text, [&](char c) { return is_alpha(c) && ++letters == 3; }) &&
         std::ranges::none_of(suspects.with(Role::noise),
                              [&](auto index) { return matcher.compiled(index).matches(line); });
}

/// `later` holds the lines after this one, the last first. The patterns come in order of priority.
std::optional<Candidate> fallback_on(const Line& line, LookBack behind, const std::vector<Line>& later,
                                     int least_priority, const Suspects& suspects, Matcher& matcher) {
  for (const auto index : suspects.with(Role::fallback)) {
    if (matcher.patterns()[index].priority < least_priority) break;
    const auto& compiled = matcher.compiled(index);
    if (!compiled.matches(line)) continue;
    Reading reading{compiled, line, behind};
    for (auto next = later.rbegin(); next != later.rend() && reading.take(*next);) ++next;
    if (!reading.has_what_it_needs()) continue;
    Candidate candidate{
        .failure = reading.failures().front(), .priority = compiled.pattern.priority, .first_seen = line.number};
    shorten(candidate.failure);
    return candidate;
  }
  return std::nullopt;
}

}  // namespace

Hash line_hash(const Line& line) {
  return hash_of(masked(line.text.substr(0, 1000)));
}

Scope scope_beyond(const std::vector<Candidate>& candidates, const Steps::Tail& tail) {
  bool has_trouble = false;
  bool has_tests = false;
  const Candidate* last_error = nullptr;
  for (const auto& candidate : candidates) {
    const auto& failure = candidate.failure;
    if (candidate.step != tail.step || failure.tier == Tier::wrapper) continue;
    if (failure.tier == Tier::symptom) {
      has_tests = has_tests || failure.kind == Kind::test;
      if (failure.kind != Kind::test) last_error = &candidate;
    } else if (candidate.yielded) {
      continue;
    } else if (is_trouble(failure.kind) && failure.line < tail.last) {
      has_trouble = true;
    } else {
      return {.after = std::max(candidate.body_end, tail.last - same_story), .no_echoes = true};
    }
  }
  if (has_trouble) return {.best_only = true};
  if (has_tests) return {.least_priority = Scope::none};
  if (last_error == nullptr || tail.last - last_error->failure.excerpt.last > Steps::Tail::max_lines) {
    return {.best_only = true};
  }
  const auto later_by = static_cast<int>((tail.last - last_error->failure.excerpt.last) / lines_per_point);
  return {.least_priority = last_error->priority - later_by, .best_only = true};
}

Ending ending_with_guesses(const Steps::Tail& tail, Matcher& matcher, const std::set<LineNumber>& markers, Scope scope,
                           const Trace& trace) {
  Ending ending{.step = tail.step, .name = tail.name, .last = tail.last};
  std::vector<Line> later;
  Suspects suspects{matcher, tail.text};
  for (LookBack behind{tail.text, tail.last};
       !behind.done() && behind.last() >= tail.first && std::ssize(ending.lines) < Steps::Tail::max_lines;) {
    auto line = behind.previous();
    ending.lines.push_back(printable(line.tagged));
    line = {line.number, line.tagged.substr(0, 1000), line.text.substr(0, 1000)};
    if (line.number > scope.after) suspects.move_to(behind.text().size());
    if (line.number > scope.after && !markers.contains(line.number) && is_informative(line, suspects, matcher)) {
      ending.guesses.push_back({line.number, alarm_of(line, suspects, matcher), line_hash(line)});
      const auto least = scope.no_echoes && ending.guesses.back().alarm < 0 ? Scope::none : scope.least_priority;
      if (auto found = fallback_on(line, behind, later, least, suspects, matcher)) {
        if (scope.best_only) scope.least_priority = found->priority;
        if (trace) trace(line.number, found->failure.pattern, trace_matched);
        ending.fallbacks.push_back(std::move(*found));
      }
    }
    later.push_back(line);
  }
  std::ranges::reverse(ending.lines);
  std::ranges::reverse(ending.guesses);
  std::ranges::reverse(ending.fallbacks);
  return ending;
}

}  // namespace redcause
