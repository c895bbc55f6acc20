// Small helpers for bytes and text. Character classes are ASCII, whatever the locale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace redcause {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}
constexpr bool is_alpha(char c) {
  return is_upper(c) || is_lower(c);
}
constexpr bool is_alnum(char c) {
  return is_alpha(c) || is_digit(c);
}
constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
constexpr char to_lower(char c) {
  return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
}
constexpr bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string lower(std::string_view text);
bool equal_caseless(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
/// Splits at any of `separators`, and leaves out empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// How many LFs the text holds.
std::int64_t count_lines(std::string_view text);
/// `*` stands for any text.
bool glob_matches(std::string_view glob, std::string_view text);

/// Valid UTF-8 on one line, with no control or direction characters. Text past `limit` bytes becomes an ellipsis.
std::string printable(std::string_view bytes, std::size_t limit = 500);

/// "1 commit", "4 commits".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace redcause
