// A tool describes its parameters as data, from which both its schema and the check of its arguments follow.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "adapters/mcp/answer.hpp"

namespace redcause::mcp {

enum class Type : std::uint8_t { string, integer, boolean };

struct Parameter {
  std::string_view name;
  Type type = Type::string;
  std::string_view description;
  bool required = false;
  std::int64_t least = 1;  ///< These two bound an integer.
  std::int64_t most = (std::int64_t{1} << 53) - 1;
};

class Arguments {
public:
  /// Throws InputError, which names the argument. A null or an empty string counts as missing.
  Arguments(const std::vector<Parameter>& parameters, const boost::json::object& given);

  /// A string or a number as text; empty if it is missing.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t fallback = 0) const;
  [[nodiscard]] bool is_true(std::string_view name) const;

private:
  boost::json::object m_values;
};

struct Tool {
  std::string_view name;
  std::string_view description;
  std::vector<Parameter> parameters;  ///< Every tool also takes `max_bytes`.
  std::function<void(const Arguments&, Answer&)> run;

  /// Its entry in `tools/list`.
  [[nodiscard]] boost::json::object listing() const;
  /// The result of `tools/call`, also where the tool fails.
  [[nodiscard]] boost::json::object call(const boost::json::object& given) const;
};

}  // namespace redcause::mcp
