#include "adapters/wrapper/spool.hpp"

#include <algorithm>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

namespace redcause {

Spool::Spool() {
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
