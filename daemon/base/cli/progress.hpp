#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace redcause {

/// A line on standard error with the share done and the time left, if that is a terminal. It is erased at the end.
class Progress {
public:
  explicit Progress(std::string noun) : m_noun{std::move(noun)} {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::int64_t done, std::int64_t total);

private:
  using Clock = std::chrono::steady_clock;

  std::string m_noun;
  Clock::time_point m_start = Clock::now();
  Clock::time_point m_shown_at = m_start;
};

}  // namespace redcause
