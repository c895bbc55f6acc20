#pragma once

#include <filesystem>

namespace redcause {

/// 0 if the file is missing, as a store's side files may be.
inline std::int64_t size_on_disk(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = file_size(path, error);
  return error ? 0 : static_cast<std::int64_t>(size);
}

}  // namespace redcause
