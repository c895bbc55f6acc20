#include "store/zstd.hpp"

#include <memory>

#include <zstd.h>

#include "store/database.hpp"

namespace redcause {

std::string compress_frame(std::string_view text) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  thread_local std::string room;
  if (room.size() < ZSTD_compressBound(text.size())) room.resize(ZSTD_compressBound(text.size()));
  const auto size = ZSTD_compressCCtx(context.get(), room.data(), room.size(), text.data(), text.size(), 1);
  if (ZSTD_isError(size) != 0) throw StoreError{std::string{"zstd: "} + ZSTD_getErrorName(size)};
  return room.substr(0, size);
}

std::string_view decompress_frame(std::string_view frame, std::string& to) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  const auto result = ZSTD_decompressDCtx(context.get(), to.data(), to.size(), frame.data(), frame.size());
  return ZSTD_isError(result) != 0 ? ZSTD_getErrorName(result) : "";
}

}  // namespace redcause
