#pragma once

#include <algorithm>
#include <list>

#include "scan/extract/scanner.hpp"
#include "scan/source/text_decoder.hpp"
#include "service/engine/writer.hpp"
#include "service/follow/unfinished_line.hpp"

namespace redcause {

struct FullScan;

/// A log that is still growing: it is stored in frames, and its failures are announced as they appear.
///
/// A light scanner does that in a few KB, since it keeps no failure that it has announced. The full scan, which takes
/// ten times the memory, reads the stored text when the run ends, or begins earlier if the log is large.
///
/// Frames, announcements and the source's checkpoint commit together, so a restart neither repeats nor skips a line.
/// Use it on its matcher's thread. If `writes` fails, drop it and make a new one.
class LiveLog {
public:
  /// Goes on from the text that the store holds under `name`, so `writes` must be idle.
  /// `announced` says whether the failures in that text have been announced. `encoding` is what `encoding()` gave.
  LiveLog(Database& reader, WriteChain& writes, std::string name, std::shared_ptr<Matcher> matcher, bool announced,
          Encoding encoding = Encoding::undecided);
  LiveLog(const LiveLog&) = delete;
  LiveLog& operator=(const LiveLog&) = delete;
  ~LiveLog();

  void feed(std::string_view bytes) { take(m_decoder.decode(bytes)); }
  /// Ends the last line. The next bytes are another command's output, which has its own encoding.
  void end_part();
  /// A checkpoint keeps it, since only the first bytes of a log show it.
  [[nodiscard]] Encoding encoding() const { return m_decoder.encoding(); }
  /// How many of the last bytes fed are in no whole line yet. A checkpoint must lie before them.
  [[nodiscard]] std::int64_t pending() const {
    return static_cast<std::int64_t>(m_decoder.pending(m_light_scanner.pending()));
  }
  /// How many bytes of whole lines wait for `save`. It is at least 1 if the unfinished line does.
  [[nodiscard]] std::int64_t unsaved() const {
    return std::max<std::int64_t>(m_text.bytes() - m_saved_bytes, m_unfinished.changed() ? 1 : 0);
  }
  [[nodiscard]] const SharedPatterns& patterns() const { return m_matcher->shared_patterns(); }

  /// Whether to save now, for a full frame or, once the run is known, for a new failure.
  bool should_save(const Run* run);
  /// Stores the whole lines so far, and announces their failures if the run is known.
  void save(const Run* run, std::string checkpoint);
  /// Does a few milliseconds of the work of `finish`. Returns true once little is left.
  bool prepare_to_finish();
  /// Stores the run's event with the log. An empty checkpoint forgets the name. Nothing may be called after it.
  /// `cut` says why some of the log is missing, if it is.
  void finish(PreparedEvent event, std::string checkpoint, std::string_view cut = {});

private:
  using Frames = std::vector<Frame>;
  /// A permit to use a scarce resource, such as an early full scan. Dropping it gives the permit back.
  using Slot = std::shared_ptr<const void>;

  void take(std::string_view text);
  void record(std::string_view lines);
  void begin_full_scan(bool at_end);
  /// Takes the full scan about this much further, or to the end of the text.
  void catch_up(std::int64_t bytes);
  void scan_just_recorded();

  Database& m_reader;
  WriteChain& m_writes;
  std::string m_name;
  std::shared_ptr<Matcher> m_matcher;
  TextDecoder m_decoder;
  FrameWriter m_text;
  UnfinishedLine m_unfinished;
  std::vector<std::weak_ptr<const Frames>> m_unwritten;  // Each lasts until it is in the store.
  std::int64_t m_frames_saved = 0;
  std::list<Hash> m_stored_lines;      // Those of earlier frames that the light scanner has yet to pass back.
  bool m_stored_text_changed = false;  // The present patterns hide more of those frames than was hidden.
  std::string m_lost_text;             // Why those frames are not all that was read, if they are not.
  std::int64_t m_saved_bytes = 0;
  bool m_full = false;
  std::vector<Failure> m_unannounced;
  Slot m_long_look_back;
  Scanner m_light_scanner;

  std::unique_ptr<FullScan> m_scan;
  Slot m_scan_permit;
  bool m_caught_up = false;
  std::string
      m_just_recorded;  // What the light scanner has just recorded. The scanners share a workspace, so they take turns.
};

}  // namespace redcause
