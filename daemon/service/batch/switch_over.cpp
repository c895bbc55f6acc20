#include "service/batch/switch_over.hpp"

#include <ctime>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "service/batch/comparison.hpp"
#include "store/held.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

/// How long a slice should keep the writer busy.
constexpr std::chrono::milliseconds slice_time{25};
/// Neighbours are evidence for the same runs, so one alone costs nearly as much as a few.
constexpr std::size_t least_slice = 8;

std::chrono::nanoseconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// Returns true if the run has a new scan, and so must be refreshed.
bool store_staged(Database& db, StagedScan staged) {
  const bool rescanned = staged.scan.has_value();
  // A run that has been merged into another is left for the next time.
  if (rescanned && !load_run(db, staged.run)) return false;
  return store_scan(db, std::move(staged)) && rescanned;
}

/// All staged scans, in the caller's transaction.
struct WholeChange {
  /// Stops short once `go_on` says no.
  void apply(Engine& engine, Staging& staging, bool dry_run, const std::function<bool()>& go_on) {
    // A dry run has stored no pattern set, and judging compares scanner hashes only if there are several.
    if (dry_run) engine.db().run("INSERT OR IGNORE INTO pattern_sets VALUES (0, '[]')");
    staging.for_each([&](StagedScan staged) {
      const auto run = staged.run;
      const bool hides = staged.hides_secrets;
      if (store_staged(engine.db(), std::move(staged))) {
        runs.insert(run);
        hides_secrets = hides_secrets || hides;
        engine.facts().refresh(run);
      }
      return go_on();
    });
    engine.facts().scanners_changed();
    engine.settle_while(go_on);
  }

  std::set<RunKey> runs;
  bool hides_secrets = false;
};

/// In one transaction. Nothing if it gave way to live work, and changed nothing.
std::optional<json::object> switch_at_once(Writer& writer, Database& reader, Staging& staging, bool dry_run,
                                           const Switch& how) {
  bool gave_way = false;
  const auto go_on = [&] { return !(gave_way = gave_way || writer.queue_wait() >= how.patience); };
  WholeChange change;
  std::optional<json::object> summary;
  writer.write_alone([&](Engine& engine) { change.apply(engine, staging, dry_run, go_on); },
                     [&](Engine& engine, const Engine::Changes& changes) {
                       const Transaction snapshot{reader};
                       change.runs.insert(changes.verdicts.begin(), changes.verdicts.end());
                       Comparison comparison{engine.db(), staging};
                       for (const auto run : change.runs) {
                         if (!go_on()) break;
                         comparison.add(run, load_verdict(reader, run), load_verdict(engine.db(), run));
                       }
                       if (gave_way) return false;
                       if (change.hides_secrets) erase_stream(engine.db());
                       summary = comparison.summary();
                       return !dry_run;
                     });
  return summary;
}

/// Copies all that judging reads into an empty database.
void copy_without_text(const std::filesystem::path& store, Database& to) {
  to.run("ATTACH ? AS store", absolute(store).native());
  to.script("PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; PRAGMA main.cache_size = -32000; BEGIN");
  for (const auto& sql : to.column<std::string>("SELECT sql FROM store.sqlite_schema WHERE name NOT LIKE 'sqlite%'")) {
    to.script(sql);
  }
  for (const auto& table : to.column<std::string>(
           "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT IN ('frames', 'stream')")) {
    to.script(fmt::format("INSERT INTO main.{0} SELECT * FROM store.{0}", table));
  }
  to.script("COMMIT; DETACH store");
}

/// A dry run that takes nothing from the writer.
json::object rehearse_on_copy(const std::filesystem::path& store, Staging& staging, const JudgeSettings& settings) {
  const std::filesystem::path path = store.native() + "-rehearsal";
  std::filesystem::remove(path);
  Database copy{path, Database::Mode::write};
  // With no name and no journal, it leaves nothing behind however this ends.
  std::filesystem::remove(path);
  copy_without_text(store, copy);
  copy.script(
      "BEGIN; CREATE TABLE former (run INTEGER PRIMARY KEY, verdict TEXT);"
      "INSERT INTO former SELECT run, verdict FROM judgements WHERE label != ''; COMMIT");
  WholeChange change;
  Engine engine{copy, settings};
  Transaction transaction{copy};
  // An earlier pass may have been cut short.
  for (const auto run : copy.column<RunKey>("SELECT run FROM held_verdicts")) change.runs.insert(run);
  release_all(copy);
  change.apply(engine, staging, true, [] { return true; });
  for (const auto run : engine.settle().verdicts) change.runs.insert(run);
  Comparison comparison{copy, staging};
  for (const auto run : change.runs) {
    const auto before = copy.value<std::string>("SELECT verdict FROM former WHERE run = ?", run);
    if (before) comparison.add(run, unpack<Verdict>(*before), load_verdict(copy, run));
  }
  transaction.commit();
  return comparison.summary();
}

/// Writes items in transactions of about `slice_time`, between which live work has its turn.
template <class Item>
class Slices {
public:
  Slices(Writer& writer, std::function<void(Engine&, const Item&)> write)
      : m_writer{writer}, m_write{std::move(write)} {}

  void add(Item item) {
    m_items.push_back(std::move(item));
    if (m_items.size() >= m_size) flush();
  }

  void flush() {
    if (m_items.empty()) return;
    std::chrono::nanoseconds start{};
    m_writer.write_alone(
        [&](Engine& engine) {
          start = thread_time();
          for (const auto& item : m_items) m_write(engine, item);
        },
        [&](Engine&, const Engine::Changes&) {
          resize(thread_time() - start);
          return true;
        });
    m_items.clear();
  }

private:
  void resize(std::chrono::nanoseconds took) {
    m_least_time = m_size == least_slice ? took : std::min(m_least_time, took);
    if (took < slice_time) {
      m_size += m_size / 4;
    } else {
      // Where runs are all evidence for each other, a small slice costs as much as a large one.
      m_size = took < 2 * m_least_time ? m_size * 2 : std::max(m_size * 2 / 3, least_slice);
    }
  }

  Writer& m_writer;
  std::function<void(Engine&, const Item&)> m_write;
  std::vector<Item> m_items;
  std::size_t m_size = least_slice;
  std::chrono::nanoseconds m_least_time{};
};

void for_each_in_slices(Writer& writer, const std::vector<RunKey>& runs, std::function<void(Engine&, RunKey)> write) {
  Slices<RunKey> slices{writer, std::move(write)};
  for (const auto run : runs) slices.add(run);
  slices.flush();
}

/// Each slice is judged to the end, so a live verdict rests on the same evidence as after a pass over some runs only.
/// Each step finds its work in the store, so the next pass finishes one that was cut short.
json::object switch_in_slices(Writer& writer, Database& reader, Staging& staging, const Switch& how) {
  Slices<StagedScan> scans{writer, [](Engine& engine, const StagedScan& staged) {
                             engine.hold_changes();
                             if (!store_staged(engine.db(), staged)) return;
                             engine.facts().refresh(staged.run);
                             if (staged.hides_secrets) write_meta(engine.db(), "stream_has_secrets", 1);
                           }};
  staging.for_each([&](StagedScan staged) {
    scans.add(std::move(staged));
    return true;
  });
  scans.flush();
  const auto compared_scanners =
      reader.column<RunKey>("SELECT run FROM watches WHERE topic = ?", topic_of(Topic::scanners, 0));
  for_each_in_slices(writer, compared_scanners, [](Engine& engine, RunKey run) {
    engine.hold_changes();
    engine.facts().refresh(run);
  });
  if (how.before_release) how.before_release();

  const auto earlier = open_for_reading(reader.path());
  std::optional<Transaction> before{std::in_place, *earlier};
  const auto runs = earlier->column<RunKey>("SELECT run FROM held_verdicts ORDER BY run");
  writer.write([](Engine& engine) {
    release_all(engine.db());
    if (read_meta(engine.db(), "stream_has_secrets") == 0) return;
    write_meta(engine.db(), "stream_has_secrets", 0);
    erase_stream(engine.db());
  });
  json::object summary;
  {
    const Transaction after{reader};
    Comparison comparison{reader, staging};
    for (const auto run : runs) comparison.add(run, load_verdict(*earlier, run), load_verdict(reader, run));
    summary = comparison.summary();
  }
  before.reset();
  for_each_in_slices(writer, reader.column<RunKey>("SELECT run FROM unannounced"), [](Engine& engine, RunKey run) {
    engine.facts().refresh(run);
    engine.db().run("DELETE FROM unannounced WHERE run = ?", run);
  });
  return summary;
}

}  // namespace

bool store_scan(Database& db, StagedScan staged) {
  const auto log = staged.log.id;
  const auto row = load_log_row(db, log);
  if (!row || stamp_of(log, *row).stamp != staged.log.stamp) return false;
  if (!staged.scan) {
    set_scanner(db, log, staged.scanner);
    return true;
  }
  FrameWriter no_text;
  ScannedLog scanned{std::move(*staged.scan), no_text, staged.scanner};
  scanned.bytes = row->bytes;
  save_log(db, scanned, log);
  return true;
}

json::object switch_over(Service& service, Database& reader, Staging& staging, bool dry_run, const Switch& how) {
  if (!is_mid_switch(reader)) {
    if (auto summary = switch_at_once(service.writer(), reader, staging, dry_run, how)) return std::move(*summary);
  }
  staging.clear_report();
  return dry_run ? rehearse_on_copy(reader.path(), staging, service.config()->judge)
                 : switch_in_slices(service.writer(), reader, staging, how);
}

}  // namespace redcause
