#include "scan/match/line.hpp"

#include <algorithm>
#include <array>

namespace redcause {
namespace {

constexpr auto npos = std::string_view::npos;

/// Consumes the front of a text. A failed step leaves it wherever it got to, so callers work on a copy.
struct Cursor {
  std::string_view rest;

  bool take(std::string_view prefix) {
    if (!rest.starts_with(prefix)) return false;
    rest.remove_prefix(prefix.size());
    return true;
  }

  /// In `shape`, '0' is a digit, 'a' a letter and 'T' a 'T' or a space.
  [[gnu::always_inline]] bool take_shape(std::string_view shape) {
    if (rest.size() < shape.size()) return false;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const char c = rest[i];
      const char wanted = shape[i];
      if (wanted == '0' ? !is_digit(c)
                        : c != wanted && (wanted != 'a' || !is_alpha(c)) && (wanted != 'T' || c != ' ')) {
        return false;
      }
    }
    rest.remove_prefix(shape.size());
    return true;
  }

  bool take_digits() {
    const auto before = rest.size();
    while (!rest.empty() && is_digit(rest.front())) rest.remove_prefix(1);
    return rest.size() < before;
  }

  bool take_gap() { return rest.empty() || take(" "); }

  bool take_time() {
    if (!take_shape("0000-00-00T00:00:00") && !take_shape("00:00:00") && !take_shape("aaa 00 00:00:00") &&
        !take_shape("aaa  0 00:00:00")) {
      return false;
    }
    if (take(".") || take(",")) take_digits();
    if (!take("Z") && !take_shape("+00:00") && !take_shape("-00:00") && !take_shape("+0000")) take_shape("-0000");
    return true;
  }
};

bool timestamp(Cursor& at) {
  return at.take_time() && at.take_gap();
}

/// "[2026-01-02T03:04:05.123Z] ", or with a source's name before the time.
bool bracketed_timestamp(Cursor& at) {
  at.take("[");
  std::size_t word = 0;
  while (word < at.rest.size() && is_lower(at.rest[word])) ++word;
  if (word > 0 && at.rest.substr(word).starts_with(' ')) at.rest.remove_prefix(word + 1);
  return at.take_time() && at.take("]") && at.take_gap();
}

/// BuildKit's "#12 3.456 ".
bool docker_step(Cursor& at) {
  return at.take("#") && at.take_digits() && at.take(" ") && at.take_digits() && at.take(".") && at.take_digits() &&
         at.take_gap();
}

/// The bars of rattler-build's nested sections, " │ │ ".
bool section_bars(Cursor& at) {
  if (!at.take(" │")) return false;
  while (at.take(" │")) continue;
  return at.take_gap();
}

/// The level that Mozilla's harness puts after its time: "    INFO - ".
bool harness_level(Cursor& at) {
  const auto start = at.rest.find_first_not_of(' ');
  if (start == npos) return false;
  at.rest.remove_prefix(start);
  return (at.take("INFO -") || at.take("WARNING -") || at.take("ERROR -")) && (at.take("  ") || at.take_gap());
}

/// "job<TAB>step<TAB>", as `gh run view --log` prints before the timestamp.
bool job_and_step(Cursor& at) {
  const auto first = at.rest.substr(0, 256).find('\t');
  const auto second = first == npos || first == 0 ? npos : at.rest.find('\t', first + 1);
  if (second == npos) return false;
  at.rest = without_bom(at.rest.substr(second + 1));
  return Cursor{at}.take_shape("0000-00-00T00:00:00.0000000Z");
}

bool workflow_tag(Cursor& at) {
  return at.take("##[error]") || at.take("##[warning]");
}

/// "12: ", which `ctest -V` puts before a test's output.
bool test_number(Cursor& at) {
  return at.take_digits() && at.take(":") && at.take_gap();
}

/// The levels of Maven and sbt, and the tasks of Ant, also under Gradle.
bool build_tool_tag(Cursor& at) {
  static constexpr std::array<std::string_view, 16> tags{"INFO", "ERROR", "WARNING", "WARN",      "info", "error",
                                                         "warn", "javac", "junit",   "exec",      "java", "testng",
                                                         "echo", "apply", "javadoc", "checkstyle"};
  const auto open = at.rest.substr(0, 13).find_first_not_of(' ');
  if (open == npos || at.rest[open] != '[') return false;
  const auto close = at.rest.substr(0, open + 24).find(']');
  if (close == npos) return false;
  const auto tag = at.rest.substr(open + 1, close - open - 1);
  at.rest.remove_prefix(close + 1);
  const auto is_tag = [&](std::string_view known) { return tag.starts_with(known.front()) && tag == known; };
  return (tag.starts_with("ant:") || std::ranges::any_of(tags, is_tag)) && at.take_gap();
}

template <bool (*prefix)(Cursor&)>
bool strip(std::string_view& text) {
  Cursor at{text};
  if (!prefix(at)) return false;
  text = at.rest;
  return true;
}

/// Strips one timestamp, or another prefix that a CI system or a container puts before every line.
bool strip_ci_prefix(std::string_view& text) {
  if (text.starts_with(" │ │")) return strip<section_bars>(text);
  if (text.size() < 6) return false;
  if (text.front() == '[') return strip<bracketed_timestamp>(text);
  if (text.front() == '#') return strip<docker_step>(text);
  if (text[4] != '-' && text[2] != ':' && (text[3] != ' ' || !is_digit(text[5]))) return false;
  const bool time_of_day = text[2] == ':';
  if (!strip<timestamp>(text)) return false;
  if (time_of_day) strip<harness_level>(text);
  return true;
}

}  // namespace

std::size_t gitlab_prefix(std::string_view raw) {
  constexpr std::size_t length = 32;
  const bool found = raw.size() >= length && raw[26] == 'Z' && (raw[30] == 'O' || raw[30] == 'E') &&
                     (raw[31] == ' ' || raw[31] == '+') && Cursor{raw}.take_shape("0000-00-00T00:00:00.000000Z ");
  return found ? length : 0;
}

[[gnu::flatten]] Line clean_line(LineNumber number, std::string_view raw) {
  auto text = raw.starts_with('\xEF') ? without_bom(raw) : raw;
  text.remove_prefix(gitlab_prefix(text));
  if (strip_ci_prefix(text) || strip<job_and_step>(text)) {
    while (strip_ci_prefix(text)) continue;
  }
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  Line line{number, text, text};
  strip<workflow_tag>(line.text);
  strip<test_number>(line.text);
  while (strip<build_tool_tag>(line.text)) continue;
  return line;
}

Line visible_line(LineNumber number, std::string_view raw) {
  while (raw.ends_with('\r')) raw.remove_suffix(1);
  if (raw.find('\r') == npos) return clean_line(number, raw);
  for (;;) {
    const auto cut = raw.rfind('\r');
    const auto line = clean_line(number, raw.substr(cut + 1));
    if (cut == npos || !line.tagged.empty()) return line;
    raw = raw.substr(0, cut);
  }
}

}  // namespace redcause
