#include "scan/extract/guesses.hpp"

#include <algorithm>

#include "scan/extract/reading.hpp"
#include "scan/extract/signature.hpp"
#include "scan/extract/step_selection.hpp"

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
    auto earlier = m_hits.size();
    while (earlier > 0 && m_hits[earlier - 1].start >= start) --earlier;
    m_own = m_hits.subspan(earlier);
    m_hits = m_hits.first(earlier);
    m_indices = m_prefilter.find_suspects(m_own, m_room);
  }

  [[nodiscard]] bool matches(PatternIndex index, const Line& line) const {
    using enum Regex::Where;
    return m_matcher.compiled(index).matches(line, m_prefilter.only_at_start(index, m_own) ? at_start : anywhere);
  }

  [[nodiscard]] std::span<const PatternIndex> with(Role role) const {
    const auto [first, end] = role == Role::sign ? m_signs : role == Role::noise ? m_noise : m_fallbacks;
    return {std::ranges::lower_bound(m_indices, first), std::ranges::lower_bound(m_indices, end)};
  }

private:
  Matcher& m_matcher;
  const Prefilter& m_prefilter;
  std::pair<PatternIndex, PatternIndex> m_signs = m_matcher.patterns().with_role(Role::sign),
                                        m_noise = m_matcher.patterns().with_role(Role::noise),
                                        m_fallbacks = m_matcher.patterns().with_role(Role::fallback);
  std::span<const Hit> m_hits, m_own;  // Those of earlier lines, and of this one.
  std::span<const PatternIndex> m_indices;
  std::vector<PatternIndex> m_room;
};

int alarm_of(const Line& line, const Suspects& suspects, Matcher& matcher) {
  int alarm = 0;
  for (const auto index : suspects.with(Role::sign)) {
    if (suspects.matches(index, line)) alarm += matcher.patterns()[index].priority;
  }
  return alarm;
}

bool is_informative(const Line& line, const Suspects& suspects) {
  int letters = 0;
  return std::ranges::any_of(line.text, [&](char c) { return is_alpha(c) && ++letters == 3; }) &&
         std::ranges::none_of(suspects.with(Role::noise), [&](auto index) { return suspects.matches(index, line); });
}

/// `later` holds the lines after this one, the last first. The patterns come in order of priority.
std::optional<Candidate> fallback_on(const Line& line, const SharedStream& stream, LookBack behind,
                                     const std::vector<Line>& later, int least_priority, const Suspects& suspects,
                                     Matcher& matcher) {
  for (const auto index : suspects.with(Role::fallback)) {
    if (matcher.patterns()[index].priority < least_priority) break;
    if (!suspects.matches(index, line)) continue;
    const auto& compiled = matcher.compiled(index);
    Reading reading{compiled, line, behind, {}, stream};
    for (auto next = later.rbegin(); next != later.rend() && reading.take(*next);) ++next;
    if (!reading.has_what_it_needs()) continue;
    Candidate candidate{.failure = std::move(reading.failures().front()),
                        .priority = compiled.pattern.priority,
                        .first_seen = line.number};
    shorten(candidate.failure);
    return candidate;
  }
  return std::nullopt;
}

}  // namespace

Hash line_hash(const Line& line) {
  return hash_of(masked(line.text.substr(0, 1000)));
}

TailScope scope_beyond(const std::vector<Candidate>& candidates, const Steps::Tail& tail) {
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
    } else if (is_recoverable(failure.kind) && failure.line < tail.last) {
      has_trouble = true;
    } else {
      return {.after = std::max(candidate.body_end, tail.last - nearby_lines), .no_echoes = true};
    }
  }
  if (has_trouble) return {.best_only = true};
  if (has_tests) return {.least_priority = TailScope::none};
  if (last_error == nullptr || tail.last - last_error->failure.excerpt.last > Steps::Tail::max_lines) {
    return {.best_only = true};
  }
  const auto later_by = static_cast<int>((tail.last - last_error->failure.excerpt.last) / lines_per_point);
  return {.least_priority = last_error->priority - later_by, .best_only = true};
}

Ending ending_with_guesses(const Steps::Tail& tail, Matcher& matcher, const Markers& markers, TailScope scope,
                           const Trace& trace) {
  Ending ending{.step = tail.step, .name = tail.name, .last = tail.last};
  std::vector<Line> later;
  const auto count = std::clamp(tail.last - tail.first + 1, LineNumber{0}, Steps::Tail::max_lines);
  later.reserve(static_cast<std::size_t>(count));
  ending.lines.reserve(later.capacity());
  const auto weighed = LookBack{tail.text, tail.last}.nearest(std::min(count, tail.last - scope.after));
  Suspects suspects{matcher, weighed};
  Streams streams;
  streams.learn({tail.text, tail.last});
  for (LookBack behind{tail.text, tail.last}; !behind.done() && std::ssize(ending.lines) < count;) {
    auto whole = behind.previous();
    whole = {whole.number, whole.tagged.substr(0, 1000), whole.text.substr(0, 1000)};
    const auto [line, stream] = streams.split(whole);
    // Where streams mix, a reader needs their prefixes.
    ending.lines.push_back(printable(streams.size() > 1 ? whole.tagged : line.tagged));
    if (line.number > scope.after) suspects.move_to(behind.text().size() - (tail.text.size() - weighed.size()));
    if (line.number > scope.after && !std::ranges::binary_search(markers, line.number) &&
        is_informative(line, suspects)) {
      ending.guesses.push_back({line.number, alarm_of(line, suspects, matcher), line_hash(whole)});
      const auto least = scope.no_echoes && ending.guesses.back().alarm < 0 ? TailScope::none : scope.least_priority;
      if (auto found = fallback_on(line, stream, behind, later, least, suspects, matcher)) {
        if (scope.best_only) scope.least_priority = found->priority;
        if (trace) trace(line.number, found->failure.pattern, trace_matched);
        ending.fallbacks.push_back(std::move(*found));
      }
    }
    later.push_back(whole);
  }
  std::ranges::reverse(ending.lines);
  std::ranges::reverse(ending.guesses);
  std::ranges::reverse(ending.fallbacks);
  return ending;
}

}  // namespace redcause
