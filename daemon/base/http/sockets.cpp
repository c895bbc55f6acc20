#include "base/http/sockets.hpp"

#include <array>
#include <memory>

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

sockaddr_un unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    throw InputError{fmt::format("\"{}\": a socket's path must have 1 to {} bytes", path, sizeof address.sun_path - 1)};
  }
  path.copy(address.sun_path, path.size());
  return address;
}

Descriptor listen_at(const sockaddr* address, socklen_t size, const std::string& name) {
  Descriptor socket{::socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (socket.get() < 0 || ::bind(socket.get(), address, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    throw InputError{with_errno("cannot listen on " + name)};
  }
  return socket;
}

std::string numeric_address(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return fmt::format(fmt::runtime(address->sa_family == AF_INET6 ? "[{}]:{}" : "{}:{}"), host.data(), port.data());
}

}  // namespace

Descriptor listen_on_path(const std::string& path) {
  const auto address = unix_address(path);
  std::error_code error;
  if (is_socket(fs::symlink_status(path, error))) {
    if (connect_to_path(path)) throw InputError{fmt::format("{}: another daemon is listening there", path)};
    ::unlink(path.c_str());
  }
  auto socket = listen_at(reinterpret_cast<const sockaddr*>(&address), sizeof address, path);
  // Logs are private, so only the daemon's own user and group may connect.
  ::chmod(path.c_str(), 0660);
  return socket;
}

Descriptor listen_on_port(const std::string& address) {
  const auto colon = address.rfind(':');
  const auto port = address.substr(colon + 1);
  auto host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  const addrinfo hints{
      .ai_flags = AI_NUMERICSERV, .ai_family = host.empty() ? AF_INET : AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (colon == std::string::npos || port.empty() || port.size() > 5 || std::strtol(port.c_str(), nullptr, 10) > 65535 ||
      ::getaddrinfo(host.empty() ? nullptr : host.c_str(), port.c_str(), &hints, &found) != 0) {
    throw InputError{fmt::format("cannot listen on \"{}\": expected HOST:PORT, such as 127.0.0.1:8377", address)};
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner{found, &::freeaddrinfo};
  return listen_at(found->ai_addr, found->ai_addrlen, address);
}

std::string address_of(const Descriptor& listener) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  ::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
  if (address.ss_family == AF_UNIX) return fs::current_path() / reinterpret_cast<const sockaddr_un&>(address).sun_path;
  return numeric_address(reinterpret_cast<const sockaddr*>(&address), size);
}

Descriptor connect_to_path(const std::string& path, std::chrono::seconds patience) {
  const auto address = unix_address(path);
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const timeval limit{.tv_sec = patience.count()};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  const bool connected =
      socket && ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return connected ? std::move(socket) : Descriptor{};
}

}  // namespace redcause
