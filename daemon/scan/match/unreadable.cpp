#include "scan/match/unreadable.hpp"

namespace redcause {
namespace {

/// Logs hold NULs for other reasons too, but not after each of so many characters in a row.
bool is_utf16(std::string_view line) {
  constexpr std::size_t least_characters = 6;
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) return true;
  std::size_t in_a_row = 0;
  std::size_t previous = 0;
  for (auto nul = line.find('\0', 1); nul != std::string_view::npos; nul = line.find('\0', nul + 1)) {
    const bool after_a_character = line[nul - 1] >= ' ' && line[nul - 1] <= '~';
    in_a_row = !after_a_character ? 0 : nul == previous + 2 ? in_a_row + 1 : 1;
    previous = nul;
    if (in_a_row == least_characters) return true;
  }
  return false;
}

}  // namespace

std::string unreadable_line(std::string_view cause) {
  return std::string{"##[redcause] unreadable: "}.append(cause) + '\n';
}

std::optional<std::string> without_stray_utf16(std::string_view lines) {
  if (lines.find('\0') == std::string_view::npos) return std::nullopt;
  std::string result;
  while (!lines.empty()) {
    const auto line = lines.substr(0, lines.find('\n') + 1);
    lines.remove_prefix(line.size());
    if (line.find('\0') != std::string_view::npos && is_utf16(line)) {
      result += unreadable_line("it is UTF-16, and the log does not start with that encoding's byte order mark");
    } else {
      result += line;
    }
  }
  return result;
}

}  // namespace redcause
