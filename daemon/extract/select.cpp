#include "extract/select.hpp"

#include <algorithm>
#include <set>

#include "extract/signature.hpp"

namespace redcause {
namespace {

// Distances, in lines.
/// An error this far from its step's end did not end the step.
constexpr LineNumber near_end = 250;
/// Errors this close together tell one story.
constexpr LineNumber same_story = 30;

constexpr std::size_t max_symptoms = 5;
/// How many of an opaque failure's last unexplained lines must agree for it to equal another.
constexpr int neighbours_compared = 8;

using Picks = std::vector<const Candidate*>;

bool is_about_the_code(Kind kind) {
  return kind == Kind::test || kind == Kind::compile || kind == Kind::link || kind == Kind::lint ||
         kind == Kind::compatibility || kind == Kind::conflict;
}

Failure without_a_line(Kind kind, std::string message) {
  Failure failure{.kind = kind, .message = std::move(message), .stops = true, .nameless = true};
  sign(failure);
  return failure;
}

class StepSelection {
public:
  StepSelection(const Scan& scan, const Ending& ending, const IsNoise& is_noise, const Trace& trace)
      : m_ending{ending}, m_is_noise{is_noise}, m_trace{trace} {
    for (const auto& candidate : scan.candidates) {
      if (candidate.step != ending.step) continue;
      if (candidate.yielded) {
        note(candidate, "dropped: a more specific failure lies inside it");
      } else if (noise(candidate.failure.signature)) {
        note(candidate, "dropped: green runs print it too");
      } else {
        const auto tier = candidate.failure.tier;
        (tier == Tier::cause ? m_causes : tier == Tier::symptom ? m_symptoms : m_wrappers).push_back(&candidate);
      }
    }
    drop_survived_trouble();
  }

  /// What patterns make of the step; nothing if that is only a guess.
  [[nodiscard]] Picks recognised() const {
    if (m_causes.empty()) {
      const bool better_guess = !m_symptoms.empty() && far_from_end(*m_symptoms.back()) && loudest_guess() != nullptr;
      return better_guess ? Picks{} : last_story(m_symptoms);
    }
    auto picks = m_causes;
    std::ranges::stable_sort(picks, {}, &Candidate::first_seen);
    if (std::ranges::all_of(picks, [](const auto* pick) { return pick->failure.kind == Kind::infra; })) {
      // The job may have got over its trouble in silence, and then died of something else.
      Picks later;
      for (const auto* symptom : m_symptoms) {
        if (symptom->failure.line > m_causes.back()->failure.excerpt.last + same_story) later.push_back(symptom);
      }
      later = last_story(later);
      picks.insert(picks.begin(), later.begin(), later.end());
    }
    return picks;
  }

  [[nodiscard]] Failure opaque() const {
    const auto* guess = loudest_guess();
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
    failure.text = trim(text_of(failure.line));
    if (guess == nullptr) return failure;

    failure.message = failure.text;
    failure.nameless = false;
    failure.signature = failure.variant = hash_of(guess->hash, hash_of(name_of(Kind::opaque)));
    std::set<Hash> neighbours;
    int counted_lines = 0;
    for (auto other = m_ending.guesses.rbegin(); other != m_ending.guesses.rend(); ++other) {
      if (noise(other->hash)) continue;
      if (other->alarm > 0 || counted_lines < neighbours_compared) neighbours.insert(other->hash);
      ++counted_lines;
    }
    for (const auto hash : neighbours) failure.variant = hash_of(hash, failure.variant);
    return failure;
  }

private:
  [[nodiscard]] bool noise(Hash hash) const { return m_is_noise && m_is_noise(hash); }

  void note(const Candidate& candidate, std::string_view what) const {
    if (m_trace) m_trace(candidate.failure.line, candidate.failure.pattern, what);
  }

  [[nodiscard]] bool far_from_end(const Candidate& candidate) const {
    return m_ending.last - candidate.failure.excerpt.last > near_end;
  }

  /// Trouble with the network or a package explains a step only if the step did not go on.
  void drop_survived_trouble() {
    LineNumber last_real = 0;
    for (const auto* cause : m_causes) {
      if (is_about_the_code(cause->failure.kind)) last_real = std::max(last_real, cause->failure.line);
    }
    const bool has_other = last_real > 0 || (!m_symptoms.empty() && !far_from_end(*m_symptoms.back()));
    std::erase_if(m_causes, [&](const Candidate* cause) {
      const auto& failure = cause->failure;
      const bool trouble = failure.kind == Kind::infra || failure.kind == Kind::dependency;
      const bool survived = trouble && (last_real > failure.excerpt.last + same_story ||
                                        (far_from_end(*cause) && (has_other || failure.transient)));
      if (survived) note(*cause, "dropped: the step went on long after it");
      return survived;
    });
  }

  /// The last run of errors, led by the most telling.
  static Picks last_story(const Picks& symptoms) {
    if (symptoms.empty()) return {};
    auto first = symptoms.end() - 1;
    while (first != symptoms.begin() && (*first)->failure.line - (*(first - 1))->failure.excerpt.last <= same_story) {
      --first;
    }
    Picks story{first, symptoms.end()};
    std::ranges::stable_sort(story, std::greater{}, &Candidate::priority);
    const auto& best = *story.front();
    std::erase_if(story, [&](const Candidate* other) {
      return other->priority < best.priority ||
             (other->failure.pattern != best.failure.pattern && other->failure.line <= best.failure.excerpt.last);
    });
    story.resize(std::min(story.size(), max_symptoms));
    return story;
  }

  [[nodiscard]] const Guess* loudest_guess() const {
    const Guess* best = nullptr;
    const auto score = [&](const Guess& guess) { return LineNumber{guess.alarm} * 10 - (m_ending.last - guess.line); };
    for (const auto& guess : m_ending.guesses) {
      if (guess.alarm > 0 && !noise(guess.hash) && (best == nullptr || score(guess) > score(*best))) best = &guess;
    }
    return best;
  }

  /// The last line that green runs lack, before any wrapper has started to clean up.
  [[nodiscard]] const Guess* last_words() const {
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

  [[nodiscard]] LineNumber first_kept() const { return m_ending.last - std::ssize(m_ending.lines) + 1; }

  [[nodiscard]] std::string_view text_of(LineNumber line) const {
    return line < first_kept() ? std::string_view{} : m_ending.lines.at(static_cast<std::size_t>(line - first_kept()));
  }

  [[nodiscard]] Excerpt excerpt(LineNumber focus) const {
    Excerpt result{.last = std::min(m_ending.last, focus + Excerpt::max_lines / 2)};
    result.first = std::min(focus, std::max(first_kept(), result.last - Excerpt::max_lines + 1));
    for (auto line = result.first; line <= result.last; ++line) {
      result.text.append(line == result.first ? "" : "\n").append(text_of(line));
    }
    return result;
  }

  const Ending& m_ending;
  const IsNoise& m_is_noise;
  const Trace& m_trace;
  Picks m_causes, m_symptoms, m_wrappers;
};

/// Causes in steps that did not fail themselves, for a step that only checks their results.
void add_earlier_causes(const Scan& scan, const IsNoise& is_noise, std::vector<Failure>& to) {
  for (const auto& candidate : scan.candidates) {
    const auto& failure = candidate.failure;
    if (candidate.step < scan.endings.front().step && is_about_the_code(failure.kind) && !candidate.yielded &&
        !(is_noise && is_noise(failure.signature))) {
      to.push_back(failure);
    }
  }
}

void add_timeout(const Scan& scan, std::vector<Failure>& failures) {
  if (std::ranges::count(failures, Kind::timeout, &Failure::kind) > 0) return;
  auto timeout = without_a_line(Kind::timeout, "The job ran out of time.");
  if (const auto guess = std::ranges::find(failures, Kind::opaque, &Failure::kind); guess != failures.end()) {
    timeout.line = guess->line;
    timeout.text = guess->text;
    timeout.excerpt = guess->excerpt;
    timeout.step = guess->step;
    failures.erase(guess);
  }
  timeout.subject = scan.running;
  timeout.nameless = timeout.subject.empty();
  sign(timeout);
  failures.push_back(std::move(timeout));
}

}  // namespace

std::vector<Failure> select_failures(const Scan& scan, Ended ended, const IsNoise& is_noise, const Trace& trace) {
  if (ended == Ended::unknown && scan.outcome == Outcome::passed) return {};
  const bool failed = ended != Ended::unknown || scan.outcome == Outcome::failed;
  auto failures = scan.rule_match;
  std::vector<Failure> guesses;
  for (const auto& ending : scan.endings) {
    const StepSelection step{scan, ending, is_noise, trace};
    const auto picks = step.recognised();
    for (const auto* pick : picks) failures.emplace_back(pick->failure).step = ending.name;
    if (picks.empty() && failed && scan.lines > 0 && (scan.rule_match.empty() || scan.endings.size() > 1)) {
      guesses.emplace_back(step.opaque()).step = ending.name;
    }
  }
  if (failures.empty() && !scan.endings.empty()) add_earlier_causes(scan, is_noise, failures);
  failures.insert(failures.end(), guesses.begin(), guesses.end());
  if (ended == Ended::timed_out) add_timeout(scan, failures);
  if (failures.empty() && failed) failures.push_back(without_a_line(Kind::opaque, "The job has no log."));

  std::set<Hash> signatures;
  const auto rule_line = scan.rule_match.empty() ? -1 : scan.rule_match.front().line;
  std::erase_if(failures, [&](const Failure& failure) {
    return (failure.line == rule_line && !signatures.empty()) || !signatures.insert(failure.signature).second;
  });
  return failures;
}

}  // namespace redcause
