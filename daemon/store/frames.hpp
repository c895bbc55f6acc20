#pragma once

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

/// Cuts a log into frames as it is scanned.
class FrameWriter {
public:
  /// A log's text is kept until this much has been compressed. The scan covers all of it.
  static constexpr std::size_t max_stored_bytes = std::size_t{64} << 20U;

  /// Takes whole lines.
  void add(std::string_view lines);
  /// Counts lines that are stored already, after a restart.
  void skip(std::string_view lines);
  /// Ends the current frame, and returns those not yet taken.
  std::vector<Frame> take();

  [[nodiscard]] bool full() const { return m_stored >= max_stored_bytes; }
  [[nodiscard]] bool has_frames() const { return !m_frames.empty(); }
  [[nodiscard]] std::int64_t bytes() const { return m_bytes; }
  [[nodiscard]] Hash content() const { return m_hasher.result(); }

private:
  void compress(std::string_view lines);

  std::string m_text;
  std::vector<Frame> m_frames;
  LineNumber m_next_line = 1;
  std::int64_t m_bytes = 0;
  std::size_t m_stored = 0;
  Hasher m_hasher;
};

/// Replaces `to` with a frame's text. Throws StoreError if it is damaged.
void decompress(std::string_view frame, std::string& to);

}  // namespace redcause
