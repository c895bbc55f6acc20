#include "service/engine/kept_scans.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "base/json_size.hpp"
#include "service/engine/foreign_scan.hpp"
#include "service/engine/redact_stored.hpp"
#include "service/engine/scanner_hash.hpp"
#include "store/timings.hpp"

namespace redcause {
namespace {

// Each is above what the scanner's own limits allow.
constexpr std::ptrdiff_t max_objects = 150'000;
constexpr std::ptrdiff_t max_values = 2'000'000;

struct KeptScan {
  Hash content = 0;
  std::int64_t bytes = 0;
  Hash label = 0;  ///< The scanner hash, under its name in exported files.
  Scan scan;
  Digest digest;
  Timing timing;
};
BOOST_DESCRIBE_STRUCT(KeptScan, (), (content, bytes, label, scan, digest, timing))

struct KeptScans {
  std::string log, junit;
};
BOOST_DESCRIBE_STRUCT(KeptScans, (), (log, junit))

void replace(std::optional<ScannedLog>& made, std::string_view packed, const SharedPatterns& patterns) {
  if (packed.empty()) return;
  if (has_more_than(packed, '{', max_objects) || has_more_than(packed, ',', max_values)) {
    throw InputError{"a scan has too many values"};
  }
  auto kept = unpack<KeptScan>(packed);
  // An earlier release, or another host's patterns, may have known fewer secrets.
  if (patterns && kept.label != scanner_hash(patterns->hash())) {
    thread_local Matchers matchers;
    json::value value;
    encode(kept, value);
    redact_quotations(value, *matchers.of(patterns));
    decode(value, kept = {});
  }
  auto frames = made ? std::move(made->frames) : std::vector<Frame>{};
  kept.scan.digest = std::move(kept.digest);
  vet(kept.scan);
  vet(kept.timing);
  FrameWriter no_text;
  made.emplace(std::move(kept.scan), no_text, kept.label);
  made->content = kept.content;
  made->bytes = kept.bytes;
  made->frames = std::move(frames);
  made->timing = packed_timing(kept.timing);
}

}  // namespace

std::string kept_scan(Database& db, const LogRef& log) {
  KeptScan kept{
      .content = log.content, .bytes = log.bytes, .label = load_log_row(db, log.id).value_or(LogRow{}).scanner};
  kept.scan = load_whole_scan(db, log.id);
  kept.digest = std::move(kept.scan.digest);
  kept.timing = load_timing(db, {.log = log});
  return pack(kept);
}

std::string kept_scan(const ScannedLog& log) {
  return pack(KeptScan{log.content, log.bytes, log.scanner, unpack<Scan>(log.scan), log.digest,
                       log.timing.empty() ? Timing{} : unpack<Timing>(log.timing)});
}

void take_kept_scans(std::string_view line, Trust sender, PreparedEvent& event) {
  if (memmem(line.data(), line.size(), kept_scans_field.data(), kept_scans_field.size()) == nullptr) return;
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  const auto object = json::parse(without_bom(line), {}, options);
  const auto* field = object.as_object().if_contains(kept_scans_field);
  if (field == nullptr || field->is_null()) return;
  if (sender != Trust::operator_) throw Forbidden{fmt::format("only an operator may send \"{}\"", kept_scans_field)};
  try {
    KeptScans kept;
    decode(*field, kept);
    replace(event.log, kept.log, event.patterns);
    replace(event.junit, kept.junit, event.patterns);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception&) {
    throw InputError{fmt::format("\"{}\" is not as `redcause export` writes it", kept_scans_field)};
  }
}

}  // namespace redcause
