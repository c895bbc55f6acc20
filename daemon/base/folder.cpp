#include "base/folder.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.hpp"

namespace redcause {

Folder::Folder(const std::filesystem::path& path) {
  std::error_code error;
  m_path = canonical(path, error);
  if (error) throw InputError{path.native() + ": " + error.message()};
  if (!is_directory(m_path)) throw InputError{path.native() + ": not a folder"};
}

Descriptor Folder::open(const std::filesystem::path& relative) const {
  const auto path = m_path / relative;
  // Without O_NONBLOCK, opening a FIFO would hang.
  open_how how{.flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  Descriptor file{static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how))};
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return file;
  if (!file)
    throw InputError{errno == ELOOP ? path.native() + ": is a link, and links are not followed"
                                    : with_errno(path.native())};
  const auto status = status_of(file);
  if (!S_ISREG(status.st_mode)) throw InputError{path.native() + ": not a regular file"};
  if (status.st_nlink > 1) throw InputError{path.native() + ": is a hard link, and links are not followed"};
  return file;
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throw InputError{with_errno("cannot look at a file")};
  return status;
}

Hash stamp_of(const struct stat& status) {
  const auto written = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  return hash_of(written, hash_of(status.st_size, static_cast<Hash>(status.st_ino)));
}

}  // namespace redcause
