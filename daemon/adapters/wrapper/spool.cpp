#include "adapters/wrapper/spool.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace redcause {

struct Spool::HeldLines {
  struct Line {
    std::size_t size;
    std::array<char, std::size_t{128} << 10U> text;
  };
  std::array<Line, 2> lines;
};

Spool::Spool() {
  void* memory = ::mmap(nullptr, sizeof(HeldLines), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::runtime_error{with_errno("cannot map memory")};
  m_held = {static_cast<HeldLines*>(memory), [](HeldLines* held) { ::munmap(held, sizeof(HeldLines)); }};

  constexpr std::uintmax_t max_bytes = std::uintmax_t{4} << 30U;
  const auto folder = std::filesystem::temp_directory_path();
  std::string name = folder / "redcause-XXXXXX";
  m_file = Descriptor{::mkostemp(name.data(), O_CLOEXEC)};
  if (!m_file) throw std::runtime_error{with_errno("cannot make a file in " + folder.native())};
  ::unlink(name.c_str());
  // The build needs the disk more than we do, and passing the limit on a file's size would kill us.
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  m_room =
      static_cast<std::int64_t>(std::min({max_bytes, space(folder).available / 2, std::uintmax_t{limit.rlim_cur}}));
}

void Spool::add(std::string_view bytes) {
  if (!m_ours || m_cut || bytes.empty()) return;
  const auto kept = bytes.substr(0, static_cast<std::size_t>(m_room));
  m_room -= std::ssize(kept);
  m_cut = !write_all(m_file.get(), kept) || kept.size() < bytes.size();
  m_mid_line = !bytes.ends_with('\n');
}

void Spool::add_output(std::size_t output, std::string_view bytes) {
  if (!m_ours) return;
  auto& [size, text] = m_held->lines.at(output);
  auto whole = bytes.rfind('\n') + 1;
  if ((whole == 0 ? size : 0) + bytes.size() - whole > text.size()) whole = bytes.size();
  if (whole > 0) {
    add({text.data(), std::exchange(size, 0)});
    add(bytes.substr(0, whole));
  }
  size += bytes.copy(text.data() + size, text.size() - size, whole);
}

void Spool::end_outputs() {
  if (!m_ours) return;
  for (auto& [size, text] : m_held->lines) {
    if (size > 0) add(std::string{text.data(), std::exchange(size, 0)} + '\n');
  }
}

void Spool::add_line(const std::string& line) {
  add((m_mid_line ? "\n" : "") + line + '\n');
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd sink{fd, POLLOUT};
      ::poll(&sink, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace redcause
