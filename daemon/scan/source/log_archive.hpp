#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

struct archive;

namespace redcause {

/// Reads the logs in a file: one if it is plain or compressed with gzip, zstd or xz, and each member of a zip.
/// Errors are InputErrors that name the file.
class LogArchive {
public:
  /// "-" is standard input.
  explicit LogArchive(const std::filesystem::path& path);

  /// Moves to the next log and returns its name within the zip, or "" for a file that is one log.
  std::optional<std::string> next();
  /// The next bytes of the current log; empty at its end. They last until the next call.
  std::string_view read();

private:
  struct File;
  struct Free {
    void operator()(File* file) const;
    void operator()(archive* reader) const;
  };

  [[noreturn]] void fail() const;

  std::string m_name;
  std::unique_ptr<File, Free> m_file;
  std::unique_ptr<archive, Free> m_reader;  // None for a plain file.
  bool m_started = false;
};

}  // namespace redcause
