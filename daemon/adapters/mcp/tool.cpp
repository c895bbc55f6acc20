#include "adapters/mcp/tool.hpp"

#include <algorithm>
#include <array>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace redcause::mcp {
namespace {

namespace json = boost::json;

constexpr std::size_t max_string_bytes = 4096;
constexpr std::int64_t default_answer_bytes = 8000;

std::vector<Parameter> with_max_bytes(std::vector<Parameter> parameters) {
  parameters.push_back({"max_bytes", Type::integer, "The answer's greatest size (default: 8000)", false, 4000, 200000});
  return parameters;
}

json::value checked(const Parameter& parameter, const json::value& value) {
  const auto refusal = [&](std::string_view expected) {
    return InputError{fmt::format(R"(the argument "{}" is {}; expected {})", parameter.name,
                                  printable(json::serialize(value), 80), expected)};
  };
  if (parameter.type == Type::integer) {
    json::error_code error;
    const auto number = value.to_number<std::int64_t>(error);
    if (error || number < parameter.least || number > parameter.most)
      throw refusal(fmt::format("a whole number from {} to {}", parameter.least, parameter.most));
    return number;
  }
  if (parameter.type == Type::boolean) {
    if (!value.is_bool()) throw refusal("true or false");
  } else if (!value.is_string()) {
    throw refusal("a string");
  } else if (const std::string_view text = value.get_string(); text.size() > max_string_bytes || has(text, {"\0", 1})) {
    throw refusal(fmt::format("at most {} bytes, with no NUL", max_string_bytes));
  }
  return value;
}

json::object result_of(std::string_view text, bool is_error) {
  json::array content;
  content.push_back(json::object{{"type", "text"}, {"text", text}});
  return {{"content", std::move(content)}, {"isError", is_error}};
}

}  // namespace

Arguments::Arguments(const std::vector<Parameter>& parameters, const json::object& given) {
  for (const auto& entry : given) {
    const std::string_view name = entry.key();
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
      std::vector<std::string> names;
      names.reserve(parameters.size());
      for (const auto& known : parameters) names.emplace_back(known.name);
      throw InputError{
          fmt::format(R"(there is no argument "{}"; this tool takes {})", printable(name, 80), join(names, ", "))};
    }
    if (!entry.value().is_null() && entry.value() != "") m_values[name] = checked(*parameter, entry.value());
  }
  for (const auto& parameter : parameters) {
    if (parameter.required && !m_values.contains(parameter.name))
      throw InputError{fmt::format(R"(the argument "{}" is missing)", parameter.name)};
  }
}

std::string Arguments::text(std::string_view name) const {
  const auto* value = m_values.if_contains(name);
  if (value == nullptr) return {};
  return value->is_string() ? std::string{value->get_string()} : json::serialize(*value);
}

std::int64_t Arguments::number(std::string_view name, std::int64_t fallback) const {
  return m_values.contains(name) ? m_values.at(name).as_int64() : fallback;
}

bool Arguments::is_true(std::string_view name) const {
  return m_values.contains(name) && m_values.at(name).as_bool();
}

json::object Tool::listing() const {
  static constexpr std::array type_names{"string", "integer", "boolean"};
  json::object properties;
  json::array required;
  for (const auto& parameter : with_max_bytes(parameters)) {
    json::object schema{{"type", type_names.at(static_cast<std::size_t>(parameter.type))},
                        {"description", parameter.description}};
    if (parameter.type == Type::integer) {
      schema["minimum"] = parameter.least;
      schema["maximum"] = parameter.most;
    }
    properties[parameter.name] = std::move(schema);
    if (parameter.required) required.emplace_back(parameter.name);
  }
  json::object object{{"name", name}, {"description", description}};
  object["inputSchema"] = json::object{
      {"type", "object"}, {"properties", properties}, {"required", required}, {"additionalProperties", false}};
  object["annotations"].emplace_object()["readOnlyHint"] = true;
  return object;
}

json::object Tool::call(const json::object& given) const {
  try {
    const Arguments arguments{with_max_bytes(parameters), given};
    Answer answer{static_cast<std::size_t>(arguments.number("max_bytes", default_answer_bytes))};
    run(arguments, answer);
    return result_of(answer.text(), false);
  } catch (const std::exception& error) {
    return result_of(printable(safe_message(error.what()), 1000), true);
  }
}

}  // namespace redcause::mcp
