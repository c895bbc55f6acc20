#include "service/batch/redact.hpp"

#include "base/codec.hpp"
#include "scan/extract/scanner.hpp"

namespace redcause {
namespace {

/// Returns the hash of the text as it is stored.
Hash redact_log(Database& db, LogId log, Matcher& matcher, LineScanner::Recorder recorder) {
  Hasher stored;
  Scanner scanner{matcher, {.depth = Depth::failures, .may_have_failed = false, .recorder = std::move(recorder)}};
  read_log(db, log, [&](LineNumber, std::string_view lines) {
    stored.add(lines);
    scanner.feed(lines);
    return true;
  });
  scanner.finish();
  return stored.result();
}

void collect_strings(json::value& value, std::vector<json::string*>& to) {
  if (auto* text = value.if_string()) to.push_back(text);
  if (auto* array = value.if_array()) {
    for (auto& item : *array) collect_strings(item, to);
  }
  if (auto* object = value.if_object()) {
    for (auto& member : *object) collect_strings(member.value(), to);
  }
}

}  // namespace

std::vector<Frame> redacted_frames(Database& db, LogId log, Matcher& matcher) {
  // Most logs that hold a secret's literal hold no secret, and are not worth compressing.
  Hasher redacted;
  const auto stored = redact_log(db, log, matcher, [&](std::string_view lines) { redacted.add(lines); });
  if (stored == redacted.result()) return {};
  FrameWriter text;
  redact_log(db, log, matcher, [&](std::string_view lines) { text.add(lines); });
  return text.take();
}

Scan redacted_scan(const Scan& scan, Matcher& matcher) {
  json::value value;
  encode(scan, value);
  std::vector<json::string*> strings;
  collect_strings(value, strings);
  std::string all, redacted;
  for (const auto* text : strings) all.append(*text) += '\n';
  scan_text(matcher, all,
            {.depth = Depth::failures, .may_have_failed = false, .recorder = [&](auto lines) { redacted += lines; }});

  // Redacting keeps the number of lines.
  std::string_view rest = redacted;
  for (auto* text : strings) {
    std::size_t end = 0;
    for (auto lines = count_lines(*text) + 1; lines > 0; --lines) end = rest.find('\n', end) + 1;
    *text = rest.substr(0, end - 1);
    rest.remove_prefix(end);
  }
  Scan result{.digest = scan.digest};
  decode(value, result);
  return result;
}

}  // namespace redcause
