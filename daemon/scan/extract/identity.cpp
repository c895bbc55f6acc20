#include "scan/extract/identity.hpp"

#include <algorithm>
#include <set>

#include "scan/extract/signature.hpp"
#include "scan/extract/totals.hpp"
#include "scan/extract/values.hpp"
#include "scan/match/line.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

/// A file below /tmp is stored without the first folder there, but the workspace may lie deeper.
bool lies_below_tmp(const Failure& failure) {
  const auto shows_it = [&](std::string_view text) {
    const auto file = text.find('/' + failure.file);
    const auto folders = text.substr(0, file);
    return file != std::string_view::npos && folders.substr(0, folders.rfind('/')).ends_with("/tmp");
  };
  return shows_it(failure.text) || shows_it(failure.excerpt.text);
}

/// As much of the file's path as is the same in any workspace.
std::string_view portable_file(const Failure& failure) {
  const std::string_view file = failure.file;
  const bool has_workspace = file.starts_with('/') || has(file, ":/") || lies_below_tmp(failure);
  return has_workspace ? folder_and_name(file) : file;
}

/// Whether a line of a report says what went wrong, rather than where, or what else went on.
bool is_telling(std::string_view text) {
  thread_local const Regex telling{
      R"(^\s*[-+](?: |[^-+\s])|^E  |^\s*(?:Caused by: )?[\w.$:]*(?:Error|Exception)\b:)"
      R"(|(?i)\b(?:expected|actual|got|want(?:ed)?|received|obtained|but was|which is)\b|^\s*(?:left|right)\s*:)"};
  // Quoted source, stack frames, results of other tests, and totals.
  thread_local const Regex aside{R"(^\s*(?:>? *\d+ ?\||>|at |✓|✔|ok |PASS|- Snapshot  |[-+] (?:Expected|Received)  ))"
                                 R"(|(?i)expected (?:fail|pass)|\.\.\. (?:ok|skipped))"};
  return telling.matches(text) && !aside.matches(text);
}

/// A test's own complaint, as in "quote_test.go:31: quote is stale".
bool is_placed_message(std::string_view text) {
  thread_local const Regex placed{R"(^\s+[\w./-]+\.\w+:\d+: \S)"};
  return placed.matches(text);
}

/// Go prints what a test logs just as it prints a failed check, so only the words tell them apart.
bool is_complaint(std::string_view text) {
  thread_local const Regex words{R"((?i)\b(?:should|must|not|no|unexpected|wrong|mismatch|missing|invalid)\b|!=)"};
  return is_placed_message(text) && words.matches(text);
}

/// A stack frame, quoted source, a rule, a runner's advice or its totals.
bool ends_rows(std::string_view text) {
  thread_local const Regex other{
      R"(^\s*(?:>? *\d+ ?\||>|at |\d+: \S+::|note: |stack backtrace|[-=_─⎯]{3}|\[[ A-Z=-]{10}\]|(?:FAIL|PASS|ok)\b))"
      R"(|\.\w{1,5}(?::|"?,? line )\d|[a-z]:\d+:\d+\)?$|\(<anonymous>\)$|^\s*duration_ms)"};
  return trim(text).empty() || other.matches(text) || totals_in(text);
}

/// The function in which a crash or a race happened, as Go, the sanitizers and debuggers print it.
std::string_view top_frame(std::string_view report) {
  thread_local const Regex frame{R"((?m)^\s+(?:#0 (?:0x[0-9a-f]+ in )?([\w:~<>]+)|([\w./-]+\.[\w.()*]+)\(\)$))"};
  const auto groups = frame.groups(report);
  return groups.empty() ? "" : groups[1].empty() ? groups[2] : groups[1];
}

/// The function that raised a test's exception. Python prints its frame above the message, and others below it.
std::string raising_function(const Failure& failure, std::string_view report) {
  const auto at = failure.kind == Kind::test ? report.find(failure.text) : std::string_view::npos;
  if (at == std::string_view::npos) return {};
  thread_local const Regex above{R"((?ms).*^(?: +File "[^"\n]*", line \d+, in|\S+\.py:\d+: in|[> ] +def) (\w+))"};
  thread_local const Regex below{R"((?m)^\s+at (?:async |new )?([\w.$<>]+) ?\()"};
  auto groups = above.groups(report.substr(0, at));
  if (groups.empty()) groups = below.groups(report.substr(at));
  std::string name{groups.empty() ? "" : groups[1]};
  // Compilers number their lambdas and proxies.
  std::erase_if(name, is_digit);
  return name;
}

/// If a test failed in a library, that is the failure's file, and pytest prints the test's own frame above the message.
std::string_view file_of_outer_frame(const Failure& failure, std::string_view report) {
  thread_local const Regex frame{R"((?m)^\S*?([\w.-]*test[\w.-]*\.py):\d+: ?\r?$)"};
  const auto groups = frame.groups(report.substr(0, report.find(failure.text)));
  return groups.empty() ? "" : groups[1];
}

std::string position_in(const Failure& failure, std::string_view report) {
  if (failure.kind != Kind::test || failure.file.empty()) return {};
  auto name = file_of_outer_frame(failure, report);
  if (name.empty()) name = std::string_view{failure.file}.substr(failure.file.rfind('/') + 1);
  thread_local const Regex line{R"(^(?::|"?,? line )(\d+))"};
  std::vector<std::string> lines;
  for (auto at = report.find(name); !name.empty() && at != std::string_view::npos; at = report.find(name, at + 1)) {
    const auto groups = line.groups(report.substr(at + name.size()));
    if (!groups.empty() && std::ranges::count(lines, groups[1]) == 0) lines.emplace_back(groups[1]);
  }
  return lines.empty() ? "" : std::string{name}.append(":").append(join(lines, ","));
}

/// The first file of tests that a failed test's report points into, for a runner that leaves it out of the name.
std::string_view test_file_in(const Failure& failure, std::string_view report) {
  if (failure.kind != Kind::test) return {};
  thread_local const Regex position{R"(([\w.-]*(?:[Tt]est|[Ss]pec)[\w.-]*\.[a-z]{1,5}):\d)"};
  const auto first_below = [&] {
    const auto start = report.find(failure.text);
    const auto groups = position.groups(start == std::string_view::npos ? report : report.substr(start));
    return groups.empty() ? "" : groups[1];
  };
  const auto file = failure.file.empty() ? first_below() : file_of_outer_frame(failure, report);
  return has(failure.subject, file) ? "" : file;
}

/// The indented lines below a headline that ends in a colon.
std::string rows_below(std::string_view headline, std::string_view report) {
  const auto at = headline.ends_with(':') ? report.find(headline) : std::string_view::npos;
  if (at == std::string_view::npos) return {};
  std::string rows;
  for (const auto line : split(report.substr(at + headline.size()), "\n")) {
    if (!is_space(line.front()) || trim(line).starts_with("at ")) break;
    rows.append(line) += '\n';
  }
  return rows;
}

/// Whether a failed test's report gives no reason, or only the start of one.
bool lacks_a_reason(const Failure& failure, std::string_view report) {
  if (failure.kind != Kind::test) return false;
  const std::string_view message = failure.message;
  if (message.ends_with("...")) return true;
  if (has(message, " ") || std::ranges::any_of(message, is_digit)) return false;
  // Perl reports each assertion as a test, and all that a failed `ok` has to say is where it stands.
  if (failure.pattern == "prove.failed") return false;
  // The lines before it may be another test's.
  const auto own = report.find(failure.text);
  return details_in(own == std::string_view::npos ? report : report.substr(own)) == 0;
}

/// Whether the line has a masked secret. Asterisks at the start of a line are taken for a banner.
bool is_redacted(std::string_view line) {
  return has(line, "****") && !trim(line).starts_with('*');
}

bool has_redacted_details(const Failure& failure, std::string_view report) {
  if (is_redacted(failure.message)) return true;
  return has(report, "****") && std::ranges::any_of(split(report, "\n"), [](std::string_view line) {
           const auto text = clean_line(0, line).text;
           return is_redacted(text) && (is_telling(text) || is_placed_message(text));
         });
}

Hash hash_of_row(std::string_view row) {
  return hash_of(compared_values_in(row), hash_of(masked(row)));
}

Hash folded(const std::set<Hash>& hashes) {
  Hash all = 0;
  for (const auto hash : hashes) all = hash_of(hash, all);
  return all;
}

}  // namespace

Hash place_of(const Failure& failure) {
  const bool is_a_test = failure.kind == Kind::test && !failure.subject.empty();
  auto file = is_a_test && !failure.file.empty() ? portable_file(failure) : "";
  if (has(failure.subject, file)) file = {};
  if (file.empty() && failure.stream.empty() && failure.suite.empty()) return 0;
  return hash_of(file, hash_of(masked(failure.suite), hash_of(failure.stream)));
}

Hash details_in(std::string_view report) {
  std::set<Hash> wordings;
  std::set<Hash> values;
  const auto add = [&](std::string_view text) {
    const auto wording = hash_of(masked(text));
    wordings.insert(wording);
    values.insert(hash_of(compared_values_in(text), wording));
  };
  // Earlier ones may be what the test logged on its way.
  std::string_view last_placed;
  while (!report.empty()) {
    const auto line = report.substr(0, report.find('\n'));
    report.remove_prefix(std::min(line.size() + 1, report.size()));
    const auto text = clean_line(0, line).text;
    if (is_telling(text) || is_complaint(text)) add(text);
    if (is_placed_message(text)) last_placed = text;
  }
  if (!last_placed.empty()) add(last_placed);
  return details_of(folded(wordings), folded(values));
}

Hash rows_in(std::span<const std::string_view> lines) {
  constexpr std::size_t max_rows = 50;
  std::set<Hash> rows;
  bool in_rows = true;
  for (std::size_t at = 1; at < lines.size() && rows.size() < max_rows; ++at) {
    const auto above = trim(lines[at - 1]);
    const bool is_heading = above.ends_with(':') || !has(above, " ");
    in_rows = in_rows || (is_heading && is_telling(above));
    // A blank line may stand between a heading and its rows.
    if (in_rows && above.ends_with(':') && trim(lines[at]).empty()) continue;
    in_rows = in_rows && !ends_rows(lines[at]);
    if (in_rows) rows.insert(hash_of_row(lines[at]));
  }
  return folded(rows);
}

Hash loose_rows_in(std::span<const std::string_view> lines) {
  std::set<Hash> rows;
  for (const auto line : lines) {
    if (!ends_rows(line)) rows.insert(hash_of_row(line));
  }
  return folded(rows);
}

void identify(Failure& failure, std::string_view report) {
  if (failure.details != 0) return;
  const auto as_scanned = failure.signature;
  if (!failure.file.empty() && failure.subject == failure.file && lies_below_tmp(failure)) {
    Failure moved{.kind = failure.kind, .subject = std::string{portable_file(failure)}, .message = failure.message};
    sign(moved);
    if (moved.subject != failure.subject) failure.signature = moved.signature;
  }
  if (const auto place = place_of(failure); place != 0) {
    failure.signature = hash_of(place, failure.signature);
    failure.variant = hash_of(place, failure.variant);
  }
  if (failure.signature != as_scanned) failure.former_signature = as_scanned;

  // A linter says it all in the message, and the lines around it are other findings.
  const auto reported = details_in(failure.kind == Kind::lint ? "" : report);
  auto wording = hash_of(details_of(reported, 0), failure.kind == Kind::opaque ? failure.variant : failure.signature);
  const auto rows = failure.tier == Tier::cause && failure.kind != Kind::opaque ? "" : rows_below(failure.text, report);
  if (!rows.empty()) wording = hash_of(masked(rows), wording);
  if (const auto file = test_file_in(failure, report); !file.empty()) wording = hash_of(file, wording);
  if (failure.kind == Kind::crash) wording = hash_of(masked(top_frame(report)), wording);
  // Where a long report is cut depends on the lines before it. So the text past the cut goes only into the values'
  // hash: a difference there makes two failures less alike, but leaves their wording equal.
  auto values = hash_of(compared_values_in(failure.message + '\n' + rows),
                        hash_of(failure.beyond_excerpt, hash_of(reported, wording)));
  if (const auto function = raising_function(failure, report); !function.empty()) values = hash_of(function, values);
  failure.position = position_in(failure, report);
  failure.details = marked_as_partial(details_of(wording, values),
                                      lacks_a_reason(failure, report) || has_redacted_details(failure, report));
}

Hash both_details(Hash details, Hash other) {
  if (details == other) return details;
  const auto either_way = [](Hash a, Hash b) { return a == b ? a : hash_of(std::min(a, b), std::max(a, b)); };
  return marked_as_partial(
      details_of(either_way(details_of(details, 0), details_of(other, 0)), either_way(details, other)),
      are_partial(details) || are_partial(other));
}

}  // namespace redcause
