#include "store/frames.hpp"

#include <utility>

#include <zstd.h>

#include "store/database.hpp"
#include "store/grams.hpp"

namespace redcause {
namespace {

constexpr std::size_t frame_bytes = std::size_t{64} << 10U;
constexpr std::size_t max_frame_bytes = std::size_t{16} << 20U;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw StoreError{std::string{"zstd: "} + ZSTD_getErrorName(result)};
  return result;
}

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
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  thread_local std::string room;
  if (room.size() < ZSTD_compressBound(lines.size())) room.resize(ZSTD_compressBound(lines.size()));
  const auto size = checked(ZSTD_compressCCtx(context.get(), room.data(), room.size(), lines.data(), lines.size(), 1));
  m_frames.push_back({m_next_line, std::ssize(lines), index_grams(lines), room.substr(0, size)});
  m_next_line += count_lines(lines);
  m_stored += size;
}

void decompress(std::string_view frame, std::string& to) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_frame_bytes) throw StoreError{"a stored log is damaged"};
  to.resize(size);
  checked(ZSTD_decompressDCtx(context.get(), to.data(), to.size(), frame.data(), frame.size()));
}

void read_frames(const std::vector<Frame>& frames, const VisitLines& visit) {
  std::string text;
  for (const auto& frame : frames) {
    decompress(frame.data, text);
    visit(frame.first_line, text);
  }
}

}  // namespace redcause
