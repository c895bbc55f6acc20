#include "adapters/forge/net/fields.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace redcause::bot {

const json::value& value_at(const json::value& from, std::string_view path) {
  static const json::value null;
  json::error_code error;
  const auto* found = from.find_pointer(path, error);
  return found != nullptr ? *found : null;
}

std::string text_at(const json::value& from, std::string_view path) {
  const auto& value = value_at(from, path);
  if (value.is_int64()) return std::to_string(value.get_int64());
  return value.is_string() ? std::string{value.get_string()} : "";
}

std::string required_at(const json::value& from, std::string_view path) {
  auto text = text_at(from, path);
  if (text.empty()) throw std::runtime_error{"the JSON lacks " + std::string{path}};
  return text;
}

std::int64_t number_at(const json::value& from, std::string_view path) {
  const auto* number = value_at(from, path).if_int64();
  return number != nullptr ? *number : 0;
}

bool is_true_at(const json::value& from, std::string_view path) {
  const auto* flag = value_at(from, path).if_bool();
  return flag != nullptr && *flag;
}

Time time_at(const json::value& from, std::string_view path) {
  return parse_time(text_at(from, path)).value_or(0);
}

const json::array& list_at(const json::value& from, std::string_view path) {
  static const json::array none;
  const auto* list = value_at(from, path).if_array();
  return list != nullptr ? *list : none;
}

std::int64_t leading_number(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::max<std::int64_t>(number, 0);
}

std::string_view after(std::string_view text, std::string_view marker) {
  const auto start = text.find(marker);
  return start == std::string_view::npos ? "" : text.substr(start + marker.size());
}

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, " "), word) > 0;
}

}  // namespace redcause::bot
