#pragma once

#include <span>
#include <string_view>

namespace redcause {

/// A file that cmake/Embed.cmake built into the program.
struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

/// Empty if there is no such file.
inline std::string_view find_embedded(std::span<const EmbeddedFile> files, std::string_view name) {
  for (const auto& file : files) {
    if (file.name == name) return file.bytes;
  }
  return {};
}

}  // namespace redcause
