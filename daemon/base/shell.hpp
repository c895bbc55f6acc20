// Commands as text that a person can paste into a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace redcause {

/// Quoted, unless it needs no quotes.
std::string shell_word(std::string_view text);
std::string shell_command(const std::vector<std::string>& words);

}  // namespace redcause
