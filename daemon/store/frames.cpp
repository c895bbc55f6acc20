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
  if (m_text.empty() && lines.size() >= frame_bytes) {
    compress(lines);
    return;
  }
  // Thousands of logs may each hold some, so it grows by less than a string would.
  const auto needed = m_text.size() + lines.size();
  if (needed > m_text.capacity()) {
    std::string larger;
    larger.reserve(needed + needed / 8);
    m_text = std::move(larger.append(m_text));
  }
  m_text += lines;
  if (m_text.size() >= frame_bytes) compress(std::exchange(m_text, {}));
}

void FrameWriter::skip(std::string_view lines) {
  m_hasher.add(lines);
  m_bytes += std::ssize(lines);
  m_next_line += count_lines(lines);
}

std::vector<Frame> FrameWriter::take() {
  if (!m_text.empty()) compress(std::exchange(m_text, {}));
  return std::exchange(m_frames, {});
}

void FrameWriter::compress(std::string_view lines) {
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

}  // namespace redcause
