#include "service/engine/upgrade.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/journal.hpp"
#include "scan/extract/junit.hpp"
#include "service/engine/engine.hpp"
#include "service/engine/kept_scans.hpp"
#include "service/engine/redact_fact.hpp"
#include "service/engine/redact_stored.hpp"
#include "store/redaction.hpp"

namespace redcause {
namespace {

/// Text that is not JSON is left as it is, so that one damaged row does not keep the store shut.
std::string edited(std::string_view text, const std::function<void(json::value&)>& edit) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  boost::system::error_code error;
  auto value = json::parse(text, error, {}, options);
  if (error) return std::string{text};
  edit(value);
  return json::serialize(value);
}

void redact_event(json::value& event, Hash log_content, Matcher& matcher) {
  redact_packed_facts(event, matcher);
  auto* scans = event.as_object().if_contains(kept_scans_field);
  if (scans == nullptr) return;
  for (auto& scan : scans->as_object()) {
    scan.value() = edited(scan.value().as_string(), [&](json::value& kept) {
      redact_quotations(kept, matcher);
      if (scan.key() == "log" && log_content != 0) kept.as_object()["content"] = log_content;
    });
  }
}

void redact_again(Database& db, const Config& config) {
  journal("redacting the store again after an upgrade; if this is stopped, it goes on the next time");
  const PatternCatalog catalog{config};
  Matcher matcher{catalog.for_repo("")};
  // An unfinished `reclassify` of the first release left scans in these.
  for (const auto* suffix : {"-reclassify", "-dry-run"}) std::filesystem::remove(db.path().native() + suffix);
  std::int64_t logs = 0;
  const Redactions redactions{
      .frames =
          [&](LogId log) {
            auto frames = redacted_frames(db, log, matcher);
            if (!frames.empty()) ++logs;
            return frames;
          },
      .quotations = [&](auto text) { return edited(text, [&](auto& value) { redact_quotations(value, matcher); }); },
      .facts = [&](auto text) { return edited(text, [&](auto& value) { redact_packed_facts(value, matcher); }); },
      .message = [&](auto text) { return std::string{trim(redacted(matcher, text))}; },
      .event = [&](auto text,
                   Hash content) { return edited(text, [&](auto& value) { redact_event(value, content, matcher); }); },
      .judge_again =
          [&] {
            write_meta(db, "rules", 0);
            const Engine rebuilt{db, config.judge};
          }};
  redact_store(db, redactions);
  journal(fmt::format("redacted the store; {} changed", counted(logs, "log")));
}

}  // namespace

std::unique_ptr<Database> open_upgraded(const Config& config, const WriteLock& lock) {
  auto db = open_for_writing(config.db, lock);
  if (awaits_redaction(*db)) redact_again(*db, config);
  try {
    if (awaits_scrubbing(*db)) scrub_store(*db);
  } catch (const StoreError& error) {
    journal(fmt::format("unused parts of the store's file may hold secrets until the next start: {}", error.what()));
  }
  return db;
}

std::unique_ptr<Database> open_upgraded_for_reading(const Config& config) {
  try {
    return open_for_reading(config.db);
  } catch (const AwaitsRedaction&) {
    const auto lock = WriteLock::try_take(config.db);
    if (!lock) throw;
    open_upgraded(config, *lock);
  }
  return open_for_reading(config.db);
}

}  // namespace redcause
