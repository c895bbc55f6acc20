// A program's commands and flags as plain text, from which its manual page and its completions are written.
#pragma once

#include "base/cli/command.hpp"

namespace redcause {

struct Parameter {
  enum class Value : std::uint8_t { none, number, text };

  std::vector<std::string> names;  ///< "-i" and "--ignore-case", or "LOG".
  Value value = Value::none;
  std::string help;
  bool required = false;
  bool repeatable = false;
};

struct Outline {
  std::string path;  ///< "redcause patterns check".
  const Command* command = nullptr;
  std::vector<Parameter> options;
  std::vector<Parameter> arguments;
};

/// The program, and then each command before its subcommands. They point into `program`.
std::vector<Outline> outlines_of(const Command& program);

/// In roff, for section 1.
std::string manual_page(const Command& program, std::string_view version);

/// `shell` is bash, zsh or fish. Throws InputError for any other.
std::string completions(const Command& program, std::string_view shell);

}  // namespace redcause
