#include "base/file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/error.hpp"

namespace redcause {

Descriptor::~Descriptor() {
  if (m_fd >= 0) ::close(m_fd);
}

std::string with_errno(std::string_view what) {
  return fmt::format("{}: {}", what, std::generic_category().message(errno));
}

Descriptor open_input(const std::filesystem::path& path) {
  Descriptor file{path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) throw InputError{with_errno(path.native())};
  return file;
}

bool read_more(const Descriptor& file, std::string& to, std::size_t size, std::string_view name) {
  const auto before = to.size();
  to.resize(before + size);
  const auto got = TEMP_FAILURE_RETRY(::read(file.get(), to.data() + before, size));
  if (got < 0) throw InputError{with_errno(name)};
  to.resize(before + static_cast<std::size_t>(got));
  return got > 0;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const auto file = open_input(path);
  std::string text;
  while (read_more(file, text, 65536, path.native())) {
    if (text.size() > limit) throw InputError{fmt::format("{}: larger than {} bytes", path.native(), limit)};
  }
  return text;
}

std::vector<std::filesystem::path> files_below(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::filesystem::path> files;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{path}) {
      if (entry.is_regular_file(error)) files.push_back(entry.path());
    }
  } catch (const std::filesystem::filesystem_error& failure) {
    throw InputError{fmt::format("{}: {}", path.native(), failure.code().message())};
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace redcause
