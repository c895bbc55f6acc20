// Real files and real processes for tests.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <boost/json/value.hpp>
#include <sys/types.h>

namespace redcause::test {

struct Finished {
  int status = 0;
  std::string out;
  std::string err;

  /// Each line of the output, as JSON.
  [[nodiscard]] std::vector<boost::json::value> rows() const;
};

/// A command running in the background. It is killed if it still runs at the end.
class Process {
public:
  Process(const std::filesystem::path& folder, const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  [[nodiscard]] pid_t pid() const { return m_pid; }
  /// What it has printed so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  Finished wait();

private:
  std::filesystem::path m_out, m_err;
  pid_t m_pid = 0;
};

/// A scratch folder, removed at the end.
class Sandbox {
public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return m_folder / name; }
  /// Each makes the file's folders.
  void write(const std::string& name, std::string_view text) const;
  void append(const std::string& name, std::string_view text) const;

  /// Each runs a shell command in the folder, with the built programs on its PATH.
  /// Start a command with "exec" if it is to get the signals.
  Finished run(const std::string& command) const { return start(command).wait(); }
  [[nodiscard]] Process start(const std::string& command) const { return {m_folder, command}; }

private:
  std::filesystem::path m_folder;
};

/// Polls until the condition holds, and gives up only after far longer than it should ever take.
bool eventually(const std::function<bool()>& condition);

}  // namespace redcause::test
