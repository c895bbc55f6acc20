#include "base/shell.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace redcause {

std::string shell_word(std::string_view text) {
  const auto plain = [](char c) { return is_alnum(c) || has("/._-:=,+@", {&c, 1}); };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string{text};
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return quoted + '\'';
}

std::string shell_command(const std::vector<std::string>& words) {
  std::string command;
  for (const auto& word : words) command.append(command.empty() ? "" : " ").append(shell_word(word));
  return command;
}

}  // namespace redcause
