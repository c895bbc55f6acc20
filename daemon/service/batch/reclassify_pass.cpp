#include "service/batch/reclassify_pass.hpp"

#include "store/timings.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

// One write is small enough that live events hardly wait behind it.
constexpr std::size_t max_logs_per_write = 256;
constexpr std::size_t max_bytes_per_write = std::size_t{1} << 20U;

void replace_text(Database& db, const Rescans::Redacted& text) {
  const auto log = text.log.id;
  if (stored_bytes(db, log) == 0 || !load_log_row(db, text.log)) return;
  // The stored scan no longer matches the text. Mark it as outdated, in case this pass never finishes.
  set_scanner(db, log, 0);
  delete_frames(db, log);
  add_frames(db, log, text.frames);
  // The name of a step or a test may hold the secret too.
  delete_timing(db, log);
}

/// Stores what the rescanners find. New scans wait. What changes no verdict takes effect at once.
class RescanWriter {
public:
  explicit RescanWriter(Writer& writer) : m_writer{writer} {}

  void add(Rescans found) {
    m_unwritten.patterns.merge(found.patterns);
    for (const auto& rescan : found.scans) m_bytes += rescan.scan.size() + rescan.digest.size();
    std::ranges::move(found.scans, std::back_inserter(m_unwritten.scans));
    std::ranges::move(found.unchanged, std::back_inserter(m_unwritten.unchanged));
    m_unwritten.texts = std::move(found.texts);
    if (!m_unwritten.texts.empty() || m_bytes >= max_bytes_per_write ||
        m_unwritten.scans.size() + m_unwritten.unchanged.size() >= max_logs_per_write) {
      flush();
    }
  }

  void flush() {
    const auto work = std::exchange(m_unwritten, {});
    m_bytes = 0;
    if (work.scans.empty() && work.unchanged.empty() && work.texts.empty()) return;
    m_writer.write([&](Engine& engine) {
      auto& db = engine.db();
      for (const auto& [scanner, patterns] : work.patterns) engine.facts().remember(*patterns);
      for (const auto& text : work.texts) replace_text(db, text);
      for (const auto& rescan : work.scans) add_rescan(db, rescan);
      for (const auto& [log, scanner] : work.unchanged) {
        if (load_log_row(db, log)) set_scanner(db, log.id, scanner);
      }
    });
  }

private:
  Writer& m_writer;
  Rescans m_unwritten;
  std::size_t m_bytes = 0;
};

}  // namespace

ReclassifyPass::ReclassifyPass(Service& service, std::shared_ptr<const PatternCatalog> patterns, bool dry_run)
    : m_patterns{std::move(patterns)},
      m_store{open_for_reading(service.config()->db)},
      m_dry_run{dry_run ? std::make_unique<DryRun>(*service.config()) : nullptr},
      m_writer{dry_run ? m_dry_run->writer : service.writer()},
      m_reader{dry_run ? m_dry_run->copy.open_reader() : open_for_reading(m_store->path())} {
  m_writer.write([&](Engine& engine) { m_resumes = keep_rescans_by(engine.db(), m_patterns->hash()); });
}

LogCounts ReclassifyPass::scan_some(RunWalk walk) {
  walk.after = m_scanned_to;
  RescanWriter writer{m_writer};
  LogCounts counts;
  const auto reached = walk_runs<Rescans>(
      *m_store, walk, [&](Database& db) { return Rescanner{db, *m_patterns, m_resumes}; },
      [&](Rescans found) {
        counts += found.counts;
        writer.add(std::move(found));
      });
  writer.flush();
  m_scanned_to = reached;
  return counts;
}

std::optional<boost::json::object> ReclassifyPass::apply(const Slicing& slicing) {
  auto result = apply_rescans(m_writer, *m_reader, slicing);
  if (!result) return std::nullopt;
  m_changed = std::move(result->verdicts);
  return std::move(result->summary);
}

boost::json::array ReclassifyPass::changed_verdicts(std::int64_t first, std::int64_t limit) {
  const Transaction snapshot{*m_reader};
  VerdictWriter writer{*m_reader};
  boost::json::array verdicts;
  for (auto at = first; at < std::min(first + limit, changed_count()); ++at) {
    const auto [run, was] = m_changed.at(static_cast<std::size_t>(at));
    const auto verdict = load_verdict(*m_reader, run);
    if (!verdict) continue;  // It has been pruned since.
    auto object = writer.json(load_run(*m_reader, run).value(), *verdict);
    object["was"] = name_of(was);
    verdicts.push_back(std::move(object));
  }
  return verdicts;
}

}  // namespace redcause
