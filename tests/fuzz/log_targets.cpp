// Logs and reports, which any PR can write.
#include <random>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "fuzz/targets.hpp"
#include "match/plain_regex.hpp"
#include "scan/extract/junit.hpp"
#include "scan/extract/samples.hpp"
#include "scan/extract/scanner.hpp"
#include "scan/extract/select.hpp"
#include "scan/match/builtin.hpp"
#include "scan/match/escapes.hpp"
#include "scan/match/literals.hpp"
#include "scan/timing/duration.hpp"
#include "scan/timing/formats.hpp"
#include "scan/timing/junit_times.hpp"
#include "scan/timing/stopwatch.hpp"

namespace redcause::fuzz {
namespace {

Matcher& builtin_matcher() {
  static Matcher matcher{load_patterns({})};
  return matcher;
}

bool is_within(std::string_view part, std::string_view whole) {
  return part.empty() || (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

/// The store keeps these as JSON, which it could not read back if any text were not valid UTF-8.
template <class T>
std::string stored(const T& value) {
  auto text = pack(value);
  expect_same(pack(unpack<T>(text)), text, "what is stored reads back");
  return text;
}

struct Scanned {
  /// Reads have up to `longest_read` bytes; 0 is all at once.
  Scanned(std::string_view log, std::size_t longest_read) {
    std::minstd_rand dice{static_cast<std::uint32_t>(hash_of(log))};
    Scanner scanner{builtin_matcher(), {.recorder = [&](std::string_view lines) { recorded += lines; }}};
    while (!log.empty()) {
      // A copy of just this size, so that a read past either end is caught.
      const auto size = longest_read == 0 ? log.size() : std::min(dice() % longest_read + 1, log.size());
      const std::vector<char> read{log.begin(), log.begin() + size};
      scanner.feed({read.data(), size});
      if (longest_read != 0) scanner.tentative_failures();
      log.remove_prefix(size);
    }
    scan = scanner.finish();
  }

  Scan scan;
  std::string recorded;
};

void check_selection(const Scan& scan) {
  for (const auto ended : {Ended::unknown, Ended::failed, Ended::timed_out}) {
    const auto failures = select_failures(scan, ended);
    expect(ended == Ended::unknown || !failures.empty(), "a job that failed has a failure");
    stored(failures);
  }
}

}  // namespace

bool line(std::string_view input) {
  const auto shown = printable(input, 4 * input.size());
  expect(json::parse(json::serialize(json::string_view{shown})).is_string(), "printable text is valid UTF-8");
  expect(std::ranges::none_of(shown, [](char c) { return c >= 0 && c < ' ' && c != '\t'; }),
         "printable text has no controls");
  expect_same(printable(shown, shown.size()), shown, "printable text stays as it is");

  const auto lines = std::string{input} + '\n';
  std::vector<char> room(lines.size());
  const std::string_view plain{room.data(), copy_without_escapes(lines, room.data())};
  expect(count_lines(plain) == count_lines(lines), "escapes take no line with them");
  expect(!has(plain, "\x1B"), "no escape is left");
  for (const auto raw : split(plain, "\n")) {
    const std::vector<char> copy{raw.begin(), raw.end()};
    const auto cleaned = visible_line(1, {copy.data(), copy.size()});
    expect(is_within(cleaned.tagged, {copy.data(), copy.size()}) && is_within(cleaned.text, cleaned.tagged),
           "a cleaned line is a part of the line");
    read_timed_line(cleaned.text, [](const TimedLine& timed) { parse_duration(timed.took); });
    StampReader{}.read(raw);
    expect(parse_duration(raw).value_or(0) >= 0, "no duration is negative");
  }
  return true;
}

bool log(std::string_view input) {
  const Scanned whole{input, 0};
  const auto scan = stored(whole.scan);
  const Scanned in_pieces{input, input.size() % 2 == 0 ? 9U : 200U};
  expect_same(pack(in_pieces.scan), scan, "a log scans alike however it is read");
  expect_same(in_pieces.recorded, whole.recorded, "a log is stored alike however it is read");
  expect_same(pack(Scanned{whole.recorded, 0}.scan), scan, "the stored log scans as the original does");
  check_selection(whole.scan);

  Stopwatch stopwatch{Detail::full};
  stopwatch.add(whole.recorded);
  stored(stopwatch.finish());
  return true;
}

bool junit(std::string_view input) try {
  looks_like_junit(input);
  const auto report = parse_report(input, "report.xml");
  stored(time_junit(builtin_matcher(), {&report, 1}, Detail::full));
  Scan scan;
  add_report(scan, scan_junit(builtin_matcher(), report));
  stored(scan);
  check_selection(scan);
  return true;
} catch (const InputError&) {
  return false;
}

/// The first line is a regex, and the others are texts. Plain RE2 is the measure of our shortcuts.
bool regex(std::string_view input) {
  const auto [source, texts] = cut_at(input, "\n");
  const Regex ours{source};
  if (source.empty() || !ours.error().empty()) return false;
  const auto plain = test::plain_regex(std::string{source});
  if (!plain->ok()) return false;
  const auto literals = required_literals(source);
  for (const auto text : split(texts, "\n")) {
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(plain->NumberOfCapturingGroups()) + 1);
    const bool matches =
        plain->Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
    expect(ours.matches(text) == matches, "a regex matches as in RE2");
    if (!matches) continue;
    const auto same_place = [](auto a, auto b) { return a.data() == b.data() && a.size() == b.size(); };
    expect(std::ranges::equal(ours.groups(text), groups, same_place), "a regex captures as in RE2");
    expect(ours.may_match_a_part_of(text), "the quick test lets every match through");
    if (literals.empty()) continue;
    std::vector<const char*> places;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const auto is_here = [&](const Literal& literal) { return literal.occurs_at(text, at); };
      if (std::ranges::any_of(literals, is_here)) places.push_back(&text[at]);
    }
    expect(!places.empty(), "every match holds a required literal");
    std::span<const char* const> left{places};
    expect(std::ranges::equal(ours.groups_near(left, text, 0), groups, same_place), "the literals lead to the match");
  }
  return true;
}

/// A pattern file, whose patterns then scan its samples and the file itself.
bool patterns(std::string_view input) {
  Library library;
  try {
    library.add({"patterns.toml", std::string{input}});
  } catch (const InputError&) {
    return false;
  }
  check_samples(library);
  slow_patterns(library);
  Matcher matcher{std::make_shared<PatternSet>(library.patterns)};
  stored(matcher.patterns().patterns());
  const auto scan = scan_text(matcher, input);
  stored(scan);
  check_selection(scan);
  return true;
}

}  // namespace redcause::fuzz
