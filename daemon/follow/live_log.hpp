#pragma once

#include "engine/writer.hpp"
#include "extract/scanner.hpp"
#include "timing/stopwatch.hpp"

namespace redcause {

/// A log that is still growing: it is scanned, stored in frames, and its failures are announced as they appear.
///
/// Frames, announcements and the source's checkpoint commit together, so a restart neither repeats nor skips a line.
/// Use it on its matcher's thread. If `writes` fails, drop it and make a new one.
class LiveLog {
public:
  /// Goes on from the text that the store holds under `name`, so `writes` must be idle.
  /// `announced` says whether the failures in that text have been announced.
  LiveLog(Database& reader, WriteChain& writes, std::string name, std::shared_ptr<Matcher> matcher, bool announced);

  void feed(std::string_view bytes) { m_scanner.feed(bytes); }
  /// How many of the last bytes fed are in no whole line yet. A checkpoint must lie before them.
  [[nodiscard]] std::int64_t pending() const { return static_cast<std::int64_t>(m_scanner.pending()); }
  /// How many bytes of whole lines wait for `save`.
  [[nodiscard]] std::int64_t unsaved() const { return m_text.bytes() - m_saved_bytes; }
  [[nodiscard]] const SharedPatterns& patterns() const { return m_matcher->shared_patterns(); }

  /// Whether to save now, for a full frame or, once the run is known, for a new failure.
  bool should_save(const Run* run);
  /// Stores the whole lines so far, and announces their failures if the run is known.
  void save(const Run* run, std::string checkpoint);
  /// Stores the run's event with the log. An empty checkpoint forgets the name. Nothing may be called after it.
  /// `cut` says why some of the log is missing, if it is.
  void finish(PreparedEvent event, std::string checkpoint, std::string_view cut = {});

private:
  void record(std::string_view lines);

  WriteChain& m_writes;
  std::string m_name;
  std::shared_ptr<Matcher> m_matcher;
  FrameWriter m_text;
  Stopwatch m_stopwatch{Detail::stored};
  std::int64_t m_stored_before = 0;   // Lines of earlier frames that the scanner has yet to pass back.
  std::int64_t m_newly_redacted = 0;  // Bytes of those frames that the present patterns would hide.
  std::int64_t m_saved_bytes = 0;
  bool m_full = false;
  std::vector<Failure> m_news;
  Scanner m_scanner;
};

}  // namespace redcause
