// The work on an event that needs no store, and so can run on any thread: scanning and compressing its log.
#pragma once

#include <filesystem>

#include "model/event.hpp"
#include "service/engine/pattern_catalog.hpp"
#include "store/logs.hpp"

namespace redcause {

struct PreparedEvent {
  Fact fact;
  std::optional<ScannedLog> log;
  std::optional<ScannedLog> junit;
  SharedPatterns patterns;  ///< Those that scanned the log.
  LogId log_id = 0;         ///< If the log's earlier frames were stored while it grew.
  bool from_fleet = false;  ///< It is not sent back there.
};

/// Files that the event names are relative to `folder`. Throws InputError if one cannot be read.
PreparedEvent prepare(Event event, const PatternCatalog& catalog, Matchers& matchers,
                      const std::filesystem::path& folder = {});

}  // namespace redcause
