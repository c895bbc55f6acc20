#include "service/batch/apply_rescans.hpp"

#include <deque>

#include "base/codec.hpp"
#include "store/facts.hpp"
#include "store/open.hpp"
#include "store/renamed_signatures.hpp"
#include "store/rescans.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

constexpr int scans_read_at_once = 256;

/// A new scan, unpacked so that the writer has little to do.
struct ReadyScan {
  LogStamp log;
  RunKey run;
  bool hides_secrets;
  ScannedLog scanned;
};

ReadyScan unpacked(const Rescan& rescan) {
  auto scan = unpack<Scan>(rescan.scan);
  scan.digest = unpack<Digest>(rescan.digest);
  FrameWriter no_text;
  return {rescan.log, rescan.run, rescan.hides_secrets, {std::move(scan), no_text, rescan.scanner}};
}

void store_scan(Engine& engine, ReadyScan& ready) {
  auto& db = engine.db();
  delete_rescan(db, ready.log.id);
  const auto row = load_log_row(db, ready.log);
  // A run that has been merged into another is left for the next reclassify.
  const auto run = row ? load_run(db, ready.run) : std::nullopt;
  if (!run) return;
  auto rulings = run->judged ? load_rulings(db, run->run.repo) : std::vector<Ruling>{};
  std::erase_if(rulings, [](const Ruling& ruling) { return ruling.signature.empty() || !in_force(ruling); });
  const auto stored_failures = [&] { return named_failures(rulings.empty() ? Scan{} : load_scan(db, ready.log.id)); };
  const auto before = stored_failures();
  ready.scanned.bytes = row->bytes;
  save_log(db, ready.scanned, ready.log.id);
  const auto after = stored_failures();
  for (const auto& ruling : rulings) {
    if (follow_signature(db, ruling, before, after)) engine.facts().signature_renamed(ruling);
  }
  engine.facts().refresh(ready.run);
  set_storing_rescans(db, true);
  if (ready.hides_secrets) write_meta(db, "stream_has_secrets", 1);
}

/// Call once no verdict holds the secrets any more.
void erase_secrets_from_stream(Database& db) {
  if (read_meta(db, "stream_has_secrets") == 0) return;
  write_meta(db, "stream_has_secrets", 0);
  erase_stream(db);
}

/// Calls `step` until it returns false, in short transactions. Runs that it affects are only listed as stale, so that
/// no transaction has to follow a change through all of history. Returns false if it was stopped.
bool write_in_slices(Writer& writer, const Slicing& slicing, const std::function<bool(Engine&)>& step) {
  for (bool more = true; more;) {
    if (slicing.should_stop()) return false;
    writer.write_alone(
        [&](Engine& engine) {
          const auto end = Writer::Clock::now() + slicing.length;
          more = step(engine);
          while (more && Writer::Clock::now() < end) more = step(engine);
          engine.postpone_judging();
        },
        [](Engine&, const Engine::Changes&) { return true; });
  }
  return true;
}

bool store_scans(Writer& writer, Database& reader, const Slicing& slicing, Comparison& comparison) {
  for (LogId after = 0;;) {
    std::deque<ReadyScan> ready;
    for (const auto& rescan : rescans_after(reader, after, scans_read_at_once)) {
      comparison.remember(reader, rescan.run);
      ready.push_back(unpacked(rescan));
    }
    if (ready.empty()) break;
    after = ready.back().log.id;
    const auto store_next = [&](Engine& engine) {
      store_scan(engine, ready.front());
      ready.pop_front();
      return !ready.empty();
    };
    if (!write_in_slices(writer, slicing, store_next)) return false;
  }
  return write_in_slices(writer, slicing, [](Engine& engine) {
    engine.facts().scanners_changed();
    set_storing_rescans(engine.db(), false);
    return false;
  });
}

/// Goes round the stale runs until judging them makes no others stale.
bool judge_stale_runs(Writer& writer, const Slicing& slicing, Comparison& comparison) {
  RunKey last = 0;
  return write_in_slices(writer, slicing, [&](Engine& engine) {
    auto run = take_stale_run(engine.db(), last);
    if (!run) {
      engine.postpone_judging();
      run = take_stale_run(engine.db(), last);
    }
    if (!run) {
      erase_secrets_from_stream(engine.db());
      return false;
    }
    comparison.remember(engine.db(), last = *run);
    engine.judge_again(*run);
    return true;
  });
}

}  // namespace

std::optional<Comparison::Result> apply_rescans(Writer& writer, Database& reader, const Slicing& slicing) {
  Comparison comparison;
  if (!store_scans(writer, reader, slicing, comparison) || !judge_stale_runs(writer, slicing, comparison))
    return std::nullopt;
  return comparison.compare(reader);
}

}  // namespace redcause
