#include "adapters/experiment/file_trace.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <span>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

namespace redcause {
namespace {

// Older architectures also have calls that take no folder.
#ifdef SYS_open
constexpr int open_call = SYS_open;
constexpr std::array plain_probes{SYS_stat, SYS_lstat, SYS_access};
#else
constexpr int open_call = SYS_openat;
constexpr std::array<int, 0> plain_probes{};
#endif
constexpr std::array opening_calls{open_call, SYS_openat, SYS_openat2, SYS_execve, SYS_connect};
constexpr std::array probes_in_folder{SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2};

/// Since Linux 5.19, a signal does not interrupt a call that we are noting.
constexpr unsigned wait_killable = 1U << 5U;

std::vector<sock_filter> filter_program() {
  std::vector<sock_filter> program{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const auto calls : std::initializer_list<std::span<const int>>{opening_calls, probes_in_folder, plain_probes}) {
    for (const int call : calls) {
      program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<std::uint32_t>(call)});
      program.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF});
    }
  }
  program.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  return program;
}

/// Reads up to the end of the process's mapped memory. Returns false if it may not be read at all.
bool read_memory(int pid, std::uint64_t address, void* to, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  return ::process_vm_readv(pid, &local, 1, &remote, 1, 0) > 0 || errno == EFAULT || errno == ESRCH;
}

bool reads_a_file(std::uint64_t flags) {
  return (flags & O_ACCMODE) != O_WRONLY && (flags & (O_DIRECTORY | O_PATH)) == 0;
}

}  // namespace

void FileTrace::trace_this_thread() {
  auto program = filter_program();
  const sock_fprog filter{static_cast<std::uint16_t>(program.size()), program.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  for (const unsigned flags : {wait_killable, 0U}) {
    const auto fd = ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &filter);
    m_listener = Descriptor{static_cast<int>(fd)};
    if (m_listener) return;
  }
  m_fault = with_errno("the kernel refuses a seccomp listener");
}

void FileTrace::take() {
  seccomp_notif call{};
  if (::ioctl(m_listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;
  const auto pid = static_cast<int>(call.pid);
  const auto& [number, architecture, instruction, arguments] = call.data;
  const auto folder = static_cast<int>(arguments[0]);
  if (number == SYS_connect) {
    note_peer(pid, arguments[1], arguments[2]);
  } else if (std::ranges::count(probes_in_folder, number) > 0) {
    note_probe(path_in(pid, folder, arguments[1]));
  } else if (std::ranges::count(plain_probes, number) > 0) {
    note_probe(path_in(pid, AT_FDCWD, arguments[0]));
  } else if (number == SYS_openat2 || number == SYS_openat) {
    if (number == SYS_openat2 || reads_a_file(arguments[2])) note_file(path_in(pid, folder, arguments[1]));
  } else if (number == SYS_execve || reads_a_file(arguments[1])) {
    note_file(path_in(pid, AT_FDCWD, arguments[0]));
  }
  seccomp_notif_resp answer{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ::ioctl(m_listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

std::string FileTrace::path_in(int pid, int folder, std::uint64_t address) {
  std::array<char, PATH_MAX + 1> name{};
  if (!read_memory(pid, address, name.data(), PATH_MAX)) m_fault = with_errno("a process cannot be traced");
  std::filesystem::path path{name.data()};
  if (path.empty()) return {};
  if (path.is_relative()) {
    const auto link =
        folder == AT_FDCWD ? fmt::format("/proc/{}/cwd", pid) : fmt::format("/proc/{}/fd/{}", pid, folder);
    std::error_code gone;
    path = std::filesystem::read_symlink(link, gone) / path;
  }
  return path.is_absolute() ? path.native() : "";
}

void FileTrace::note_file(const std::string& path) {
  if (path.empty()) return;
  std::error_code absent;
  if (const auto [file, added] = m_files.try_emplace(path); added)
    file->second = std::filesystem::last_write_time(path, absent);
}

void FileTrace::note_probe(std::string path) {
  if (!path.empty()) m_probed.insert(std::move(path));
}

void FileTrace::note_peer(int pid, std::uint64_t address, std::size_t size) {
  union {
    sockaddr_un local;
    sockaddr_in v4;  // An IPv6 address has its family and port in the same places.
    sockaddr_in6 v6;
  } peer{};
  read_memory(pid, address, &peer, std::min(size, sizeof peer.local - 1));
  if (peer.local.sun_family == AF_UNIX) {
    m_sockets.emplace(peer.local.sun_path);
  } else if (peer.v4.sin_family == AF_INET || peer.v4.sin_family == AF_INET6) {
    const bool is_loopback = peer.v4.sin_family == AF_INET ? ntohl(peer.v4.sin_addr.s_addr) >> 24U == IN_LOOPBACKNET
                                                           : IN6_IS_ADDR_LOOPBACK(&peer.v6.sin6_addr);
    (is_loopback ? m_ports : m_remote_ports).insert(ntohs(peer.v4.sin_port));
  }
}

}  // namespace redcause
