#pragma once

#include <filesystem>

#include <sys/types.h>

namespace redcause::bot {

/// A `redcause serve` of our own, with an empty store in a temporary folder. Both go when this does.
/// It is another process so that the one with the forge's token never parses a log.
class ScratchDaemon {
public:
  /// Returns once it answers. Throws if it does not start.
  ScratchDaemon();
  ScratchDaemon(const ScratchDaemon&) = delete;
  ScratchDaemon& operator=(const ScratchDaemon&) = delete;
  ~ScratchDaemon();

  [[nodiscard]] const std::filesystem::path& folder() const { return m_folder; }
  [[nodiscard]] std::string socket() const { return m_folder / "socket"; }

private:
  void start();
  void stop() noexcept;

  std::filesystem::path m_folder;
  pid_t m_pid = 0;
};

}  // namespace redcause::bot
