#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace redcause {

enum class Style : std::uint8_t { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, blue = 34 };

/// Coloured only if standard output is a terminal and NO_COLOR is unset.
std::string styled(Style style, std::string_view text);

/// Both throw if standard output cannot be written.
void print(std::string_view text);
void flush_output();

/// A line on standard error.
void complain(std::string_view message) noexcept;

/// An excerpt's lines, indented and numbered, with `focus` marked.
std::string numbered_lines(std::string_view text, std::int64_t first, std::int64_t focus);

}  // namespace redcause
