#include "scan/timing/formats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "scan/match/regex.hpp"

namespace redcause {
namespace {

/// A line, without its indentation, reaches the regex only if it starts, ends and holds as given.
struct Format {
  std::string_view tool;
  Meaning meaning;
  std::string_view starts, ends, holds;
  std::string_view regex;
};

using enum Meaning;

// The groups are those of TimedLine. `class` is an `owner` that the name lacks.
// clang-format off
constexpr std::string_view pytest_total = R"(^(?:=+ )?\d+ (?:x?passed|x?failed|skipped|deselected|errors?)(?:, [\w ,]+)? in (?P<took>[\d.]+) ?s(?:econds)?(?: \([\d:]+\))?(?: =+)?$)";
constexpr auto formats = std::to_array<Format>({
  {"github", step, "##[group]Run ", "", "", R"(^##\[group\](?P<name>Run .+))"},
  {"github", step, "Post job cleanup.", "", "", R"(^(?P<name>Post job cleanup)\.$)"},
  {"redcause", step, "##[redcause] step: ", "", "", R"(^##\[redcause\] step: (?P<name>.+))"},
  {"azure", step, "##[section]Starting: ", "", "", R"(^##\[section\]Starting: (?P<name>.+))"},
  {"jenkins", step, "[Pipeline] { (", ")", "", R"(^\[Pipeline\] \{ \((?P<name>.+)\)$)"},
  {"gitlab", step, "section_start:", "", "", R"(^section_start:(?P<at>\d{9,11}):(?P<name>[\w.-]+))"},
  {"gitlab", step_end, "section_end:", "", "", R"(^section_end:(?P<at>\d{9,11}):(?P<name>[\w.-]+))"},
  {"travis", step, "travis_time:start:", "", "", R"(^travis_time:start:)"},
  {"travis", step_name, "$ ", "", "", R"(^\$ (?P<name>.+))"},
  {"travis", step_end, "travis_time:end:", "", "", R"(^travis_time:end:.*,finish=(?P<at>\d{10})\d{9},duration=(?P<took>\d+))"},

  {"unittest", start, "test", "", " (", R"(^(?P<name>\w+) \((?:(?P<class>[\w.]*\b[A-Z_]\w*)\.test\w*|(?P<class2>[\w.]+))\)(?: \.\.\.|$))"},
  {"unittest", start, "test", "", " ...", R"(^(?P<name>test\w+) \.\.\.)"},
  {"unittest", test, "", "s)", "", R"((?:ok|FAIL|ERROR|expected failure|unexpected success|skip(?:ped)?\b.*) \((?P<took>[\d.]+s)\)$)"},
  {"unittest", test, "", "", "s)", R"((?:^|\.\.\. )(?:ok|FAIL|ERROR) \((?P<took>[\d.]+s)\).)"},
  {"unittest", total, "Ran ", "s", "", R"(^Ran \d+ tests? in (?P<took>[\d.]+s)$)"},
  {"unittest", test, "", "ok", "", R"((?:^|\.\.\. )ok$)"},
  {"unittest", phase, "", ")", "s     ", R"(^(?P<took>\d+\.\d+s) +(?P<name>test\w*) \((?P<class>[\w.]+)\.test\w*\)$)"},

  {"pytest", start, "", "", ".py::", R"(^(?P<name>(?P<owner>(?P<suite>\S+\.py)(?:::\w+)*)::\w+(?:\[.*?\])?)(?: |$))"},
  {"pytest", test, "", "]", "s]", R"((?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|\}\)) \[(?P<took>[\d.]+s)\])"},
  {"pytest", test, "", "%]", "", R"((?:^| )(?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*\))? +\[ *\d+%\]$)"},
  {"pytest", test, "", "PASSED", "", R"((?:^| )PASSED$)"},
  {"pytest", phase, "", "", "::", R"(^(?P<took>\d+\.\d+s) (?:call|setup|teardown) +(?P<name>(?P<owner>(?P<suite>[^\s:]+)(?:::\w+)*)::[\w.]+(?:\[.*\])?)$)"},
  {"pytest", total, "", "s", " in ", pytest_total},
  {"pytest", total, "", ")", " in ", pytest_total},
  {"pytest", total, "", "=", " in ", pytest_total},

  {"gtest", test, "", "", "ms)", R"(\[ +(?:OK|FAILED|SKIPPED) +\] (?P<name>(?P<owner>[^\s.]+)\.[^\s,]+)(?:, where .*)? \((?P<took>\d+ ms)\))"},
  {"gtest", group, "[----------] ", " ms total)", "", R"( from (?P<owner>[^\s,]+) \((?P<took>\d+ ms) total\)$)"},
  {"gtest", total, "[==========] ", "", " ran. ", R"( ran\. \((?P<took>\d+ ms) total\))"},
  {"ctest", outer_total, "Total Test time (real) =", " sec", "", R"(= +(?P<took>[\d.]+) sec$)"},
  {"ctest", test, "", " sec", "Test ", R"(^\d+/\d+ +Test +#\d+: (?P<name>\S.*?) \.*(?: +Passed|\*\*\*.*?) +(?P<took>[\d.]+) sec$)"},
  {"go", pending_test, "", "s)", "--- ", R"(--- (?:PASS|FAIL|SKIP): (?P<name>\S+) \((?P<took>[\d.]+s)\)$)"},
  {"go", group, "ok ", "", "\t", R"(^ok +\t(?P<suite>\S+)\t(?P<took>[\d.]+s)?)"},
  {"go", group, "FAIL\t", "", "", R"(^FAIL\t(?P<suite>\S+)\t(?P<took>[\d.]+s))"},

  {"surefire", start, "Running ", "", ".", R"(^Running (?P<name>(?:\w+\.)+[A-Z][\w$]*)$)"},
  {"surefire", group, "Tests run: ", "", "Time elapsed", R"(Time elapsed: (?P<took>\d[\d.,]*) s(?:.*? in (?P<owner>.+)$)?)"},
  {"surefire", test, "", "", " Time elapsed: ", R"(^(?:(?P<name>[^\s(]+)\((?P<class>[\w.$]+)\)|(?P<name2>(?P<owner>[\w.$]+)\.\w+\S*)) +(?:-- )?Time elapsed: (?P<took>\d[\d.,]*) s)"},
  {"maven", group, "", "]", "E [", R"(^(?P<suite>\S.*?) \.* ?FAILURE \[ *(?P<took>\d[\d.,:]* ?\w+)\]$)"},
  {"maven", group, "", "]", "S [", R"(^(?P<suite>\S.*?) \.* ?SUCCESS \[ *(?P<took>\d[\d.,:]* ?\w+)\]$)"},
  {"maven", outer_total, "Total time: ", "", "", R"(^Total time: +(?P<took>\d[\d.,]* ?s|\d+:\d\d (?:min|h))$)"},
  {"gradle", test, "", "s)", " > ", R"(^(?P<name>(?P<owner>\S+) > .+?) (?:PASSED|FAILED) \((?P<took>\d[\d. hms]*)\)$)"},

  {"jest", group, "PASS ", "", "s", R"(^PASS +(?:\S+ +)?(?P<suite>\S+) \((?P<took>[\d.]+ ?m?s)\b)"},
  {"jest", group, "FAIL ", "", "s", R"(^FAIL +(?:\S+ +)?(?P<suite>\S+) \((?P<took>[\d.]+ ?m?s)\b)"},
  {"jest", group, "PASS ", "", ".", R"(^PASS +(?:\S+ +)?(?P<suite>\S+\.\w+)(?: \(\d+ MB heap size\))?$)"},
  {"jest", group, "FAIL ", "", ".", R"(^FAIL +(?:\S+ +)?(?P<suite>\S+\.\w+)(?: \(\d+ MB heap size\))?$)"},
  {"jest", test, "\xE2", "s)", "", R"(^(?:✓|✔|√|✕|✖) (?P<name>.+) \((?P<took>[\d.]+ ?m?s)\)$)"},
  {"jest", test, "× ", "s)", "", R"(^× (?P<name>.+) \((?P<took>[\d.]+ ?m?s)\)$)"},
  {"jest", recap, "Summary of all failing tests", "", "", "."},
  {"jest", recap_end, "Test Suites: ", "", "", "."},
  {"jest", total, "Time:  ", "s", "", R"(^Time: +(?P<took>[\d.]+ ?m?s)(?:, estimated .+)?$)"},
  {"vitest", group, "\xE2", "s", " test", R"(^(?:✓|❯) +(?:\|\S+\| )?(?P<suite>\S+) +\(\d+ tests?.*\) (?P<took>[\d.]+m?s)$)"},

  {"nextest", test, "", "", "s] ", R"(^(?:TRY \d+ )?(?:PASS|FAIL|LEAK|TIMEOUT|SIG[A-Z]+) \[ *(?P<took>[\d.]+s)\] (?:\(.*?\) )?(?P<name>(?P<suite>\S+) +\S+)$)"},
  {"nextest", total, "Summary [", "", "", R"(^Summary \[ *(?P<took>[\d.]+s)\])"},
  {"nextest", recap, "Summary [", "", "", "."},
  {"nextest", recap_end, "Starting ", "", " across ", "."},
  {"cargo", test, "test ", "", " ... ", R"(^test (?P<name>(?:(?P<owner>\S+)::)?\S.*?) \.\.\. (?:ok|FAILED)(?: <(?P<took>[\d.]+s)>)?$)"},
  {"vstest", test, "Passed ", "]", "", R"(^Passed (?P<name>\S.*?) \[(?P<took>\d[\d hms]*)\]$)"},
  {"xctest", test, "Test Case '", "seconds).", "", R"(^Test Case '(?:-\[)?(?P<class>\S+)[ .](?P<name>\w+)\]?' \w+ \((?P<took>[\d.]+) s)"},
  {"bazel", test, "//", "s", " in ", R"(^(?P<name>\S+) +(?:PASSED|FAILED|TIMEOUT) in (?P<took>[\d.]+s)$)"},
});
// clang-format on

/// Nearly every line of a log is ruled out by its first and last bytes, and a search for one or two others.
struct Ends {
  std::array<std::uint64_t, 256> first{}, last{};  ///< By byte, a bit for each format that allows it there.
  std::array<std::size_t, formats.size()> rare{};  ///< Where each format's `holds` has a byte that few lines have.
};

constexpr Ends ends = [] {
  static_assert(formats.size() <= 64);
  Ends all;
  for (std::size_t index = 0; index < formats.size(); ++index) {
    const auto& format = formats.at(index);
    for (std::size_t byte = 0; byte < all.first.size(); ++byte) {
      const auto c = static_cast<char>(byte);
      if (format.starts.empty() || format.starts.front() == c) all.first.at(byte) |= std::uint64_t{1} << index;
      if (format.ends.empty() || format.ends.back() == c) all.last.at(byte) |= std::uint64_t{1} << index;
    }
    const auto mark = format.holds.find_first_of("T:)]([>");
    all.rare.at(index) = mark != std::string_view::npos ? mark : format.holds.size() / 2;
  }
  return all;
}();

/// Pairs of bytes that few lines have. It takes bytes, or vectors of them.
constexpr auto is_mark = [](auto a, auto b) {
  return ((a == 's') & ((b == ')') | (b == ']'))) | ((b == ':') & ((a == ':') | (a == 'd')));
};

/// The formats that may lie anywhere in a line, each of which holds a mark.
constexpr std::uint64_t unanchored = [] {
  std::uint64_t all = 0;
  for (std::size_t index = 0; index < formats.size(); ++index) {
    const auto& format = formats.at(index);
    if (!format.starts.empty() || !format.ends.empty()) continue;
    if (std::ranges::adjacent_find(format.holds, is_mark) != format.holds.end()) all |= std::uint64_t{1} << index;
  }
  return all;
}();

/// One pass stands in for a search for each of those formats.
bool may_have_mark(std::string_view text) {
  using Bytes [[gnu::vector_size(16)]] = signed char;
  if (text.size() <= sizeof(Bytes)) return true;
  Bytes found{};
  for (std::size_t at = 0; at + 1 < text.size(); at += sizeof(Bytes)) {
    const char* from = &text[std::min(at, text.size() - sizeof(Bytes) - 1)];
    Bytes a, b;
    std::memcpy(&a, from, sizeof a);
    std::memcpy(&b, from + 1, sizeof b);
    found |= is_mark(a, b);
  }
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (halves[0] | halves[1]) != 0;
}

bool holds(std::string_view text, std::string_view part, std::size_t rare) {
  if (part.empty()) return true;
  for (auto at = text.find(part[rare], rare); at != std::string_view::npos; at = text.find(part[rare], at + 1)) {
    if (text[at - rare] == part.front() && text.substr(at - rare).starts_with(part)) return true;
  }
  return false;
}

TimedLine reading_of(const Format& format, const Regex& regex, const std::vector<std::string_view>& groups) {
  TimedLine line{.tool = format.tool, .meaning = format.meaning};
  for (const auto& [name, index] : regex.names()) {
    const auto value = groups.at(static_cast<std::size_t>(index));
    if (value.empty()) continue;
    line.joins_owner = line.joins_owner || name.starts_with("class");
    (name.starts_with("name") ? line.name
     : name == "suite"        ? line.suite
     : name == "took"         ? line.took
     : name == "at"           ? line.at
                              : line.owner) = value;
  }
  return line;
}

void try_regex(std::size_t index, std::string_view text, const std::function<void(const TimedLine&)>& visit) {
  thread_local std::array<std::unique_ptr<Regex>, formats.size()> regexes;
  auto& regex = regexes.at(index);
  if (!regex) regex = std::make_unique<Regex>(formats.at(index).regex);
  if (!regex->matches(text)) return;
  visit(reading_of(formats.at(index), *regex, regex->groups(text)));
}

}  // namespace

void read_timed_line(std::string_view text, const std::function<void(const TimedLine&)>& visit) {
  constexpr std::size_t longest_line = 2000;
  text = trim(text);
  if (text.empty() || text.size() > longest_line) return;
  auto left =
      ends.first.at(static_cast<std::uint8_t>(text.front())) & ends.last.at(static_cast<std::uint8_t>(text.back()));
  if (!may_have_mark(text)) left &= ~unanchored;
  for (; left != 0; left &= left - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(left));
    const auto& format = formats.at(index);
    if (text.starts_with(format.starts) && text.ends_with(format.ends) &&
        holds(text, format.holds, ends.rare.at(index))) {
      try_regex(index, text, visit);
    }
  }
}

}  // namespace redcause
