#pragma once

#include <filesystem>
#include <optional>

#include <sys/stat.h>

#include "base/file.hpp"
#include "base/hash.hpp"

namespace redcause {

/// A folder that strangers write to. No link in it leads anywhere, and only regular files open.
class Folder {
public:
  /// Throws InputError if it is no folder.
  explicit Folder(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
  /// Nothing if there is no such file. Throws InputError for one that cannot or may not be read.
  [[nodiscard]] Descriptor open(const std::filesystem::path& relative) const;

private:
  std::filesystem::path m_path;
};

struct stat status_of(const Descriptor& file);

/// Changes whenever the file is written or replaced.
Hash stamp_of(const struct stat& status);

}  // namespace redcause
