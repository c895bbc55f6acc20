#include "scan/extract/step_selection.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

#include "scan/extract/identity.hpp"
#include "scan/extract/signature.hpp"

namespace redcause {
namespace {

// An error this many lines from its step's end did not end the step.
/// An error this far from its step's end did not end the step.
constexpr LineNumber near_end = 250;

/// How many of a guess's last unexplained lines must agree for it to equal another.
constexpr int neighbours_compared = 8;

/// Shorter texts turn up in a line by chance.
constexpr std::size_t min_quoted = 8;

using Picks = std::vector<const Candidate*>;

void keep_most_telling(Picks& picks) {
  if (picks.empty()) return;
  const auto best = (*std::ranges::max_element(picks, {}, &Candidate::priority))->priority;
  std::erase_if(picks, [&](const Candidate* other) { return other->priority < best; });
}

/// The last cluster of errors after line `after`, reduced to those with the highest priority.
Picks last_errors(Picks symptoms, LineNumber after) {
  std::erase_if(symptoms, [&](const Candidate* symptom) { return symptom->failure.line <= after; });
  if (symptoms.empty()) return {};
  auto first = symptoms.end() - 1;
  while (first != symptoms.begin() && (*first)->failure.line - (*(first - 1))->failure.excerpt.last <= nearby_lines) {
    --first;
  }
  Picks errors{first, symptoms.end()};
  keep_most_telling(errors);
  const auto& best = *errors.front();
  std::erase_if(errors, [&](const Candidate* other) {
    return other->failure.pattern != best.failure.pattern && other->failure.line <= best.failure.excerpt.last;
  });
  return errors;
}

/// Weighs how telling an error is against how late it comes.
LineNumber standing(const Candidate& error) {
  return error.priority * lines_per_point + error.failure.excerpt.last;
}

/// Whether an error's line only says again what a cause has said.
bool repeats(const Failure& error, const Failure& cause) {
  const auto said = [](std::string_view in, std::string_view what) {
    return what.size() >= min_quoted && has(in, what);
  };
  // A summary may give only a test's last name, or its class. A file's folders say too little.
  const auto parts =
      cause.kind == Kind::test ? name_parts(cause.subject) : std::vector<std::string_view>{cause.subject};
  const auto is_named = [&](std::string_view part) { return said(error.text, part); };
  return std::ranges::any_of(parts | std::views::reverse | std::views::take(2), is_named) ||
         said(error.text, cause.message) || (error.line > cause.excerpt.last && said(cause.excerpt.text, error.text));
}

std::vector<Failure> failures_of(const Picks& picks) {
  std::vector<Failure> failures;
  failures.reserve(picks.size());
  for (const auto* pick : picks) failures.push_back(pick->failure);
  return failures;
}

}  // namespace

bool is_about_the_code(Kind kind) {
  return kind == Kind::test || kind == Kind::compile || kind == Kind::link || kind == Kind::lint ||
         kind == Kind::compatibility || kind == Kind::conflict;
}

bool is_recoverable(Kind kind) {
  return kind == Kind::infra || kind == Kind::dependency;
}

Failure without_a_line(Kind kind, std::string message) {
  Failure failure{.kind = kind, .message = std::move(message), .stops = true, .nameless = true};
  sign(failure);
  return failure;
}

StepSelection::StepSelection(const Scan& scan, const Ending& ending, Guessing guessing, const IsNoise& is_noise,
                             const Trace& trace)
    : m_ending{ending}, m_lines{ending}, m_guessing{guessing}, m_is_noise{is_noise}, m_trace{trace} {
  Picks holders;
  for (const auto& candidate : scan.candidates) {
    if (candidate.step != ending.step) continue;
    if (candidate.yielded) {
      holders.push_back(&candidate);
    } else if (noise(candidate.failure.signature)) {
      note(candidate, "dropped: green runs print it too");
    } else {
      const auto tier = candidate.failure.tier;
      (tier == Tier::cause ? m_causes : tier == Tier::symptom ? m_symptoms : m_wrappers).push_back(&candidate);
    }
  }
  drop_survived_faults();
  restore_empty_holders(holders);
}

std::vector<Failure> StepSelection::failures() const {
  auto found = m_causes.empty() ? without_causes() : with_causes();
  for (auto& failure : found) {
    const bool is_loose = failure.tier != Tier::cause || failure.kind == Kind::opaque;
    identify(failure,
             is_loose && !m_lines.text(failure.line).empty() ? m_lines.beside(failure.line) : failure.excerpt.text);
  }
  if (!found.empty()) {
    m_lines.widen(found.front().excerpt,
                  std::max({last_mention(), m_ending.guesses.empty() ? 0 : m_ending.guesses.back().line,
                            m_wrappers.empty() ? 0 : m_wrappers.back()->failure.line}));
  }
  return found;
}

std::vector<Failure> StepSelection::without_causes() const {
  auto found = errors(0, 0);
  if (found.empty() && may_guess()) found.push_back(opaque(loudest_guess(0)));
  if (found.empty() || !std::ranges::all_of(found, &Failure::transient)) return found;
  if (const auto from = went_on_from(found.back()); from > 0 && may_guess() && loudest_guess(from) != nullptr) {
    found.push_back(opaque(loudest_guess(from)));
  }
  return found;
}

std::vector<Failure> StepSelection::with_causes() const {
  auto causes = m_causes;
  std::ranges::sort(causes, {}, [](const auto* cause) { return std::pair{cause->first_seen, cause->failure.line}; });
  auto found = failures_of(causes);
  const bool all_recoverable = std::ranges::all_of(found, is_recoverable, &Failure::kind);
  std::ranges::move(all_recoverable ? after_recoverable(found.back()) : after_report(), std::back_inserter(found));
  return found;
}

/// The job may have got over its trouble in silence, and then died of something else.
std::vector<Failure> StepSelection::after_recoverable(const Failure& recoverable) const {
  const auto from = went_on_from(recoverable);
  if (from == 0) return {};
  auto later = errors(from, from);
  const auto* guess = loudest_guess(from);
  if (later.empty() && may_guess() && (guess != nullptr || recoverable.transient)) later.push_back(opaque(guess));
  return later;
}

std::vector<Failure> StepSelection::after_report() const {
  const auto from = end_of_report();
  const auto last_part = std::max(from, m_ending.last - nearby_lines);
  auto later = errors(from, last_part);
  if (const auto* guess = later.empty() && may_guess() ? loudest_guess(last_part) : nullptr) {
    if (auto found = opaque(guess, last_part); !is_echo({found})) later.push_back(std::move(found));
  }
  const bool survived = std::ranges::all_of(later, [&](const Failure& error) {
    return std::max(error.line, error.excerpt.last - Excerpt::max_lines / 2) + nearby_lines < m_ending.last;
  });
  return survived ? std::vector<Failure>{} : later;
}

/// Whether an error only sums up the step's causes, or repeats one.
bool StepSelection::is_echo(const Candidate& error) const {
  if (std::ranges::all_of(m_causes, [](const auto* cause) { return is_recoverable(cause->failure.kind); }))
    return false;
  const auto& failure = error.failure;
  const bool runners_list = failure.kind == Kind::test && error.priority > 0;
  const auto is_consequence = [&](const Guess& guess) {
    return guess.alarm < 0 && (guess.line == failure.line || guess.line == error.first_seen);
  };
  return runners_list || m_lines.is_totals(failure.line) || std::ranges::any_of(m_ending.guesses, is_consequence) ||
         std::ranges::any_of(m_causes, [&](const Candidate* cause) { return repeats(failure, cause->failure); });
}

LineNumber StepSelection::last_mention() const {
  LineNumber last = 0;
  for (const auto* cause : m_causes) last = std::max({last, cause->failure.line, cause->body_end});
  return last;
}

/// What follows a cause is its tool's own text, up to the totals, a wrapper or the next command.
LineNumber StepSelection::end_of_report() const {
  const auto mention = last_mention();
  auto end = m_ending.last;
  for (const auto* wrapper : m_wrappers) {
    if (wrapper->failure.line >= mention) end = std::min(end, wrapper->failure.line);
  }
  for (auto line = std::max(mention + 1, m_lines.first()); line <= end; ++line) {
    if (m_lines.is_command(line) || m_lines.is_totals(line)) return line;
  }
  return std::min(end, mention + nearby_lines * 2);
}

void StepSelection::note(const Candidate& candidate, std::string_view what) const {
  if (m_trace) m_trace(candidate.failure.line, candidate.failure.pattern, what);
}

bool StepSelection::far_from_end(const Candidate& candidate) const {
  return m_ending.last - candidate.failure.excerpt.last > near_end;
}

/// A holder is a failure that encloses others, such as a test program. It counts itself if none is left inside it.
void StepSelection::restore_empty_holders(const Picks& holders) {
  std::set<LineNumber> starts;
  for (const auto* cause : m_causes) starts.insert({cause->first_seen, cause->failure.line});
  for (const auto* holder : holders | std::views::reverse) {
    const auto inner = starts.upper_bound(holder->first_seen);
    if (holder->body_end == 0 || (inner != starts.end() && *inner <= holder->body_end)) {
      note(*holder, "dropped: a more specific failure lies inside it");
    } else if (holder->failure.tier == Tier::cause && !noise(holder->failure.signature)) {
      m_causes.push_back(holder);
      starts.insert(holder->first_seen);
    }
  }
}

/// Trouble with the network or a package explains a step only if the step did not go on.
void StepSelection::drop_survived_faults() {
  LineNumber last_real = 0;
  for (const auto* cause : m_causes) {
    if (is_about_the_code(cause->failure.kind)) last_real = std::max(last_real, cause->failure.line);
  }
  const bool has_other = last_real > 0 || (!m_symptoms.empty() && !far_from_end(*m_symptoms.back()));
  std::erase_if(m_causes, [&](const Candidate* cause) {
    const auto& failure = cause->failure;
    const bool survived = is_recoverable(failure.kind) && (last_real > failure.excerpt.last + nearby_lines ||
                                                           (far_from_end(*cause) && (has_other || failure.transient)));
    if (survived) note(*cause, "dropped: the step went on long after it");
    return survived;
  });
}

std::vector<Failure> StepSelection::errors(LineNumber after, LineNumber shapes_after) const {
  // A runner goes on after a failed test, so those count from anywhere in the step.
  Picks tests;
  Picks others;
  for (const auto* symptom : m_symptoms) {
    const auto& failure = symptom->failure;
    if (failure.line > after && !is_echo(*symptom)) (failure.kind == Kind::test ? tests : others).push_back(symptom);
  }
  keep_most_telling(tests);
  auto errors = last_errors(others, after);
  if (!errors.empty() && far_from_end(*others.back()) && (loudest_guess(shapes_after) != nullptr || !tests.empty()))
    errors.clear();
  errors.insert(errors.begin(), tests.begin(), tests.end());

  const auto shaped = tests.empty() ? fallbacks(shapes_after) : Picks{};
  const bool by_shape = !shaped.empty() && (errors.empty() || errors.front()->priority < shaped.front()->priority ||
                                            standing(*errors.back()) < standing(*shaped.back()) ||
                                            errors.back()->failure.excerpt.last + nearby_lines < m_lines.first());
  auto found = failures_of(by_shape ? shaped : errors);
  for (auto& failure : found) {
    // A line that only looks like an error may be harmless. So the signature includes its neighbours, and two runs
    // match only if the other possible reasons match too.
    if (by_shape) failure.signature = failure.variant = with_neighbours(failure.signature, shapes_after, shaped);
    if (failure.kind == Kind::error && failure.excerpt.first >= m_lines.first() && failure.line <= m_ending.last) {
      failure.excerpt = m_lines.around(failure.line);
    }
  }
  if (!tests.empty()) m_lines.move_to_details(found);
  return found;
}

Picks StepSelection::fallbacks(LineNumber after) const {
  if (m_guessing == Guessing::none) return {};
  if (m_guessing == Guessing::last_shapes) after = std::max(after, m_ending.last - nearby_lines);
  Picks picks;
  for (const auto& fallback : m_ending.fallbacks) {
    const auto guess = std::ranges::find(m_ending.guesses, fallback.first_seen, &Guess::line);
    if (guess == m_ending.guesses.end() || noise(guess->hash)) continue;
    if (fallback.failure.line > after && !is_echo(fallback)) picks.push_back(&fallback);
  }
  if (picks.empty()) return {};
  // A vague shape at the very end does not displace a telling one a little earlier.
  const auto* best = *std::ranges::max_element(picks, {}, [](const Candidate* pick) { return standing(*pick); });
  std::erase_if(picks, [&](const Candidate* pick) {
    return pick->priority < best->priority || pick->failure.line > best->failure.excerpt.last + nearby_lines;
  });
  return last_errors(std::move(picks), after);
}

const Guess* StepSelection::loudest_guess(LineNumber after) const {
  const Guess* best = nullptr;
  const auto score = [&](const Guess& guess) { return guess.alarm * lines_per_point + guess.line; };
  for (const auto& guess : m_ending.guesses) {
    if (guess.line <= after || guess.alarm <= 0 || noise(guess.hash)) continue;
    if (best == nullptr || score(guess) > score(*best)) best = &guess;
  }
  return best;
}

LineNumber StepSelection::went_on_from(const Failure& recoverable) const {
  if (recoverable.excerpt.last + nearby_lines < m_lines.first() - nearby_lines) return m_lines.first() - 1;
  // Count the lines that show further work. Indented ones, such as stack traces, do not. A traced command that is
  // followed by an alarming line settles it at once.
  LineNumber work = 0;
  for (const auto& guess : m_ending.guesses) {
    if (guess.line <= recoverable.line) continue;
    if (guess.alarm > 0 && m_lines.is_command(guess.line - 1) && guess.line - 1 > recoverable.line) {
      return guess.line - 1;
    }
    if (guess.line > recoverable.excerpt.last && m_lines.text(guess.line).find_first_not_of(" \t") == 0 &&
        ++work > nearby_lines) {
      return guess.line - 1;
    }
  }
  return 0;
}

/// The last line that green runs lack, before any wrapper has started to clean up.
const Guess* StepSelection::last_words() const {
  auto end = m_ending.last + 1;
  for (auto wrapper = m_wrappers.rbegin(); wrapper != m_wrappers.rend(); ++wrapper) {
    if (wrapper == m_wrappers.rbegin() || end - (*wrapper)->failure.line <= 5) end = (*wrapper)->failure.line;
  }
  const Guess* last = nullptr;
  for (const auto& guess : m_ending.guesses) {
    if (guess.line < end && guess.alarm == 0 && !noise(guess.hash)) last = &guess;
  }
  return last;
}

Failure StepSelection::opaque(const Guess* guess, LineNumber after) const {
  if (guess == nullptr) guess = last_words();
  if (guess == nullptr && !m_wrappers.empty()) {
    auto failure = m_wrappers.front()->failure;
    failure.kind = Kind::opaque;
    failure.stops = failure.nameless = true;
    return failure;
  }
  auto failure = without_a_line(Kind::opaque, "The log does not say what failed.");
  failure.line = guess != nullptr ? guess->line : m_ending.last;
  failure.excerpt = m_lines.around(failure.line);
  if (guess == nullptr) {
    failure.text = failure.message;
    return failure;
  }
  failure.message = failure.text = trim(m_lines.text(failure.line));
  failure.nameless = false;
  failure.signature = hash_of(guess->hash, hash_of(name_of(Kind::opaque)));
  failure.variant = with_neighbours(failure.signature, after, {});
  return failure;
}

Hash StepSelection::with_neighbours(Hash hash, LineNumber after, const Picks& reported) const {
  std::set<Hash> neighbours;
  int counted_lines = 0;
  const auto last_reported = reported.empty() ? 0 : reported.back()->failure.line;
  for (const auto& other : m_ending.guesses | std::views::reverse) {
    if (other.line <= after) break;
    if (noise(other.hash) || std::ranges::count(reported, other.line, &Candidate::first_seen) > 0) continue;
    if (other.alarm > 0 || (counted_lines < neighbours_compared && other.line > last_reported))
      neighbours.insert(other.hash);
    ++counted_lines;
  }
  for (const auto neighbour : neighbours) hash = hash_of(neighbour, hash);
  return hash;
}

}  // namespace redcause
