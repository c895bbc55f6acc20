#include "base/cli/outline.hpp"

#include "base/text.hpp"

namespace redcause {
namespace {

Parameter parameter_of(const Flag& flag) {
  const auto names = split(flag.name, ",");
  return {.names = {names.begin(), names.end()},
          .value = std::holds_alternative<bool*>(flag.value)           ? Parameter::Value::none
                   : std::holds_alternative<std::int64_t*>(flag.value) ? Parameter::Value::number
                                                                       : Parameter::Value::text,
          .help = flag.help,
          .required = flag.required,
          .repeatable = std::holds_alternative<std::vector<std::string>*>(flag.value)};
}

void add_outlines(const Command& command, const std::string& path, std::vector<Outline>& to) {
  Outline outline{.path = path, .command = &command};
  for (const auto& flag : command.flags) {
    (flag.name.starts_with('-') ? outline.options : outline.arguments).push_back(parameter_of(flag));
  }
  outline.options.push_back({.names = {"-h", "--help"}, .help = "Print the help"});
  to.push_back(std::move(outline));
  for (const auto& each : command.subcommands) add_outlines(each, path + ' ' + each.name, to);
}

}  // namespace

std::vector<Outline> outlines_of(const Command& program) {
  std::vector<Outline> outlines;
  add_outlines(program, program.name, outlines);
  return outlines;
}

}  // namespace redcause
