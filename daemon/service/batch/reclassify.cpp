#include "service/batch/reclassify.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "service/batch/rescanner.hpp"
#include "store/timings.hpp"

namespace redcause {
namespace {

/// Small enough that live work hardly waits behind it.
constexpr std::size_t scanners_per_write = 1000;

struct Cursor {
  std::int64_t pass = 0;
  bool switched = false;
  std::int64_t at = 0;  ///< A run's key, or after the switch how much of the report has been read.

  [[nodiscard]] std::string text() const { return fmt::format("{}-{:d}-{}", pass, switched, at); }
};

Cursor cursor_of(std::string_view text) {
  Cursor cursor;
  char dash = 0;
  std::istringstream in{std::string{text}};
  in >> cursor.pass >> dash >> cursor.switched >> dash >> cursor.at;
  if (!text.empty() && (in.fail() || cursor.pass <= 0 || cursor.at < 0)) {
    throw InputError{R"(the parameter "after" is not the "next" of the last answer)"};
  }
  return cursor;
}

/// Takes what the rescanners find. New scans are staged. What no verdict shows, a scanner hash or redacted text, is
/// stored at once, so that the switch holds the writer no longer than it must.
class Collector {
public:
  Collector(Writer& writer, Staging& staging, bool dry_run)
      : m_writer{writer}, m_staging{staging}, m_dry_run{dry_run} {}

  void add(Rescans found) {
    m_counts += found.counts;
    m_unwritten.patterns.merge(found.patterns);
    for (const auto log : found.resumed) m_staging.resume(log);
    for (auto& staged : found.scans) {
      // Judging compares the scanner hashes of failed runs.
      if (staged.scan || (m_dry_run && staged.failed)) {
        m_staging.add(staged);
      } else if (!m_dry_run) {
        m_unwritten.scans.push_back(std::move(staged));
      }
    }
    m_unwritten.texts = std::move(found.texts);
    if (!m_unwritten.texts.empty() || m_unwritten.scans.size() >= scanners_per_write) flush();
  }

  void flush() {
    const auto work = std::exchange(m_unwritten, {});
    if (m_dry_run || (work.patterns.empty() && work.texts.empty())) return;
    m_writer.write([&](Engine& engine) {
      for (const auto& [scanner, patterns] : work.patterns) engine.facts().remember(*patterns);
      for (const auto& text : work.texts) replace_text(engine.db(), text);
      for (const auto& staged : work.scans) store_scan(engine.db(), staged);
    });
  }

  [[nodiscard]] const LogCounts& counts() const { return m_counts; }

private:
  static void replace_text(Database& db, const Rescans::Redacted& text) {
    // The scan is no longer that of the text under any patterns, which matters if this pass never ends.
    if (stored_bytes(db, text.log.id) == 0 || !store_scan(db, {.log = text.log, .scanner = 0})) return;
    delete_frames(db, text.log.id);
    add_frames(db, text.log.id, text.frames);
    // The name of a step or a test may hold the secret too.
    delete_timing(db, text.log.id);
  }

  Writer& m_writer;
  Staging& m_staging;
  bool m_dry_run;
  Rescans m_unwritten;
  LogCounts m_counts;
};

/// Returns the key to go on after, or 0 at the end.
RunKey scan_some(Writer& writer, Database& reader, const Reclassification& work, Staging& staging,
                 json::object& answer) {
  const auto earlier = staging.earlier(work.walk.after);
  Collector collector{writer, staging, work.dry_run};
  const auto next = walk_runs<Rescans>(
      reader, work.walk, [&](Database& db) { return Rescanner{db, work.patterns, earlier}; },
      [&](Rescans found) { collector.add(std::move(found)); });
  collector.flush();

  const auto total = last_run_key(reader);
  answer["done"] = next != 0 ? next : total;
  answer["total"] = total;
  auto& logs = answer["logs"].emplace_object();
  for_each_member<LogCounts>([&](auto member) { logs[member.name] = collector.counts().*member.pointer; });
  return next;
}

}  // namespace

json::object reclassify_step(Service& service, Database& reader, Reclassification work, std::string_view after) {
  // Only the process that holds the store comes here.
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  auto cursor = cursor_of(after);
  Staging staging{reader.path().native() + (work.dry_run ? "-dry-run" : "-reclassify"), cursor.pass};
  cursor.pass = staging.pass();
  json::object answer{{"verdicts", json::array{}}, {"next", nullptr}};

  if (!cursor.switched) {
    work.walk.after = cursor.at;
    cursor.at = scan_some(service.writer(), reader, work, staging, answer);
    cursor.switched = cursor.at == 0;
    if (cursor.switched) answer["summary"] = switch_over(service, reader, staging, work.dry_run, work.how);
  }
  if (cursor.switched) {
    auto rows = staging.report(cursor.at, work.limit + 1);
    const bool ended = std::ssize(rows) <= work.limit;
    if (!ended) rows.pop_back();
    for (const auto& row : rows) answer["verdicts"].as_array().push_back(json::parse(row));
    cursor.at += work.limit;
    if (ended) {
      staging.remove();
      return answer;
    }
  }
  staging.commit();
  answer["next"] = cursor.text();
  return answer;
}

}  // namespace redcause
