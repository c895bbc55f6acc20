#include "service/engine/foreign_scan.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

// Each is well above the scanner's own limit.
constexpr std::size_t max_failures = 20'000;
constexpr std::size_t max_listed = 1000;
constexpr std::size_t max_text_bytes = std::size_t{256} << 10U;
constexpr std::int64_t max_number = std::int64_t{1} << 48U;
constexpr int max_weight = 1'000'000;

void expect(bool holds, const char* what) {
  if (!holds) throw InputError{std::string{"a scan has "} + what};
}

void vet_numbers(std::initializer_list<std::int64_t> numbers) {
  for (const auto number : numbers) expect(number > -max_number && number < max_number, "a number out of range");
}

void vet_texts(std::initializer_list<std::string*> texts) {
  for (auto* text : texts) {
    expect(text->size() <= max_text_bytes, "too long a text");
    *text = printable(*text, max_text_bytes);
  }
}

void vet(Excerpt& excerpt) {
  vet_numbers({excerpt.first, excerpt.last});
  expect(excerpt.first <= excerpt.last + 1 && excerpt.text.size() <= max_text_bytes, "an impossible excerpt");
  std::string lines;
  std::string_view rest = excerpt.text;
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    lines += printable(rest.substr(0, end), max_text_bytes) + '\n';
  }
  excerpt.text = lines + printable(rest, max_text_bytes);
}

void vet(Failure& failure) {
  vet_numbers({failure.line});
  vet_texts({&failure.text, &failure.pattern, &failure.subject, &failure.message, &failure.file, &failure.step,
             &failure.stream, &failure.suite});
  vet(failure.excerpt);
}

void vet(Candidate& candidate) {
  vet_numbers({candidate.first_seen, candidate.body_end});
  vet(candidate.failure);
}

template <class Item>
void vet_each(std::vector<Item>& items, std::size_t most) {
  expect(items.size() <= most, "too many failures");
  for (auto& item : items) vet(item);
}

void vet_ending(Ending& ending) {
  expect(ending.lines.size() <= max_listed && ending.guesses.size() <= max_listed, "too many last lines");
  vet_numbers({ending.last});
  vet_texts({&ending.name});
  for (auto& line : ending.lines) vet_texts({&line});
  for (const auto& guess : ending.guesses) {
    vet_numbers({guess.line});
    expect(guess.alarm > -max_weight && guess.alarm < max_weight, "a weight out of range");
  }
  vet_each(ending.fallbacks, max_listed);
}

}  // namespace

void vet(Scan& scan) {
  vet_numbers({scan.lines});
  vet_texts({&scan.running, &scan.cut});
  vet_each(scan.candidates, max_failures);
  vet_each(scan.recovered, max_failures);
  vet_each(scan.rule_match, 1);
  std::set<int> steps;
  expect(scan.endings.size() <= max_listed, "too many steps");
  for (auto& ending : scan.endings) {
    expect(steps.insert(ending.step).second, "two endings of one step");
    vet_ending(ending);
  }
  expect(scan.alarms.size() <= max_failures && scan.reach.stages.size() <= max_listed, "too many lines");
  for (auto& alarm : scan.alarms) {
    vet_numbers({alarm.line, alarm.last, alarm.counts});
    vet_texts({&alarm.text});
  }
  for (auto& stage : scan.reach.stages) vet_texts({&stage.name});
  scan.digest.normalise();
}

void vet(Timing& timing) {
  expect(timing.spans.size() <= max_listed && timing.paces.size() <= max_listed, "too many durations");
  vet_numbers({timing.total, timing.ended_at, timing.floor});
  for (auto& span : timing.spans) {
    expect(span.times > 0, "a duration of something that never ran");
    vet_numbers({span.millis, span.line});
    vet_texts({&span.name});
  }
  for (const auto& pace : timing.paces) {
    vet_numbers({pace.first, pace.last, pace.quiet, pace.idle, pace.longest_quiet, pace.longest_idle});
  }
}

}  // namespace redcause
