#include "service/engine/redact_stored.hpp"

#include <algorithm>
#include <set>

#include "base/codec.hpp"
#include "base/random_tokens.hpp"
#include "base/word_list.hpp"
#include "scan/extract/scanner.hpp"

namespace redcause {
namespace {

/// A shorter secret may well be an ordinary word elsewhere.
constexpr std::size_t min_repeated_secret = 8;
constexpr std::size_t max_repeated_secrets = 100;

Scanner::Options only_recording(LineScanner::Recorder recorder) {
  return {.depth = Depth::failures, .may_have_failed = false, .recorder = std::move(recorder)};
}

/// Returns the hash of the text as it is stored.
Hash redact_log(Database& db, LogId log, Matcher& matcher, LineScanner::Recorder recorder) {
  Hasher stored;
  Scanner scanner{matcher, only_recording(std::move(recorder))};
  read_log(db, log, [&](LineNumber, std::string_view lines) {
    stored.add(lines);
    scanner.feed(lines);
    return true;
  });
  scanner.finish();
  return stored.result();
}

struct Quotation {
  json::string* text;
  bool is_name;  ///< Verdicts compare it.
};

void collect(json::value& value, std::string_view field, std::vector<Quotation>& to) {
  if (auto* text = value.if_string()) {
    to.push_back({text, is_one_of(field, "subject file running suite pattern kind tier outcome level")});
  } else if (auto* array = value.if_array()) {
    for (auto& item : *array) collect(item, field, to);
  } else if (auto* object = value.if_object()) {
    for (auto& member : *object) collect(member.value(), member.key(), to);
  }
}

/// What was overwritten.
std::set<std::string_view> secrets_between(std::string_view before, std::string_view after) {
  std::set<std::string_view> secrets;
  if (before.size() != after.size()) return secrets;
  for (std::size_t start = 0; start < before.size() && secrets.size() < max_repeated_secrets; ++start) {
    auto end = start;
    while (end < before.size() && before[end] != after[end]) ++end;
    if (end - start >= min_repeated_secret) secrets.insert(before.substr(start, end - start));
    start = end;
  }
  return secrets;
}

}  // namespace

std::vector<Frame> redacted_frames(Database& db, LogId log, Matcher& matcher) {
  // Most logs hold no secret, and are not worth compressing.
  Hasher redacted;
  const auto stored = redact_log(db, log, matcher, [&](std::string_view lines) { redacted.add(lines); });
  if (stored == redacted.result()) return {};
  FrameWriter text;
  redact_log(db, log, matcher, [&](std::string_view lines) { text.add(lines); });
  return text.take();
}

void redact_quotations(json::value& value, Matcher& matcher) {
  std::vector<Quotation> quotations;
  collect(value, {}, quotations);
  std::string all, redacted;
  for (const auto& quotation : quotations) all.append(*quotation.text) += '\n';
  scan_text(matcher, all, only_recording([&](std::string_view lines) { redacted += lines; }));
  const auto secrets = secrets_between(all, redacted);

  // Redacting keeps the number of lines.
  std::string_view rest = redacted;
  for (const auto& [stored, is_name] : quotations) {
    std::size_t end = 0;
    for (auto lines = count_lines(*stored) + 1; lines > 0; --lines) end = rest.find('\n', end) + 1;
    std::string text{rest.substr(0, end - 1)};
    rest.remove_prefix(end);
    if (!is_name) {
      // A quotation may lack the name that came before a secret, or the first line of a key.
      for (const auto secret : secrets) {
        for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
          text.replace(at, secret.size(), secret.size(), '*');
        }
      }
      text = without_random_tokens(text);
    }
    *stored = text;
  }
}

Scan redacted_scan(const Scan& scan, Matcher& matcher) {
  json::value value;
  encode(scan, value);
  redact_quotations(value, matcher);
  Scan result{.digest = scan.digest};
  decode(value, result);
  return result;
}

}  // namespace redcause
