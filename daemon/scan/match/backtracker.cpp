#include "scan/match/backtracker.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/text.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;

constexpr std::size_t max_steps = 1000;
constexpr int max_depth = 200;
/// Past about this much work, RE2 is as quick.
constexpr std::ptrdiff_t base_budget = 8000;
constexpr std::ptrdiff_t budget_per_byte = 16;
constexpr std::ptrdiff_t cost_of_a_try = 4;
constexpr std::size_t bytes_per_unit = 16;

bool may_be_empty(const Syntax& node) {
  if (node.is == Is::byte) return false;
  if (node.is == Is::choice) return std::ranges::any_of(node.parts, may_be_empty);
  return (node.is == Is::repeat && node.least == 0) || std::ranges::all_of(node.parts, may_be_empty);
}

bool reaches_the_end(const Syntax& node) {
  if (node.is == Is::choice) return std::ranges::all_of(node.parts, reaches_the_end);
  return node.is == Is::end || (node.is != Is::repeat && !node.parts.empty() && reaches_the_end(node.parts.back()));
}

/// Those that a match can end with.
ByteSet last_bytes(const Syntax& node) {
  auto bytes = node.bytes;
  for (const auto& part : node.parts | std::views::reverse) {
    bytes = bytes | last_bytes(part);
    if (node.is != Is::choice && !may_be_empty(part)) break;
  }
  return bytes;
}

/// Whether it is one byte, or a letter in both cases.
bool is_one_character(const ByteSet& bytes) {
  const auto count = bytes.count_to(2);
  constexpr ByteSet capitals{'A', 'Z'};
  const auto capital = bytes & capitals;
  return count == 1 || (count == 2 && capital.is_single() && capital.in_both_cases() == bytes);
}

}  // namespace

/// Works from the regex's end, so that each step knows what can follow it.
class Backtracker::Builder {
public:
  std::vector<Step> steps{Step{.first = ~ByteSet{}}};
  std::vector<Choice> choices;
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

  /// The same, but one that must reach the end of the text first looks at the last byte.
  StepIndex alternative(const Syntax& node, StepIndex next) {
    const auto start = build(node, next);
    if (!reaches_the_end(node) || may_be_empty(node)) return start;
    return before(start, {.does = Does::last_byte, .bytes = last_bytes(node)});
  }

private:
  using Does = Step::Does;

  [[nodiscard]] Step linked(Step step) const {
    const auto& next = steps[step.next];
    step.past_groups = next.does == Does::open || next.does == Does::close ? next.past_groups : step.next;
    return step;
  }

  StepIndex add(const Step& step) {
    steps.push_back(linked(step));
    return static_cast<StepIndex>(steps.size() - 1);
  }

  /// Adds a step that takes no byte.
  StepIndex before(StepIndex next, Step step) {
    step.next = next;
    step.first = steps[next].first;
    return add(step);
  }

  [[nodiscard]] Step fork(StepIndex body, StepIndex rest, bool greedy = true) const {
    return {.does = Does::fork,
            .next = greedy ? body : rest,
            .other = greedy ? rest : body,
            .first = steps[body].first | steps[rest].first};
  }

  StepIndex run(const ByteSet& bytes, const Syntax& counts, StepIndex next) {
    // A run need not give bytes back if what follows cannot start with one.
    const bool whole = counts.least == counts.most || (bytes & steps[next].first) == ByteSet{};
    const auto does = counts.least == 1 && counts.most == 1 ? Does::byte
                      : whole                               ? Does::whole_run
                      : counts.greedy                       ? Does::run
                                                            : Does::lazy_run;
    return add({.does = does,
                .next = next,
                .first = counts.least == 0 ? bytes | steps[next].first : bytes,
                .bytes = bytes,
                .least = static_cast<std::size_t>(counts.least),
                .most = static_cast<std::size_t>(counts.most)});
  }

  StepIndex text(std::span<const Syntax> parts, StepIndex next) {
    Step step{
        .does = Does::text, .next = next, .first = parts.front().bytes, .least = parts.size(), .most = parts.size()};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      step.text.masks[i] = parts[i].bytes.is_single() ? '\xFF' : '\xDF';
      parts[i].bytes.for_each([&](char byte) { step.text.bytes[i] = static_cast<char>(byte & step.text.masks[i]); });
    }
    return add(step);
  }

  StepIndex sequence(std::span<const Syntax> parts, StepIndex next) {
    while (!parts.empty()) {
      auto start = parts.size();
      while (start > 0 && parts.size() - start < Text{}.bytes.size() && is_one_character(parts[start - 1].bytes))
        --start;
      next = start == parts.size() ? build(parts[--start], next) : text(parts.subspan(start), next);
      parts = parts.first(start);
    }
    return next;
  }

  StepIndex choice(std::span<const Syntax> options, StepIndex next) {
    if (failed) return next;
    if (options.size() == 2) {
      const auto second = alternative(options.back(), next);
      return add(fork(alternative(options.front(), next), second));
    }
    Choice table;
    Step step{.does = Does::choice};
    const auto count = std::min(options.size(), table.options.size());
    for (std::size_t i = 0; i < count; ++i) {
      // The last place stands for all the options that have no room.
      const auto option =
          i + 1 == count && options.size() > count ? choice(options.subspan(i), next) : alternative(options[i], next);
      const auto bit = static_cast<std::uint8_t>(1U << i);
      table.options[i] = option;
      table.all |= bit;
      steps[option].first.for_each([&](char byte) { table.admitted[static_cast<unsigned char>(byte)] |= bit; });
      step.first = step.first | steps[option].first;
    }
    step.other = static_cast<StepIndex>(choices.size());
    choices.push_back(table);
    return add(step);
  }

  StepIndex repeat(const Syntax& node, StepIndex next) {
    const auto& body = node.parts.front();
    if (body.is == Is::byte) return run(body.bytes, node, next);
    auto rest = next;
    if (node.most == Syntax::unlimited) {
      failed = failed || may_be_empty(body);
      rest = add({.first = ~ByteSet{}});
      const auto again = build(body, rest);
      steps[rest] = linked(fork(again, next, node.greedy));
    }
    for (int i = node.least; i < node.most && !failed; ++i) rest = add(fork(build(body, rest), next, node.greedy));
    for (int i = 0; i < node.least && !failed; ++i) rest = build(body, rest);
    return rest;
  }
};

/// Follows every path from the entry for a few bytes. Each first step that takes a byte starts an alternative.
class Backtracker::OpeningsBuilder {
public:
  explicit OpeningsBuilder(const Backtracker& regex) : m_regex{regex}, m_seen(regex.m_steps.size()) {}

  void follow(StepIndex index, std::size_t offset, std::size_t alternative) {
    if (offset >= Openings::length) return;
    const auto mark = 1U << (offset == 0 ? 0 : offset * Openings::alternatives + alternative);
    if ((std::exchange(m_seen[index], m_seen[index] | mark) & mark) != 0) return;
    const auto& step = m_regex.m_steps[index];
    switch (step.does) {
      case Does::choice: {
        const auto& choice = m_regex.m_choices[step.other];
        for (int i = 0; i < std::popcount(choice.all); ++i)
          follow(choice.options[static_cast<std::size_t>(i)], offset, alternative);
        return;
      }
      case Does::fork: follow(step.other, offset, alternative); [[fallthrough]];
      case Does::open:
      case Does::last_byte:
      case Does::close: follow(step.next, offset, alternative); return;
      case Does::assertion:
        if (step.assertion != Is::start) follow(step.next, offset, alternative);
        return;
      default: take(step, offset, offset == 0 ? m_started++ % Openings::alternatives : alternative);
    }
  }

  [[nodiscard]] std::unique_ptr<Openings> openings() const {
    auto result = std::make_unique<Openings>();
    for (std::size_t alternative = 0; alternative < Openings::alternatives; ++alternative) {
      for (std::size_t offset = 0; offset < Openings::length; ++offset) {
        result->allow(alternative, offset, m_bytes[alternative][offset]);
      }
    }
    return result;
  }

private:
  using Does = Step::Does;

  void take(const Step& step, std::size_t offset, std::size_t alternative) {
    const auto most = step.does == Does::accept ? Openings::length : step.most;
    const auto least = step.does == Does::accept ? most : step.least;
    for (std::size_t taken = 0; offset + taken < Openings::length; ++taken) {
      if (taken >= least) follow(step.next, offset + taken, alternative);
      if (taken == most) break;
      auto bytes = step.does == Does::accept ? step.first : step.bytes;
      if (step.does == Does::text) {
        bytes = ByteSet{step.text.bytes[taken]} |
                ByteSet{static_cast<char>(step.text.bytes[taken] | ~step.text.masks[taken])};
      }
      auto& allowed = m_bytes[alternative][offset + taken];
      allowed = allowed | bytes;
    }
  }

  const Backtracker& m_regex;
  std::vector<std::uint32_t> m_seen;  // By step, a bit for each offset and alternative.
  std::size_t m_started = 0;
  std::array<std::array<ByteSet, Openings::length>, Openings::alternatives> m_bytes;
};

class Backtracker::Search {
public:
  Search(const Backtracker& regex, std::string_view text, std::size_t from, std::span<std::string_view> groups)
      : m_steps{regex.m_steps.data()},
        m_choices{regex.m_choices.data()},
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

  [[nodiscard]] StepIndex after(const Step& step) const { return m_groups.empty() ? step.past_groups : step.next; }

  [[nodiscard]] bool admits(StepIndex index, std::size_t at) const {
    return at == m_text.size() || m_steps[index].first.contains(m_text[at]);
  }

  [[nodiscard]] bool holds(Is assertion, std::size_t at) const {
    if (assertion == Is::start) return at == 0;
    if (assertion == Is::end) return at == m_text.size();
    const auto in_word = [&](std::size_t i) { return i < m_text.size() && (is_alnum(m_text[i]) || m_text[i] == '_'); };
    return (in_word(at - 1) != in_word(at)) == (assertion == Is::boundary);
  }

  [[nodiscard]] std::string_view between(std::size_t from, std::size_t to) const {
    return {m_text.data() + from, to - from};
  }

  void pay_for_bytes(std::size_t count) {
    m_budget -= cost_of_a_try + static_cast<std::ptrdiff_t>(count / bytes_per_unit);
  }

  [[nodiscard]] bool has_text(const Step& step, std::size_t at) const {
    const auto left = m_text.size() - at;
    if (left < step.least) return false;
    std::uint64_t word = 0;
    if (left >= sizeof word) {
      std::memcpy(&word, &m_text[at], sizeof word);
    } else {
      std::memcpy(&word, &m_text[at], left);
    }
    return (word & std::bit_cast<std::uint64_t>(step.text.masks)) == std::bit_cast<std::uint64_t>(step.text.bytes);
  }

  /// Where the bytes of the set end, within `most` of them.
  std::size_t end_of_run(const ByteSet& bytes, std::size_t from, std::size_t most) {
    if (from == m_text.size() || !bytes.contains(m_text[from])) return from;
    const auto length = leading_members(bytes, between(from, from + std::min(most, m_text.size() - from)));
    pay_for_bytes(length);
    return from + length;
  }

  bool follow(StepIndex index, std::size_t at, int depth) {
    if (depth > max_depth) m_budget = -1;
    for (;;) {
      m_budget -= cost_of_a_try;
      if (gave_up()) return true;
      const auto& step = m_steps[index];
      index = after(step);
      switch (step.does) {
        case Does::text:
          if (!has_text(step, at)) return false;
          at += step.least;
          break;
        case Does::byte:
          if (at == m_text.size() || !step.bytes.contains(m_text[at])) return false;
          ++at;
          break;
        case Does::whole_run: {
          const auto least = at + step.least;
          at = end_of_run(step.bytes, at, step.most);
          if (at < least || !admits(index, at)) return false;
          break;
        }
        case Does::run: return greedy_run(step, at, depth);
        case Does::lazy_run: return lazy_run(step, at, depth);
        case Does::fork:
          if (attempt(index, at, depth)) return true;
          index = step.other;
          if (!admits(index, at)) return false;
          break;
        case Does::choice: {
          const auto& choice = m_choices[step.other];
          unsigned left = at == m_text.size() ? choice.all : choice.admitted[static_cast<unsigned char>(m_text[at])];
          if (left == 0) return false;
          for (;;) {
            index = choice.options[static_cast<std::size_t>(std::countr_zero(left))];
            left &= left - 1;
            if (left == 0) break;
            if (follow(index, at, depth + 1)) return true;
          }
          break;
        }
        case Does::open:
        case Does::close:
          if (!m_groups.empty()) return capture(step, at, depth);
          break;
        case Does::assertion:
          if (!holds(step.assertion, at)) return false;
          break;
        case Does::last_byte:
          if (m_text.empty() || !step.bytes.contains(m_text.back())) return false;
          break;
        case Does::accept: m_end = at; return true;
      }
    }
  }

  bool greedy_run(const Step& step, std::size_t from, int depth) {
    auto end = end_of_run(step.bytes, from, step.most);
    from += step.least;
    if (end < from) return false;
    while (!attempt(after(step), end, depth)) {
      const auto kept = through_last_member(m_steps[after(step)].first, between(from, end));
      pay_for_bytes(end - from - kept);
      if (kept == 0) return gave_up();
      end = from + kept - 1;
    }
    return true;
  }

  bool lazy_run(const Step& step, std::size_t from, int depth) {
    const auto limit = from + std::min(step.most, m_text.size() - from);
    auto at = end_of_run(step.bytes, from, step.least);
    if (at - from < step.least) return false;
    const auto passed_over = step.bytes & ~m_steps[after(step)].first;
    for (;; ++at) {
      at = end_of_run(passed_over, at, limit - at);
      if (attempt(after(step), at, depth)) return true;
      if (at == limit || !step.bytes.contains(m_text[at])) return gave_up();
    }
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
  const Choice* m_choices;
  std::string_view m_text;
  std::span<std::string_view> m_groups;
  std::ptrdiff_t m_budget;
  std::size_t m_end = 0;
};

std::optional<Backtracker> Backtracker::of(const ParsedRegex& regex) {
  if (!regex.exact) return std::nullopt;
  Builder builder;
  Backtracker result;
  result.m_entry = builder.alternative(regex.tree, 0);
  if (builder.failed) return std::nullopt;
  result.m_steps = std::move(builder.steps);
  result.m_choices = std::move(builder.choices);
  if (!is_anchored(regex.tree)) {
    OpeningsBuilder openings{result};
    openings.follow(result.m_entry, 0, 0);
    result.m_openings = openings.openings();
  }
  return result;
}

Backtracker::Result Backtracker::search(std::string_view text, std::size_t from, std::size_t last,
                                        std::span<std::string_view> groups) const {
  Search search{*this, text, from, groups};
  const auto budget = search.budget();
  auto start = from;
  while (start <= last && !search.attempt(m_entry, start, 0)) {
    start = start < last && m_openings ? m_openings->find(text, start + 1) : last + 1;
  }
  const auto answer = start > last ? Answer::no : search.gave_up() ? Answer::unknown : Answer::yes;
  if (answer == Answer::yes && !groups.empty()) groups.front() = text.substr(start, search.end() - start);
  return {answer, budget - search.budget()};
}

}  // namespace redcause
