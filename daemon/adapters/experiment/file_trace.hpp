// Learns which files a command and all its children read or run, whatever their language, by a seccomp listener.
#pragma once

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

  /// Absolute, but not yet free of links.
  [[nodiscard]] const std::set<std::string>& files() const { return m_files; }
  /// The TCP ports that it connected to.
  [[nodiscard]] const std::set<int>& ports() const { return m_ports; }
  /// Why the lists may lack something. Empty if they are whole.
  [[nodiscard]] const std::string& fault() const { return m_fault; }

private:
  void note_file(int pid, int folder, std::uint64_t address);
  void note_port(int pid, std::uint64_t address);

  Descriptor m_listener;
  std::set<std::string> m_files;
  std::set<int> m_ports;
  std::string m_fault;
};

}  // namespace redcause
