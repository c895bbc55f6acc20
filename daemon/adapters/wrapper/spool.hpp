#pragma once

#include <memory>

#include "base/file.hpp"

namespace redcause {

/// A job's output on its way to the daemon. It is a file with no name, so the job never waits for its reader.
class Spool {
public:
  /// Throws if the file cannot be made.
  Spool();
  /// For a file that something else writes, so that adding does nothing.
  explicit Spool(Descriptor file) : m_file{std::move(file)}, m_ours{false} {}

  /// Adds what the command wrote to its output 0 or 1. An unfinished line is held back, so that the two outputs do
  /// not break each other's lines. Never fails: once there is no room, it keeps no more and is `cut`.
  void add_output(std::size_t output, std::string_view bytes);
  /// Adds the lines that are held back. A forked process can do so too, after this one was killed.
  void end_outputs();
  /// Adds a line, after ending any that is open.
  void add_line(const std::string& line);

  [[nodiscard]] bool cut() const { return m_cut; }
  [[nodiscard]] const Descriptor& file() const { return m_file; }

private:
  struct HeldLines;

  void add(std::string_view bytes);

  Descriptor m_file;
  std::shared_ptr<HeldLines> m_held;  ///< In memory that forked processes share.
  std::int64_t m_room = 0;
  bool m_ours = true;
  bool m_cut = false;
  bool m_mid_line = false;
};

/// Waits where the descriptor would not, and returns false on an error.
bool write_all(int fd, std::string_view bytes);

}  // namespace redcause
