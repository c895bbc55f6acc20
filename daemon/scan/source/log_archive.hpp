#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "scan/source/text_decoder.hpp"

struct archive;

namespace redcause {

/// Reads the logs in a file: one if it is plain or compressed with gzip, bzip2, zstd or xz, and each member of a zip or
/// a tar. Errors are InputErrors that name the file.
class LogArchive {
public:
  /// "-" is standard input.
  explicit LogArchive(const std::filesystem::path& path);

  /// Moves to the next log and returns its name within the archive, or "" for a file that is one log.
  std::optional<std::string> next();
  /// The next text of the current log, as UTF-8; empty at its end. It lasts until the next call.
  std::string_view read();

private:
  struct File;
  struct Free {
    void operator()(File* file) const;
    void operator()(archive* reader) const;
  };

  std::string_view read_bytes();
  [[noreturn]] void fail() const;

  std::string m_name;
  std::unique_ptr<File, Free> m_file;
  std::unique_ptr<archive, Free> m_reader;  // None for a plain file.
  TextDecoder m_decoder;
  std::string m_notice;  // Stands for a member that is no text.
  bool m_has_read = false;
  bool m_at_end = false;
  bool m_started = false;
};

/// The text of a file that holds one log or report. Throws InputError if it has more than `limit` bytes.
std::string read_text(const std::filesystem::path& path, std::size_t limit);

}  // namespace redcause
