#include "store/parcels.hpp"

#include <memory>

#include <fmt/core.h>
#include <zstd.h>

#include "model/error.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_frame_bytes = std::size_t{32} << 20U;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw InputError{std::string{"not a zstd frame: "} + ZSTD_getErrorName(result)};
  return result;
}

}  // namespace

std::string wrap_parcel(std::string_view json) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  std::string frame(ZSTD_compressBound(json.size()), '\0');
  frame.resize(checked(ZSTD_compressCCtx(context.get(), frame.data(), frame.size(), json.data(), json.size(), 1)));
  return frame;
}

std::string take_frame(std::string_view& parcel) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  const auto frame = parcel.substr(0, checked(ZSTD_findFrameCompressedSize(parcel.data(), parcel.size())));
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_frame_bytes) {
    throw InputError{fmt::format("a frame must state its size, which may be up to {} MiB", max_frame_bytes >> 20U)};
  }
  std::string text(size, '\0');
  checked(ZSTD_decompressDCtx(context.get(), text.data(), text.size(), frame.data(), frame.size()));
  parcel.remove_prefix(frame.size());
  return text;
}

}  // namespace redcause
