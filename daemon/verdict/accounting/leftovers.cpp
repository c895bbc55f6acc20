#include "verdict/accounting/leftovers.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include "scan/extract/alarms.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_leftovers = 3;
constexpr LineNumber max_lines_beside = 8;
constexpr LineNumber max_aftermath = 30;
/// Shorter names and messages turn up in a line by chance.
constexpr std::size_t min_quoted = 6;
/// Each line is searched for these names, so the cost stays linear.
constexpr std::size_t max_names = 200;

/// Whether the text holds the name, and not just a longer one that starts or ends with it.
bool mentions(std::string_view text, std::string_view name) {
  const auto goes_on = [](char c) { return is_alnum(c) || c == '_'; };
  const auto at = text.find(name);
  if (at == std::string_view::npos || (at > 0 && goes_on(text[at - 1]))) return false;
  const auto rest = text.substr(at + name.size());
  return rest.empty() || (!goes_on(rest.front()) && rest.front() != '[' && rest.front() != '/');
}

/// Whether the line gives the test's result, and says nothing else.
bool lists(std::string_view text, std::string_view test) {
  thread_local const Regex result{R"(^(?:[^a-z]|\b(?i:not|ok|tests?|fail\w*|error|m?s|sec\w*)\b|\dm?s\b)*$)"};
  if (!mentions(text, test)) return false;
  const auto at = text.find(test);
  return result.matches(text.substr(0, at)) && result.matches(text.substr(at + test.size()));
}

bool quotes_source(std::string_view text) {
  thread_local const Regex numbered{R"(^>? *\d+ ?\| )"};
  return numbered.matches(text);
}

/// The log lines that belong to known failures, by their position or because they quote a failure's name or message.
class Reports {
public:
  /// A runner may list a failed test in more places than the witness's did.
  void add_name(const Failure& failure) {
    if (failure.kind == Kind::test) add_test(failure.subject);
  }

  void add_message(const Failure& failure) { add_quotable(failure.message); }

  void add_report(const Failure& failure) {
    // The excerpt has been widened for readers. The scan marks the lines of a cause's own report as echoes.
    if (failure.tier != Tier::cause || failure.kind == Kind::opaque) {
      for (auto line = failure.line; line <= failure.line + max_lines_beside; ++line) m_lines.insert(line);
    }
    const auto parts = name_parts(failure.subject);
    if (failure.kind == Kind::test && !parts.empty()) {
      add_test(parts.back());
      if (parts.size() > 1 && is_a_word(parts.back())) add_name(failure);
    } else {
      add_quotable(failure.subject);
    }
    add_message(failure);
    // A tool that gives up on the network says so again in its own words.
    if (failure.transient && !std::exchange(m_has_transient, true))
      m_names.insert(m_names.end(), {"fetch", "download"});
  }

  [[nodiscard]] bool hold(const Alarm& alarm) const {
    return (m_lines.contains(alarm.line) && (alarm.last == 0 || m_lines.contains(alarm.last))) ||
           std::ranges::any_of(m_names, [&](std::string_view name) { return mentions(alarm.text, name); }) ||
           std::ranges::any_of(m_words, [&](std::string_view test) { return lists(alarm.text, test); });
  }

private:
  /// Any tool's error may hold a plain word, such as "schema".
  static bool is_a_word(std::string_view name) {
    return name.size() < min_quoted || std::ranges::all_of(name, is_lower);
  }

  void add_test(std::string_view name) {
    if (!is_a_word(name))
      add_quotable(name);
    else if (!name.empty() && m_words.size() < max_names)
      m_words.push_back(name);
  }

  void add_quotable(std::string_view name) {
    if (name.size() >= min_quoted && m_names.size() < max_names) m_names.push_back(name);
  }

  std::unordered_set<LineNumber> m_lines;
  std::vector<std::string_view> m_names;
  std::vector<std::string_view> m_words;  ///< Tests' names that count only in a line of results.
  bool m_has_transient = false;
};

/// The last line that may still be fallout from the failures. It is used when there is neither a trunk log nor a green
/// one to show what the job always prints: an error long after the last failure is then taken for a separate problem. A
/// failed test sets no limit, since its runner carries on.
LineNumber aftermath_end(std::span<const JudgedFailure> failures) {
  LineNumber end = 0;
  for (const auto& [failure, decision] : failures) {
    if (failure.kind == Kind::test || failure.line == 0) return std::numeric_limits<LineNumber>::max();
    end = std::max({end, failure.line + max_aftermath, failure.excerpt.last + max_aftermath});
  }
  return end;
}

/// `lines` lie close together.
Failure failure_from(std::span<const Alarm* const> lines) {
  auto lead = std::ranges::find_if(lines, [](const Alarm* alarm) { return !alarm->echo && !alarm->text.empty(); });
  if (lead == lines.end()) lead = lines.begin();
  const auto& first = **lead;
  const auto text = first.text.empty() ? fmt::format("Line {} is new in this log.", first.line) : first.text;
  const auto signature = hash_of(first.hash, hash_of("leftover"));
  Failure failure{.line = first.line,
                  .text = text,
                  .excerpt = {first.line, first.line, text},
                  .pattern = "leftover",
                  .kind = Kind::opaque,
                  .tier = Tier::symptom,
                  .message = text,
                  .signature = signature,
                  .variant = signature,
                  .details = signature};
  auto& excerpt = failure.excerpt;
  for (const auto* next : std::span{lead + 1, lines.end()}) {
    if (next->line > excerpt.last + 1 || next->line - excerpt.first >= Excerpt::max_lines) break;
    if (std::exchange(excerpt.last, next->line) < next->line) excerpt.text += '\n' + next->text;
  }
  return failure;
}

}  // namespace

std::vector<Failure> leftovers_of(const Scan& scan, std::span<const JudgedFailure> failures,
                                  const WitnessLogs& witnesses, Noise& noise) {
  // For a failure that a witness shares, the witness's log already covers its output, so only its name is added. Any
  // other excused failure explains just the lines of its own report.
  Reports reports;
  std::size_t on_trunk = 0;
  for (const auto& [failure, decision] : failures) {
    if (decision.label == Label::upstream && decision.reason != Reason::environment && witnesses.back(decision)) {
      reports.add_name(failure);
      // A likely excuse allows for a witness with other values.
      if (!decision.proven) reports.add_message(failure);
      ++on_trunk;
    } else {
      reports.add_report(failure);
    }
  }
  for (const auto& failure : scan.recovered) reports.add_report(failure);

  const auto aftermath = aftermath_end(failures);
  std::vector<const Alarm*> left;
  for (const auto& alarm : scan.alarms) {
    if (alarm.counts > 0 || witnesses.printed(alarm.hash) || reports.hold(alarm)) continue;
    if (alarm.echo && (on_trunk < failures.size() || witnesses.printed(echo_hash(alarm.text)))) continue;
    if (alarm.echo && quotes_source(alarm.text)) continue;
    if (on_trunk == 0 && !noise.is_known() && alarm.line <= aftermath) continue;
    if (!noise.ever_printed(alarm.hash)) left.push_back(&alarm);
  }

  std::vector<Failure> found;
  for (auto first = left.begin(); first != left.end() && found.size() < max_leftovers;) {
    auto end = first + 1;
    while (end != left.end() && (*end)->line - (*(end - 1))->line <= Excerpt::max_lines) ++end;
    found.push_back(failure_from({first, end}));
    first = end;
  }
  return found;
}

std::string check_totals(const Scan& scan, std::span<const JudgedFailure> failures, const WitnessLogs& witnesses,
                         Noise& noise) {
  const auto found = std::ssize(failures) + std::ssize(scan.recovered);
  // One fault, such as a full disk, may give any number of errors.
  const auto is_test = [](const JudgedFailure& judged) { return judged.failure.kind == Kind::test; };
  if (witnesses.empty() && std::ranges::none_of(failures, is_test)) return {};
  for (const auto& alarm : scan.alarms) {
    if (alarm.counts <= found) continue;
    // A tool may count assertions or attempts. Then it gives a witness the same count.
    if (witnesses.printed(count_hash(alarm.counts)) || noise.ever_printed(count_hash(alarm.counts))) continue;
    return fmt::format("line {} counts {} failures, and only {} could be told apart", alarm.line, alarm.counts, found);
  }
  return {};
}

}  // namespace redcause
