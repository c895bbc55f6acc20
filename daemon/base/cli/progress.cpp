#include "base/cli/progress.hpp"

#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

namespace redcause {

Progress::~Progress() {
  if (m_shown_at != m_start) std::fputs("\r\x1B[K", stderr);
}

void Progress::show(std::int64_t done, std::int64_t total) {
  static const bool on_terminal = ::isatty(STDERR_FILENO) != 0;
  const auto time = Clock::now();
  if (!on_terminal || done == 0 || time - m_shown_at < std::chrono::milliseconds{250}) return;
  m_shown_at = time;
  const auto left = std::chrono::duration<double>{time - m_start}.count() / static_cast<double>(done) *
                    static_cast<double>(total - done);
  fmt::print(stderr, "\r{} of {} {}, about {:.0f} s left\x1B[K", done, total, m_noun, left);
}

}  // namespace redcause
