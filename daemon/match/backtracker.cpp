#include "match/backtracker.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;

constexpr std::size_t max_steps = 1000;
constexpr int max_depth = 200;
/// Past about this much work, RE2 is as quick.
constexpr std::ptrdiff_t base_budget = 1000;
constexpr std::ptrdiff_t budget_per_byte = 16;
constexpr std::ptrdiff_t cost_of_a_try = 4;

bool may_be_empty(const Syntax& node) {
  if (node.is == Is::byte) return false;
  if (node.is == Is::choice) return std::ranges::any_of(node.parts, may_be_empty);
  return (node.is == Is::repeat && node.least == 0) || std::ranges::all_of(node.parts, may_be_empty);
}

}  // namespace

/// Works from the regex's end, so that each step knows what can follow it.
class Backtracker::Builder {
public:
  std::vector<Step> steps{Step{.first = ~ByteSet{}}};
  bool failed = false;

  /// Returns the step that matches `node` and goes on to `next`.
  StepIndex build(const Syntax& node, StepIndex next) {
    failed = failed || steps.size() > max_steps;
    if (failed) return next;
    switch (node.is) {
      case Is::byte: return run(node.bytes, {.least = 1, .most = 1}, next);
      case Is::sequence: return sequence(node.parts, next);
      case Is::choice: return choice(node.parts, next);
      case Is::repeat: return repeat(node, next);
      case Is::group: {
        const auto number = static_cast<StepIndex>(node.number);
        const auto inside = build(node.parts.front(), before(next, {.does = Does::close, .other = number}));
        return before(inside, {.does = Does::open, .other = number});
      }
      default: break;
    }
    const auto step = before(next, {.does = Does::assertion, .assertion = node.is});
    if (node.is == Is::end) steps[step].first = {};
    return step;
  }

private:
  using Does = Step::Does;

  StepIndex add(Step step) {
    steps.push_back(std::move(step));
    return static_cast<StepIndex>(steps.size() - 1);
  }

  /// Adds a step that takes no byte.
  StepIndex before(StepIndex next, Step step) {
    step.next = next;
    step.first = steps[next].first;
    return add(std::move(step));
  }

  [[nodiscard]] Step fork(StepIndex body, StepIndex rest, bool greedy = true) const {
    return {.does = Does::fork,
            .next = greedy ? body : rest,
            .other = greedy ? rest : body,
            .first = steps[body].first | steps[rest].first};
  }

  StepIndex run(const ByteSet& bytes, const Syntax& counts, StepIndex next) {
    return add({.does = counts.greedy ? Does::run : Does::lazy_run,
                .next = next,
                .first = counts.least == 0 ? bytes | steps[next].first : bytes,
                .text = (~bytes).is_single() ? (~bytes).members() : "",
                .bytes = bytes,
                .least = static_cast<std::size_t>(counts.least),
                .most = static_cast<std::size_t>(counts.most)});
  }

  StepIndex sequence(std::span<const Syntax> parts, StepIndex next) {
    while (!parts.empty()) {
      auto start = parts.size();
      while (start > 0 && parts[start - 1].bytes.is_single()) --start;
      if (start == parts.size()) {
        next = build(parts[--start], next);
      } else {
        std::string text;
        for (const auto& part : parts.subspan(start)) text += part.bytes.members();
        next = add({.does = Does::text, .next = next, .first = parts[start].bytes, .text = std::move(text)});
      }
      parts = parts.first(start);
    }
    return next;
  }

  StepIndex choice(std::span<const Syntax> options, StepIndex next) {
    auto rest = build(options.back(), next);
    for (auto i = options.size() - 1; i-- > 0;) rest = add(fork(build(options[i], next), rest));
    return rest;
  }

  StepIndex repeat(const Syntax& node, StepIndex next) {
    const auto& body = node.parts.front();
    if (body.is == Is::byte) return run(body.bytes, node, next);
    auto rest = next;
    if (node.most == Syntax::unlimited) {
      failed = failed || may_be_empty(body);
      rest = add({.first = ~ByteSet{}});
      const auto again = build(body, rest);
      steps[rest] = fork(again, next, node.greedy);
    }
    for (int i = node.least; i < node.most && !failed; ++i) rest = add(fork(build(body, rest), next, node.greedy));
    for (int i = 0; i < node.least && !failed; ++i) rest = build(body, rest);
    return rest;
  }
};

class Backtracker::Search {
public:
  Search(const std::vector<Step>& steps, std::string_view text, std::size_t from, std::span<std::string_view> groups)
      : m_steps{steps.data()},
        m_text{text},
        m_groups{groups},
        m_budget{base_budget + budget_per_byte * static_cast<std::ptrdiff_t>(text.size() - from)} {}

  /// True if the search is over: it has found a match, or has given up.
  bool attempt(StepIndex index, std::size_t at, int depth) { return admits(index, at) && follow(index, at, depth + 1); }

  [[nodiscard]] std::ptrdiff_t budget() const { return m_budget; }
  [[nodiscard]] bool gave_up() const { return m_budget < 0; }
  [[nodiscard]] std::size_t end() const { return m_end; }

private:
  using Does = Step::Does;

  [[nodiscard]] bool admits(StepIndex index, std::size_t at) const {
    return at == m_text.size() || m_steps[index].first.contains(m_text[at]);
  }

  [[nodiscard]] bool holds(Is assertion, std::size_t at) const {
    if (assertion == Is::start) return at == 0;
    if (assertion == Is::end) return at == m_text.size();
    const auto in_word = [&](std::size_t i) { return i < m_text.size() && (is_alnum(m_text[i]) || m_text[i] == '_'); };
    return (in_word(at - 1) != in_word(at)) == (assertion == Is::boundary);
  }

  /// Where the step's bytes end, within `most` of them.
  std::size_t end_of_run(const Step& step, std::size_t from, std::size_t most) {
    const auto limit = from + std::min(most, m_text.size() - from);
    auto end = from;
    if (!step.text.empty()) end = std::min(m_text.substr(0, limit).find(step.text.front(), from), limit);
    while (end < limit && step.bytes.contains(m_text[end])) ++end;
    m_budget -= static_cast<std::ptrdiff_t>(end - from);
    return end;
  }

  bool follow(StepIndex index, std::size_t at, int depth) {
    if (depth > max_depth) m_budget = -1;
    for (;; index = m_steps[index].does == Does::fork ? m_steps[index].other : m_steps[index].next) {
      m_budget -= cost_of_a_try;
      if (gave_up()) return true;
      const auto& step = m_steps[index];
      switch (step.does) {
        case Does::text:
          if (!m_text.substr(at).starts_with(step.text)) return false;
          at += step.text.size();
          break;
        case Does::run: {
          auto end = end_of_run(step, at, step.most);
          at += step.least;
          if (end < at) return false;
          for (; end > at; --end) {
            if (attempt(step.next, end, depth)) return true;
          }
          break;
        }
        case Does::lazy_run: return lazy_run(step, at, depth);
        case Does::fork:
          if (attempt(step.next, at, depth)) return true;
          if (!admits(step.other, at)) return false;
          break;
        case Does::open:
        case Does::close:
          if (!m_groups.empty()) return capture(step, at, depth);
          break;
        case Does::assertion:
          if (!holds(step.assertion, at)) return false;
          break;
        case Does::accept: m_end = at; return true;
      }
    }
  }

  bool lazy_run(const Step& step, std::size_t from, int depth) {
    auto at = end_of_run(step, from, step.least);
    if (at - from < step.least) return false;
    const auto limit = from + std::min(step.most, m_text.size() - from);
    for (; !attempt(step.next, at, depth); ++at) {
      if (at < limit && step.bytes.contains(m_text[at])) continue;
      m_budget -= static_cast<std::ptrdiff_t>(at - from);
      return gave_up();
    }
    return true;
  }

  bool capture(const Step& step, std::size_t at, int depth) {
    auto& group = m_groups[step.other];
    const auto earlier = group;
    group = {step.does == Does::open ? m_text.data() + at : group.data(), m_text.data() + at};
    if (follow(step.next, at, depth + 1)) return true;
    group = earlier;
    return false;
  }

  const Step* m_steps;
  std::string_view m_text;
  std::span<std::string_view> m_groups;
  std::ptrdiff_t m_budget;
  std::size_t m_end = 0;
};

std::optional<Backtracker> Backtracker::of(const ParsedRegex& regex) {
  if (!regex.exact) return std::nullopt;
  Builder builder;
  Backtracker result;
  result.m_entry = builder.build(regex.tree, 0);
  result.m_steps = std::move(builder.steps);
  return builder.failed ? std::nullopt : std::optional{std::move(result)};
}

Backtracker::Result Backtracker::search(std::string_view text, std::size_t from, std::size_t last,
                                        std::span<std::string_view> groups) const {
  Search search{m_steps, text, from, groups};
  const auto budget = search.budget();
  auto start = from;
  while (start <= last && !search.attempt(m_entry, start, 0)) ++start;
  const auto answer = start > last ? Answer::no : search.gave_up() ? Answer::unknown : Answer::yes;
  if (answer == Answer::yes && !groups.empty()) groups.front() = text.substr(start, search.end() - start);
  return {answer, budget - search.budget() + static_cast<std::ptrdiff_t>(start - from)};
}

}  // namespace redcause
