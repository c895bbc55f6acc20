// Reads the value that follows a name, in the syntax of shells, options, JSON, YAML, XML, URLs and source code.
#pragma once

#include <string_view>

#include "scan/match/secrets/names.hpp"

namespace redcause {

struct NamedValue {
  std::string_view name;
  std::string_view secret;            ///< Empty if there is no value, or it is harmless.
  Secrecy next_line = Secrecy::none;  ///< Set if the line ends before the value.
};

/// `part` lies in `line`, and is any part of a name, with or without the marks around it.
NamedValue read_named_value(std::string_view line, std::string_view part);

/// The secret in the line after such a name: YAML's `value: …`, or a value alone.
std::string_view secret_below_name(std::string_view line, Secrecy secrecy);

}  // namespace redcause
