#pragma once

#include "base/text.hpp"
#include "scan/extract/scanner.hpp"
#include "scan/timing/stopwatch.hpp"
#include "store/frames.hpp"

namespace redcause {

/// The scan and the timing that are stored for a followed log. It reads the text as it is stored, in its own time.
struct FullScan {
  /// If it is to `repack`, it also cuts the text into new frames.
  FullScan(Matcher& matcher, bool repack)
      : scanner{matcher, {.recorder = [this](std::string_view lines) {
                  stopwatch.add(lines);
                  if (text) text->add(lines);
                }}} {
    if (repack) text.emplace();
  }

  /// Lines that it has had already are passed over.
  void add(LineNumber first, std::string_view lines) {
    if (first < next_line) return;
    next_line = first + count_lines(lines);
    bytes += std::ssize(lines);
    scanner.feed(lines);
  }

  LineNumber next_line = 1;
  std::int64_t bytes = 0;
  std::optional<FrameWriter> text;
  Stopwatch stopwatch{Detail::stored};
  Scanner scanner;
};

}  // namespace redcause
