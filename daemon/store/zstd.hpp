// One zstd frame at a time, with a context for each thread.
#pragma once

#include <string>
#include <string_view>

namespace redcause {

std::string compress_frame(std::string_view text);

/// Fills `to`, which must have the size that the frame states. Gives zstd's objection, or nothing.
[[nodiscard]] std::string_view decompress_frame(std::string_view frame, std::string& to);

}  // namespace redcause
