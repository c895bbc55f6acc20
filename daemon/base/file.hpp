#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace redcause {

/// Owns a file descriptor; -1 is none.
class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int fd) : m_fd{fd} {}
  Descriptor(Descriptor&& other) noexcept : m_fd{other.release()} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(m_fd, other.m_fd);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return m_fd; }
  int release() { return std::exchange(m_fd, -1); }
  explicit operator bool() const { return m_fd >= 0; }

private:
  int m_fd = -1;
};

/// "what: No such file or directory", from `errno`.
std::string with_errno(std::string_view what);

/// Opens a file that the user named, where "-" is standard input. Throws InputError.
Descriptor open_input(const std::filesystem::path& path);

/// Appends up to `size` bytes, and returns false at the end of the file. Throws InputError, naming `name`.
bool read_more(const Descriptor& file, std::string& to, std::size_t size, std::string_view name);

/// Throws InputError, also for a file larger than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit = std::size_t{16} << 20U);

/// The regular files below a folder, sorted; any other path gives itself. Throws InputError.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& path);

}  // namespace redcause
