// Learns which files a command and all its children read, run or look for, whatever their language, by a seccomp
// listener.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "base/file.hpp"

namespace redcause {

class FileTrace {
public:
  /// Traces the calling thread and the processes that it starts, for good. Each of them then waits at every file
  /// until another thread calls `take`. Where the kernel refuses, nothing is traced and `fault` says why.
  void trace_this_thread();
  /// Readable when a process waits; -1 if nothing is traced.
  [[nodiscard]] int listener() const { return m_listener.get(); }
  /// Notes what one waiting process opens, and lets it go on.
  void take();

  /// Those that it opened or ran, with the time at which each had last been written then. The paths are absolute, but
  /// not yet free of links.
  [[nodiscard]] const std::map<std::string, std::filesystem::file_time_type>& files() const { return m_files; }
  /// The files and folders that it asked about, as `test -e` does.
  [[nodiscard]] const std::set<std::string>& probed() const { return m_probed; }
  /// The ports that it connected to on loopback, and at other addresses.
  [[nodiscard]] const std::set<int>& ports() const { return m_ports; }
  [[nodiscard]] const std::set<int>& remote_ports() const { return m_remote_ports; }
  /// The Unix sockets that it connected to.
  [[nodiscard]] const std::set<std::string>& sockets() const { return m_sockets; }
  /// Why the lists may lack something. Empty if they are whole.
  [[nodiscard]] const std::string& fault() const { return m_fault; }

private:
  /// The absolute path that a process has at this address, or nothing.
  std::string path_in(int pid, int folder, std::uint64_t address);
  void note_file(const std::string& path);
  void note_probe(std::string path);
  void note_peer(int pid, std::uint64_t address, std::size_t size);

  Descriptor m_listener;
  std::map<std::string, std::filesystem::file_time_type> m_files;
  std::set<std::string> m_probed, m_sockets;
  std::set<int> m_ports, m_remote_ports;
  std::string m_fault;
};

}  // namespace redcause
