#include "adapters/experiment/servers.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <span>

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

/// SQL Server, Oracle, MySQL, PostgreSQL, Redis, Cassandra, Elasticsearch and MongoDB.
constexpr std::array database_ports{1433, 1521, 3306, 5432, 6379, 9042, 9200, 27017};
constexpr std::array docker_ports{2375, 2376};

/// The kernel's names for the sockets that listen on these ports.
std::set<std::string> listening_sockets(const std::set<int>& ports) {
  std::set<std::string> sockets;
  for (const auto* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream rows{table};
    for (std::string row; std::getline(rows, row);) {
      const auto columns = split(row, " ");
      if (columns.size() < 10 || columns[3] != "0A") continue;
      const auto port = std::stoi(std::string{columns[1].substr(columns[1].find(':') + 1)}, nullptr, 16);
      if (ports.contains(port)) sockets.insert(fmt::format("socket:[{}]", columns[9]));
    }
  }
  return sockets;
}

/// A server that the run started for itself has gone with it.
bool used_one_of(const FileTrace& trace, std::span<const int> ports, std::initializer_list<std::string_view> sockets) {
  const auto used_port = [&](int port) {
    return trace.remote_ports().contains(port) || (trace.ports().contains(port) && !listening_sockets({port}).empty());
  };
  const auto is_one = [&](const fs::path& socket) {
    std::error_code gone;
    return is_socket(socket, gone) &&
           std::ranges::any_of(sockets, [&](auto name) { return socket.filename().native().starts_with(name); });
  };
  return std::ranges::any_of(ports, used_port) || std::ranges::any_of(trace.sockets(), is_one);
}

}  // namespace

std::string server_of_checkout(const Checkout& checkout, const FileTrace& trace) {
  auto ports = trace.ports();
  ports.insert(trace.remote_ports().begin(), trace.remote_ports().end());
  const auto sockets = listening_sockets(ports);
  if (sockets.empty()) return {};
  std::error_code gone;
  for (const auto& process : fs::directory_iterator{"/proc", gone}) {
    const auto program = read_symlink(process.path() / "exe", gone);
    if (!is_inside(program, checkout.root()) && !is_inside(read_symlink(process.path() / "cwd", gone), checkout.root()))
      continue;
    for (fs::directory_iterator file{process.path() / "fd", gone}; file != fs::directory_iterator{};
         file.increment(gone)) {
      if (sockets.contains(read_symlink(file->path(), gone))) return program.filename();
    }
  }
  return {};
}

std::string server_with_state(const FileTrace& trace) {
  if (used_one_of(trace, database_ports, {".s.PGSQL", "mysql", "mariadb", "redis", "mongodb"}))
    return "a database server";
  return used_one_of(trace, docker_ports, {"docker.sock", "podman.sock", "containerd.sock"}) ? "a container engine"
                                                                                             : "";
}

}  // namespace redcause
