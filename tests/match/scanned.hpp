#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scan/match/line_scanner.hpp"

namespace redcause::test {

/// What the line scanner makes of a log.
struct Scanned final : LineScanner::Sink {
  /// `read_size` is asked for the size of each read.
  Scanned(Matcher& with, std::string_view log, const std::function<std::size_t()>& read_size) : matcher{with} {
    LineScanner scanner{matcher, Depth::everything, *this, [&](std::string_view block) { stored += block; }};
    while (!log.empty()) {
      const auto read = log.substr(0, read_size());
      scanner.feed(read);
      log.remove_prefix(read.size());
    }
    scanner.finish();
    lines = scanner.lines();
  }
  Scanned(Matcher& with, std::string_view log) : Scanned{with, log, [&] { return log.size(); }} {}

  static std::string match(LineNumber line, const Pattern& pattern, std::string_view text) {
    return std::to_string(line) + " " + pattern.id + " " + std::string{text};
  }

  void on_line(const Line& line, std::span<const PatternIndex> suspects) override {
    for (const auto index : suspects) {
      const auto& compiled = matcher.compiled(index);
      if (compiled.matches(line)) matches.push_back(match(line.number, compiled.pattern, compiled.view(line)));
    }
  }
  [[nodiscard]] bool wants_every_line() const override { return false; }

  Matcher& matcher;
  std::vector<std::string> matches;
  std::string stored;
  LineNumber lines = 0;
};

}  // namespace redcause::test
