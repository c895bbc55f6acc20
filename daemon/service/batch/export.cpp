#include "service/batch/export.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "model/event_json.hpp"
#include "scan/extract/junit.hpp"
#include "service/batch/run_walk.hpp"
#include "service/engine/kept_scans.hpp"
#include "service/engine/outbox.hpp"
#include "store/reports.hpp"
#include "store/run_lists.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

/// A smaller log goes into its event, or a long history would make millions of files.
constexpr std::int64_t min_file_bytes = std::int64_t{32} << 10U;

/// JSON strings must be UTF-8, so only such text can go into an event.
bool is_utf8(std::string_view text) {
  boost::system::error_code error;
  json::parse(json::serialize(text), error);
  return !error;
}

class OutputFile {
public:
  explicit OutputFile(fs::path path) : m_path{std::move(path)}, m_out{m_path, std::ios::binary} { check(); }

  void write(std::string_view bytes) {
    m_out << bytes;
    check();
  }
  void close() {
    m_out.close();
    check();
  }

private:
  void check() const {
    if (!m_out) throw std::runtime_error{with_errno("cannot write " + m_path.native())};
  }

  fs::path m_path;
  std::ofstream m_out;
};

class Exporter {
public:
  Exporter(Database& db, fs::path folder) : m_db{db}, m_folder{std::move(folder)}, m_events{m_folder / unfinished} {}

  /// Every report is written, not their merger, since more may yet be merged with them.
  void add_reports(const std::string& repo) {
    for_each_report(m_db, repo, [&](const Fact& report) { add(event_json(report)); });
  }

  void add_run(const Run& report) {
    auto event = event_json(report);
    json::object kept;
    if (report.log && !add_text(*report.log, event)) kept["log"] = kept_scan(m_db, *report.log);
    if (report.junit) kept["junit"] = kept_scan(m_db, *report.junit);
    if (!kept.empty()) event[kept_scans_field] = std::move(kept);
    add(std::move(event));
  }

  Exported finish() {
    m_events.close();
    fs::rename(m_folder / unfinished, m_folder / "events.jsonl");
    return m_exported;
  }

private:
  static constexpr auto unfinished = "unfinished.jsonl";

  /// Lowers the event's `source` to this store's own trust, so that an export claims no more than the host's link
  /// could.
  void add(json::object event) {
    const auto* source = event.if_contains("source");
    const auto claimed = source != nullptr ? enum_named<Trust>(source->as_string()) : Trust::operator_;
    if (claimed > m_trust) event["source"] = name_of(m_trust);
    m_events.write(json::serialize(event) + '\n');
    ++m_exported.events;
  }

  /// Returns whether the text alone gives the log's scan.
  bool add_text(const LogRef& log, json::object& event) {
    const auto bytes = stored_bytes(m_db, log.id);
    if (bytes == 0) return false;
    ++m_exported.logs;
    const bool must_be_inline = passes_for_a_report(log.id);
    const auto text = bytes < min_file_bytes || must_be_inline ? text_of(log.id) : "";
    if (!text.empty() && is_utf8(text)) {
      event["log"] = text;
    } else if (must_be_inline) {
      auto ascii = text;
      std::ranges::replace_if(ascii, [](char c) { return static_cast<unsigned char>(c) > 0x7F; }, '?');
      event["log"] = ascii;
      return false;
    } else {
      const auto name = fmt::format("logs/{}/{}.log.zst", log.id / 1000, log.id);
      write_frames(log.id, m_folder / name);
      event["log_file"] = name;
    }
    return bytes == log.bytes && load_scan(m_db, log.id).cut.empty();
  }

  std::string text_of(LogId log) {
    std::string text;
    read_log(m_db, log, [&](LineNumber, std::string_view lines) {
      text.append(lines);
      return true;
    });
    return text;
  }

  /// `import` would read such a file as JUnit XML.
  bool passes_for_a_report(LogId log) {
    bool passes = false;
    read_log(m_db, log, [&](LineNumber, std::string_view lines) {
      passes = looks_like_junit(lines);
      return false;
    });
    return passes;
  }

  /// Frames in a row are a zstd file.
  void write_frames(LogId log, const fs::path& path) {
    create_directories(path.parent_path());
    OutputFile file{path};
    for_each_frame(
        m_db, log, [](std::string_view) { return true; },
        [&](LineNumber, std::string_view frame) {
          file.write(frame);
          return true;
        });
    file.close();
  }

  Database& m_db;
  Trust m_trust = trust_of_store(m_db);
  fs::path m_folder;
  OutputFile m_events;
  Exported m_exported;
};

void make_empty_folder(const fs::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw InputError{fmt::format("{}: cannot make this folder: {}", folder.native(), error.message())};
  if (!is_empty(folder)) throw InputError{fmt::format("{}: the folder must be new or empty", folder.native())};
}

}  // namespace

Exported export_store(Database& db, const fs::path& folder, const std::string& repo,
                      const std::function<void(std::int64_t, std::int64_t)>& on_progress) {
  make_empty_folder(folder);
  const Transaction snapshot{db};
  Exporter exporter{db, folder};
  // In this order, `import` revises few verdicts.
  exporter.add_reports(repo);
  const auto total = last_run_key(db);
  for (const auto key : all_runs(db, repo)) {
    const auto stored = load_run(db, key).value();
    for (const auto& report : stored.reports) exporter.add_run(report);
    on_progress(key, total);
  }
  return exporter.finish();
}

}  // namespace redcause
