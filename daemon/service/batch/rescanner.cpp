#include "service/batch/rescanner.hpp"

#include "base/codec.hpp"
#include "scan/extract/scanner.hpp"
#include "service/engine/redact_stored.hpp"
#include "service/engine/scanner_hash.hpp"

namespace redcause {
namespace {

/// Whether some of the log never reached the store, which the stored text cannot show. The other limits count
/// failures, and so depend on the patterns.
bool lost_text(const Scan& scan) {
  return !scan.cut.empty() && !has(scan.cut, "failure") && !has(scan.cut, "error");
}

}  // namespace

LogCounts& LogCounts::operator+=(const LogCounts& other) {
  for_each_member<LogCounts>([&](auto member) { this->*member.pointer += other.*member.pointer; });
  return *this;
}

void Rescanner::operator()(const StoredRun& stored, Rescans& to) {
  // A report that is outranked today still holds text, and may come to count.
  for (const auto& report : stored.reports) {
    for (const auto& log : {report.log, report.junit}) {
      if (log) examine(stored, report, log->id, to);
    }
  }
}

void Rescanner::examine(const StoredRun& stored, const Run& report, LogId log, Rescans& to) {
  const auto& patterns = m_catalog.for_repo(report.repo);
  const auto scanner = scanner_hash(patterns->hash());
  const auto row = load_log_row(m_db, log);
  if (!row) return;
  // A JUnit report never had text to scan again.
  auto& counts = to.counts;
  auto uncounted = LogCounts{};
  auto& tally = row->bytes > 0 ? counts : uncounted;
  if (row->scanner == scanner) {
    ++tally.current;
    return;
  }
  const auto stamp = stamp_of(log, *row);
  if (m_resumes && has_rescan(m_db, stamp)) {
    ++tally.resumed;
    return;
  }

  auto& change = m_changes.try_emplace({row->scanner, scanner}, m_db, row->scanner, *patterns).first->second;
  const auto matcher = m_matchers.of(patterns);
  const auto text_bytes = stored_bytes(m_db, log);
  const bool whole = text_bytes == row->bytes;
  auto frames = change.may_redact(m_db, log) ? redacted_frames(m_db, log, *matcher) : std::vector<Frame>{};
  const bool scans = whole && text_bytes > 0 && change.may_change_scan(m_db, log);
  const bool redacts = change.adds_secrets() && (!whole || text_bytes == 0);
  bool changes = false;
  if (scans || redacts) {
    const auto before = load_whole_scan(m_db, log);
    const auto after = scans ? rescan(log, before, report, *matcher) : redacted_scan(before, *matcher);
    changes = pack(before) != pack(after) || pack(before.digest) != pack(after.digest);
    if (changes) {
      to.scans.push_back({.log = stamp,
                          .run = stored.facts.key,
                          .scanner = whole ? scanner : row->scanner,
                          .hides_secrets = change.adds_secrets(),
                          .scan = pack(after),
                          .digest = pack(after.digest)});
    }
  }

  ++(scans ? tally.scanned : whole ? tally.skipped : text_bytes > 0 ? tally.incomplete : tally.pruned);
  if (!frames.empty() || (redacts && changes)) ++counts.redacted;
  if (!frames.empty()) to.texts.push_back({stamp, std::move(frames)});
  if (whole) to.patterns[scanner] = patterns;
  if (whole && !changes) to.unchanged.emplace_back(stamp, scanner);
}

Scan Rescanner::rescan(LogId log, const Scan& before, const Run& report, Matcher& matcher) {
  // A followed log was scanned before its result was known, so it has guesses even if it passed. Keep that.
  const bool guessed = std::ranges::any_of(before.endings, [](const Ending& ending) { return !ending.lines.empty(); });
  Scanner scanner{matcher, {.may_have_failed = guessed || report.failed() || !report.ended()}};
  read_log(m_db, log, [&](LineNumber, std::string_view lines) {
    scanner.feed(lines);
    return true;
  });
  auto scan = scanner.finish();
  if (lost_text(before)) scan.cut = before.cut;
  return scan;
}

}  // namespace redcause
