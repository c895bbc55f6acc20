#include "store/parcels.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include "base/error.hpp"
#include "store/zstd.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_frame_bytes = std::size_t{32} << 20U;

[[noreturn]] void refuse(std::string_view why) {
  throw InputError{fmt::format("not a zstd frame: {}", why)};
}

}  // namespace

std::string wrap_parcel(std::string_view json) {
  return compress_frame(json);
}

void append_log_frames(Database& db, LogId log, std::string& parcel) {
  auto rows = db.query("SELECT data FROM frames WHERE log = ? ORDER BY first_line", log);
  for (std::string_view frame; rows.next(frame);) parcel += frame;
}

std::string take_frame(std::string_view& parcel) {
  const auto length = ZSTD_findFrameCompressedSize(parcel.data(), parcel.size());
  if (ZSTD_isError(length) != 0) refuse(ZSTD_getErrorName(length));
  const auto frame = parcel.substr(0, length);
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_frame_bytes) {
    throw InputError{fmt::format("a frame must state its size, which may be up to {} MiB", max_frame_bytes >> 20U)};
  }
  std::string text(size, '\0');
  if (const auto error = decompress_frame(frame, text); !error.empty()) refuse(error);
  parcel.remove_prefix(frame.size());
  return text;
}

}  // namespace redcause
