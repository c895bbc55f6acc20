#include "store/frames.hpp"

#include <utility>

#include <zstd.h>

#include "store/database.hpp"
#include "store/grams.hpp"
#include "store/zstd.hpp"

namespace redcause {
namespace {

constexpr std::size_t frame_bytes = std::size_t{64} << 10U;
constexpr std::size_t max_frame_bytes = std::size_t{16} << 20U;

}  // namespace

void FrameWriter::add(std::string_view lines) {
  m_hasher.add(lines);
  m_bytes += std::ssize(lines);
  if (m_waiting_bytes + lines.size() >= frame_bytes) {
    end_frame(lines);
  } else if (!lines.empty()) {
    m_waiting.emplace_back(lines);
    m_waiting_bytes += lines.size();
  }
}

void FrameWriter::skip(std::string_view lines) {
  m_hasher.add(lines);
  m_bytes += std::ssize(lines);
  m_next_line += count_lines(lines);
}

std::vector<Frame> FrameWriter::take() {
  if (!m_waiting.empty()) end_frame({});
  return std::exchange(m_frames, {});
}

void FrameWriter::read(const VisitLines& visit) const {
  read_frames(m_frames, visit);
  if (!m_waiting.empty()) visit(m_next_line, std::string{joined({})});
}

std::string_view FrameWriter::joined(std::string_view lines) const {
  if (m_waiting.empty()) return lines;
  thread_local std::string text;
  text.clear();
  for (const auto& piece : m_waiting) text += piece;
  return text += lines;
}

void FrameWriter::end_frame(std::string_view last_lines) {
  const auto lines = joined(last_lines);
  m_waiting = std::vector<std::string>{};
  m_waiting_bytes = 0;
  if (full()) return;
  m_frames.push_back({m_next_line, std::ssize(lines), index_grams(lines), compress_frame(lines)});
  m_next_line += count_lines(lines);
  m_stored += m_frames.back().data.size();
}

void decompress(std::string_view frame, std::string& to) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_frame_bytes) throw StoreError{"a stored log is damaged"};
  to.resize(size);
  if (const auto error = decompress_frame(frame, to); !error.empty()) throw StoreError{"zstd: " + std::string{error}};
}

void read_frames(const std::vector<Frame>& frames, const VisitLines& visit) {
  std::string text;
  for (const auto& frame : frames) {
    decompress(frame.data, text);
    visit(frame.first_line, text);
  }
}

}  // namespace redcause
