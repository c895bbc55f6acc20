#include "apps/commands/fields.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/cli/terminal.hpp"

namespace redcause {

namespace json = boost::json;

std::string field(const json::object& object, std::string_view name) {
  const auto* value = object.if_contains(name);
  if (value == nullptr || value->is_null()) return {};
  return value->is_string() ? std::string{value->get_string()} : json::serialize(*value);
}

std::string sha_field(const json::object& object, std::string_view name) {
  return short_sha(field(object, name));
}

std::string time_field(const json::object& object, std::string_view name) {
  const auto time = parse_time(field(object, name));
  return time ? format_time(*time, "%Y-%m-%d %H:%M") : "";
}

std::string owners_field(const boost::json::object& object) {
  std::vector<std::string> names;
  // A daemon of an earlier release has none.
  if (const auto* owners = object.if_contains("owners")) {
    for (const auto& name : owners->as_array()) names.emplace_back(name.as_string());
  }
  return join(names, " ");
}

std::string failure_title(const json::object& failure, std::size_t limit) {
  std::vector parts{field(failure, "subject"), field(failure, "message")};
  std::erase(parts, "");
  const auto title = parts.empty() ? field(failure, "text") : join(parts, ": ");
  return title.empty() ? "(no log)" : printable(title, limit);
}

std::string verdict_label(std::string_view verdict) {
  static constexpr std::array styles{Style::red, Style::yellow, Style::blue, Style::green};
  const auto label = enum_named<Label>(verdict);
  return styled(label ? styles.at(static_cast<std::size_t>(*label)) : Style::dim, fmt::format("{:<10}", verdict));
}

std::string run_title(const json::object& run) {
  const auto place = field(run, "pr").empty() ? field(run, "branch") : "PR " + field(run, "pr");
  const auto attempt = field(run, "attempt");
  return fmt::format("{}  {}", styled(Style::bold, field(run, "job")),
                     styled(Style::dim, fmt::format("{} {}{}at {}{}, run {}", field(run, "repo"), place,
                                                    place.empty() ? "" : " ", sha_field(run, "commit"),
                                                    attempt == "1" ? "" : ", attempt " + attempt, field(run, "run"))));
}

void print_json(const json::value& value) {
  print(json::serialize(value) + '\n');
}

HttpRequest get(std::string path, Parameters query) {
  std::erase_if(query,
                [](const auto& entry) { return entry.second.empty() || (entry.second == "0" && entry.first != "id"); });
  return {.path = std::move(path), .query = std::move(query)};
}

}  // namespace redcause
