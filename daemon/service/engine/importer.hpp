#pragma once

#include <filesystem>
#include <functional>

#include "service/engine/engine.hpp"
#include "service/engine/event_lines.hpp"

namespace redcause {

/// Files of events that have been read through once and found well formed, so that a bad line stores nothing.
class CheckedEvents {
public:
  struct Block {
    std::string text;
    LineNumber first = 1;
    std::string name;
    std::filesystem::path folder;  ///< What its `log_file`s are relative to.
  };

  /// A path may be "-", or a folder that holds `events.jsonl`. Throws InputError.
  CheckedEvents(const std::vector<std::string>& paths, std::size_t threads);

  [[nodiscard]] std::int64_t count() const { return m_count; }
  /// Gives a function that returns each block in turn.
  [[nodiscard]] std::function<std::optional<Block>()> blocks() const;

private:
  struct Input {
    std::string name;
    std::filesystem::path path;
    std::filesystem::path folder;
    Descriptor copy;  // Of a pipe, which cannot be read twice.
  };

  static Input input_for(const std::string& path);

  std::vector<Input> m_inputs;
  std::int64_t m_count = 0;
};

struct ImportHooks {
  /// If given, each event is judged on its own, and this hears of each verdict and revision.
  std::function<void(RunKey)> on_verdict;
  std::function<void(std::int64_t events)> on_progress;
};

/// Scans on `threads` threads, and commits in batches.
void import_events(Engine& engine, const CheckedEvents& events, const PatternCatalog& catalog, std::size_t threads,
                   const ImportHooks& hooks);

}  // namespace redcause
