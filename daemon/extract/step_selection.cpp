#include "extract/step_selection.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "extract/signature.hpp"

namespace redcause {
namespace {

// Distances, in lines.
/// An error this far from its step's end did not end the step.
constexpr LineNumber near_end = 250;
/// Errors this close together tell one story.
constexpr LineNumber same_story = 30;

/// How many of a guess's last unexplained lines must agree for it to equal another.
constexpr int neighbours_compared = 8;

using Picks = std::vector<const Candidate*>;

void keep_most_telling(Picks& picks) {
  if (picks.empty()) return;
  const auto best = (*std::ranges::max_element(picks, {}, &Candidate::priority))->priority;
  std::erase_if(picks, [&](const Candidate* other) { return other->priority < best; });
}

/// The last run of errors after a line, led by the most telling.
Picks last_story(Picks symptoms, LineNumber after) {
  std::erase_if(symptoms, [&](const Candidate* symptom) { return symptom->failure.line <= after; });
  if (symptoms.empty()) return {};
  auto first = symptoms.end() - 1;
  while (first != symptoms.begin() && (*first)->failure.line - (*(first - 1))->failure.excerpt.last <= same_story) {
    --first;
  }
  Picks story{first, symptoms.end()};
  keep_most_telling(story);
  const auto& best = *story.front();
  std::erase_if(story, [&](const Candidate* other) {
    return other->failure.pattern != best.failure.pattern && other->failure.line <= best.failure.excerpt.last;
  });
  return story;
}

std::vector<Failure> failures_of(const Picks& picks) {
  std::vector<Failure> failures;
  for (const auto* pick : picks) failures.push_back(pick->failure);
  return failures;
}

}  // namespace

bool is_about_the_code(Kind kind) {
  return kind == Kind::test || kind == Kind::compile || kind == Kind::link || kind == Kind::lint ||
         kind == Kind::compatibility || kind == Kind::conflict;
}

bool is_trouble(Kind kind) {
  return kind == Kind::infra || kind == Kind::dependency;
}

Failure without_a_line(Kind kind, std::string message) {
  Failure failure{.kind = kind, .message = std::move(message), .stops = true, .nameless = true};
  sign(failure);
  return failure;
}

StepSelection::StepSelection(const Scan& scan, const Ending& ending, const IsNoise& is_noise, const Trace& trace)
    : m_ending{ending}, m_is_noise{is_noise}, m_trace{trace} {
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
  drop_survived_trouble();
  restore_empty_holders(holders);
}

std::vector<Failure> StepSelection::failures(bool may_guess) const {
  if (m_causes.empty()) {
    auto found = errors(0, may_guess);
    if (found.empty() && may_guess) found.push_back(opaque(loudest_guess(0)));
    if (found.empty() || !std::ranges::all_of(found, &Failure::transient)) return found;
    if (const auto from = went_on_from(found.back()); from > 0 && may_guess && loudest_guess(from) != nullptr) {
      found.push_back(opaque(loudest_guess(from)));
    }
    return found;
  }
  auto found = failures_of(ranked_causes());
  if (!std::ranges::all_of(found, is_trouble, &Failure::kind)) return found;

  // The job may have got over its trouble in silence, and then died of something else.
  const auto from = went_on_from(found.back());
  if (from == 0) return found;
  auto later = errors(from, may_guess);
  const auto* guess = loudest_guess(from);
  if (later.empty() && may_guess && (guess != nullptr || found.back().transient)) later.push_back(opaque(guess));
  found.insert(found.back().kind == Kind::infra ? found.begin() : found.end(), later.begin(), later.end());
  return found;
}

void StepSelection::note(const Candidate& candidate, std::string_view what) const {
  if (m_trace) m_trace(candidate.failure.line, candidate.failure.pattern, what);
}

bool StepSelection::far_from_end(const Candidate& candidate) const {
  return m_ending.last - candidate.failure.excerpt.last > near_end;
}

/// A failed test program stands for itself when what it held has turned out to be harmless.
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
void StepSelection::drop_survived_trouble() {
  LineNumber last_real = 0;
  for (const auto* cause : m_causes) {
    if (is_about_the_code(cause->failure.kind)) last_real = std::max(last_real, cause->failure.line);
  }
  const bool has_other = last_real > 0 || (!m_symptoms.empty() && !far_from_end(*m_symptoms.back()));
  std::erase_if(m_causes, [&](const Candidate* cause) {
    const auto& failure = cause->failure;
    const bool survived = is_trouble(failure.kind) && (last_real > failure.excerpt.last + same_story ||
                                                       (far_from_end(*cause) && (has_other || failure.transient)));
    if (survived) note(*cause, "dropped: the step went on long after it");
    return survived;
  });
}

/// In the log's order, except that what the step ran on from explains less than a later test or compiler.
Picks StepSelection::ranked_causes() const {
  auto picks = m_causes;
  std::ranges::sort(picks, {}, [](const auto* pick) { return std::pair{pick->first_seen, pick->failure.line}; });
  const auto is_mild = [](const Candidate* pick) {
    return pick->failure.kind == Kind::lint || pick->failure.kind == Kind::error;
  };
  const auto grave = std::ranges::find_if_not(picks, is_mild);
  if (grave != picks.begin() && grave != picks.end() && is_about_the_code((*grave)->failure.kind) &&
      (*grave)->first_seen - (*(grave - 1))->failure.excerpt.last > same_story) {
    std::ranges::rotate(picks, grave);
  }
  return picks;
}

std::vector<Failure> StepSelection::errors(LineNumber after, bool may_guess) const {
  // A runner goes on after a failed test, so those count from anywhere in the step.
  Picks tests;
  Picks others;
  for (const auto* symptom : m_symptoms) {
    if (symptom->failure.line > after) (symptom->failure.kind == Kind::test ? tests : others).push_back(symptom);
  }
  keep_most_telling(tests);
  auto story = last_story(others, after);
  if (!story.empty() && far_from_end(*others.back()) && (loudest_guess(after) != nullptr || !tests.empty()))
    story.clear();
  if (!tests.empty()) {
    const bool story_leads = !story.empty() && story.front()->priority > std::max(tests.front()->priority, 0);
    story.insert(story_leads ? story.end() : story.begin(), tests.begin(), tests.end());
  }

  const auto shaped = may_guess && tests.empty() ? fallbacks(after) : Picks{};
  const bool by_shape = !shaped.empty() && (story.empty() || story.front()->priority < shaped.front()->priority ||
                                            story.back()->failure.excerpt.last + same_story < first_kept());
  auto found = failures_of(by_shape ? shaped : story);
  for (auto& failure : found) {
    // A shape may be that of a harmless line, so whatever else could be the reason must agree too.
    if (by_shape) failure.signature = failure.variant = with_neighbours(failure.signature, found.back().line, shaped);
    if (failure.kind == Kind::error && failure.excerpt.first >= first_kept() && failure.line <= m_ending.last) {
      failure.excerpt = excerpt(failure.line);
    }
  }
  return found;
}

Picks StepSelection::fallbacks(LineNumber after) const {
  Picks picks;
  for (const auto& fallback : m_ending.fallbacks) {
    const auto guess = std::ranges::find(m_ending.guesses, fallback.first_seen, &Guess::line);
    if (guess != m_ending.guesses.end() && !noise(guess->hash)) picks.push_back(&fallback);
  }
  return last_story(std::move(picks), after);
}

const Guess* StepSelection::loudest_guess(LineNumber after) const {
  const Guess* best = nullptr;
  const auto score = [&](const Guess& guess) { return LineNumber{guess.alarm} * 10 - (m_ending.last - guess.line); };
  for (const auto& guess : m_ending.guesses) {
    if (guess.line <= after || guess.alarm <= 0 || noise(guess.hash)) continue;
    if (best == nullptr || score(guess) > score(*best)) best = &guess;
  }
  return best;
}

LineNumber StepSelection::went_on_from(const Failure& trouble) const {
  if (trouble.excerpt.last + same_story < first_kept() - same_story) return first_kept() - 1;
  // Stack traces and advice are no work, but a traced command is, if it has something to say.
  LineNumber work = 0;
  for (const auto& guess : m_ending.guesses) {
    if (guess.line <= trouble.line) continue;
    const auto before = text_of(guess.line - 1);
    if (guess.alarm > 0 && (before.starts_with("+ ") || before.starts_with("$ ")) && guess.line - 1 > trouble.line) {
      return guess.line - 1;
    }
    if (guess.line > trouble.excerpt.last && text_of(guess.line).find_first_not_of(" \t") == 0 && ++work > same_story) {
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

Failure StepSelection::opaque(const Guess* guess) const {
  if (guess == nullptr) guess = last_words();
  if (guess == nullptr && !m_wrappers.empty()) {
    auto failure = m_wrappers.front()->failure;
    failure.kind = Kind::opaque;
    failure.stops = failure.nameless = true;
    return failure;
  }
  auto failure = without_a_line(Kind::opaque, "The log does not say what failed.");
  failure.line = guess != nullptr ? guess->line : m_ending.last;
  failure.excerpt = excerpt(failure.line);
  if (guess == nullptr) {
    failure.text = failure.message;
    return failure;
  }
  failure.message = failure.text = trim(text_of(failure.line));
  failure.nameless = false;
  failure.signature = hash_of(guess->hash, hash_of(name_of(Kind::opaque)));
  failure.variant = with_neighbours(failure.signature, 0, {});
  return failure;
}

Hash StepSelection::with_neighbours(Hash hash, LineNumber after, const Picks& reported) const {
  std::set<Hash> neighbours;
  int counted_lines = 0;
  for (const auto& other : m_ending.guesses | std::views::reverse) {
    if (noise(other.hash) || std::ranges::count(reported, other.line, &Candidate::first_seen) > 0) continue;
    if (other.alarm > 0 || (counted_lines < neighbours_compared && other.line > after)) neighbours.insert(other.hash);
    ++counted_lines;
  }
  for (const auto neighbour : neighbours) hash = hash_of(neighbour, hash);
  return hash;
}

std::string_view StepSelection::text_of(LineNumber line) const {
  return line < first_kept() ? std::string_view{} : m_ending.lines.at(static_cast<std::size_t>(line - first_kept()));
}

Excerpt StepSelection::excerpt(LineNumber focus) const {
  Excerpt result{.last = std::min(m_ending.last, focus + Excerpt::max_lines / 2)};
  result.first = std::min(focus, std::max(first_kept(), result.last - Excerpt::max_lines + 1));
  for (auto line = result.first; line <= result.last; ++line) {
    result.text.append(line == result.first ? "" : "\n").append(text_of(line));
  }
  return result;
}

}  // namespace redcause
