#include "base/cli/terminal.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

#include "base/file.hpp"

namespace redcause {

std::string styled(Style style, std::string_view text) {
  static const bool coloured = ::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  return coloured ? fmt::format("\x1B[{}m{}\x1B[0m", static_cast<int>(style), text) : std::string{text};
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    throw std::runtime_error{with_errno("cannot write the output")};
  }
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw std::runtime_error{with_errno("cannot write the output")};
}

void complain(std::string_view message) noexcept {
  std::fprintf(stderr, "redcause: %.*s\n", static_cast<int>(message.size()), message.data());
}

std::string numbered_lines(std::string_view text, std::int64_t first, std::int64_t focus) {
  std::string result;
  for (auto number = first; !text.empty(); ++number) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    result += number == focus ? styled(Style::red, fmt::format("  > {:>6} | {}", number, line))
                              : styled(Style::dim, fmt::format("    {:>6} | ", number)).append(line);
    result += '\n';
  }
  return result;
}

}  // namespace redcause
