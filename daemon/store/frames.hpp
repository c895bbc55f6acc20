#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/failure.hpp"

namespace redcause {

/// Whole lines of a log as one zstd frame.
struct Frame {
  LineNumber first_line = 0;
  std::int64_t bytes = 0;
  std::string grams;
  std::string data;
};

/// Takes whole lines, with the number of the first.
using VisitLines = std::function<void(LineNumber, std::string_view)>;

/// Cuts a log into frames as it is scanned.
class FrameWriter {
public:
  /// A log's text is kept until this much has been compressed. The scan covers all of it.
  static constexpr std::size_t max_stored_bytes = std::size_t{64} << 20U;

  /// Takes whole lines.
  void add(std::string_view lines);
  /// Counts lines that are stored already, after a restart.
  void skip(std::string_view lines);
  /// Counts what those take in the store towards the limit.
  void count_stored(std::size_t bytes) { m_stored += bytes; }
  /// Ends the current frame, and returns those not yet taken.
  std::vector<Frame> take();
  /// Passes on the text that has not been taken.
  void read(const VisitLines& visit) const;

  [[nodiscard]] bool full() const { return m_stored >= max_stored_bytes; }
  [[nodiscard]] std::size_t stored() const { return m_stored; }
  [[nodiscard]] bool has_frames() const { return !m_frames.empty(); }
  [[nodiscard]] std::int64_t bytes() const { return m_bytes; }
  [[nodiscard]] Hash content() const { return m_hasher.result(); }

private:
  /// The waiting text and then these lines. It lasts until the thread's next call.
  [[nodiscard]] std::string_view joined(std::string_view lines) const;
  void end_frame(std::string_view last_lines);

  // In pieces, since thousands of logs may each have waiting text, and one growing string would waste as much again.
  std::vector<std::string> m_waiting;
  std::size_t m_waiting_bytes = 0;
  std::vector<Frame> m_frames;
  LineNumber m_next_line = 1;
  std::int64_t m_bytes = 0;
  std::size_t m_stored = 0;
  Hasher m_hasher;
};

/// Replaces `to` with a frame's text. Throws StoreError if it is damaged.
void decompress(std::string_view frame, std::string& to);
void read_frames(const std::vector<Frame>& frames, const VisitLines& visit);

}  // namespace redcause
