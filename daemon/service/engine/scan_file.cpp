#include "service/engine/scan_file.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "scan/extract/junit.hpp"

namespace redcause {

Scan scan_member(Matcher& matcher, LogArchive& archive, std::string_view name, Scanner::Options options,
                 std::optional<TestReport>* report) {
  auto bytes = archive.read();
  if (looks_like_junit(bytes)) {
    std::string xml;
    for (; !bytes.empty(); bytes = archive.read()) {
      if (xml.size() > max_junit_bytes) {
        throw InputError{fmt::format("{}: a JUnit report may have at most {} MiB", name, max_junit_bytes >> 20U)};
      }
      xml += bytes;
    }
    auto parsed = parse_report(xml, name);
    auto scan = scan_junit(matcher, parsed);
    if (report != nullptr) *report = std::move(parsed);
    return scan;
  }
  Scanner scanner{matcher, std::move(options)};
  for (; !bytes.empty(); bytes = archive.read()) scanner.feed(bytes);
  return scanner.finish();
}

Scan scan_file(Matcher& matcher, const std::filesystem::path& path, Scanner::Options options) {
  LogArchive archive{path};
  if (!archive.next()) return scan_text(matcher, {}, std::move(options));
  auto scan = scan_member(matcher, archive, path.native(), std::move(options));
  if (archive.next()) throw InputError{fmt::format("{}: holds several logs, and one is needed here", path.native())};
  return scan;
}

}  // namespace redcause
