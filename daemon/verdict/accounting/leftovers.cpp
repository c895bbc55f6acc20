#include "verdict/accounting/leftovers.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace redcause {
namespace {

constexpr std::size_t max_leftovers = 3;
/// Shorter names and messages turn up in a line by chance.
constexpr std::size_t min_quoted = 6;
/// Each line is searched for these names, so the cost stays linear.
constexpr std::size_t max_names = 200;

/// The parts of a log that belong to some failures: their reports, and the lines that name them.
class Reports {
public:
  void add(const Failure& failure) {
    m_spans.emplace_back(failure.excerpt.first, std::max(failure.excerpt.last, failure.line));
    const auto parts = name_parts(failure.subject);
    const std::string_view name = failure.kind == Kind::test && !parts.empty() ? parts.back() : failure.subject;
    for (const std::string_view quoted : {name, std::string_view{failure.message}}) {
      if (quoted.size() >= min_quoted && m_names.size() < max_names) m_names.push_back(quoted);
    }
  }

  [[nodiscard]] bool hold(const Alarm& alarm) const {
    return (hold(alarm.line) && (alarm.last == 0 || hold(alarm.last))) ||
           std::ranges::any_of(m_names, [&](std::string_view name) { return has(alarm.text, name); });
  }

private:
  [[nodiscard]] bool hold(LineNumber line) const {
    return std::ranges::any_of(m_spans, [&](const auto& span) { return line >= span.first && line <= span.second; });
  }

  std::vector<std::pair<LineNumber, LineNumber>> m_spans;
  std::vector<std::string_view> m_names;
};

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
  // Trunk's log holds all that a breakage prints. For any other excuse, a failure answers for its own lines.
  Reports reports;
  bool all_on_trunk = true;
  for (const auto& [failure, decision] : failures) {
    if (decision.label == Label::upstream && witnesses.back(decision)) continue;
    reports.add(failure);
    all_on_trunk = false;
  }
  for (const auto& failure : scan.recovered) reports.add(failure);

  std::vector<const Alarm*> left;
  for (const auto& alarm : scan.alarms) {
    if (alarm.counts > 0 || (alarm.echo && !all_on_trunk) || witnesses.printed(alarm.hash)) continue;
    // With no green log, what a job always prints cannot be told from what is new.
    if (!all_on_trunk && !noise.is_known()) return {};
    if (!noise.ever_printed(alarm.hash) && !reports.hold(alarm)) left.push_back(&alarm);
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

std::string check_totals(const Scan& scan, std::size_t failures_found, const WitnessLogs& witnesses, Noise& noise) {
  const auto found = static_cast<std::int64_t>(failures_found + scan.recovered.size());
  for (const auto& alarm : scan.alarms) {
    if (alarm.counts <= found) continue;
    // A tool may count assertions or attempts. Then it gives a witness the same count.
    if (witnesses.printed(count_hash(alarm.counts)) || noise.ever_printed(count_hash(alarm.counts))) continue;
    if (witnesses.empty()) continue;
    return fmt::format("line {} counts {} failures, and only {} could be told apart", alarm.line, alarm.counts, found);
  }
  return {};
}

}  // namespace redcause
