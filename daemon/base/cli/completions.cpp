// The tables do not say which texts are paths, so every text completes as a file's name.
#include <algorithm>

#include <fmt/core.h>

#include "base/cli/outline.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

using Value = Parameter::Value;

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

/// For bash and zsh.
std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? "'\\''" : std::string{c};
  return result + '\'';
}

std::string fish_quotes(std::string_view text) {
  return '\'' + with_backslashes(text, "\\'") + '\'';
}

std::string function_name(std::string path) {
  std::ranges::replace(path, ' ', '_');
  return '_' + path;
}

bool wraps_a_command(const Outline& outline) {
  return !outline.arguments.empty() && outline.arguments.back().names.front() == "COMMAND";
}

std::string option_names(const Outline& outline, Value value) {
  std::vector<std::string> names;
  for (const auto& option : outline.options) {
    if (option.value == value) names.insert(names.end(), option.names.begin(), option.names.end());
  }
  return join(names, " ");
}

std::string for_bash(const std::vector<Outline>& outlines) {
  std::string cases;
  for (const auto& outline : outlines) {
    std::vector<std::string> commands;
    commands.reserve(outline.command->subcommands.size());
    for (const auto& each : outline.command->subcommands) commands.push_back(each.name);
    cases += fmt::format("    '{}') commands='{}' switches='{}' numbers='{}' texts='{}' rest={} ;;\n", outline.path,
                         join(commands, " "), option_names(outline, Value::none), option_names(outline, Value::number),
                         option_names(outline, Value::text),
                         wraps_a_command(outline)    ? "command"
                         : outline.arguments.empty() ? "none"
                                                     : "files");
  }
  return fmt::format(R"sh(# bash completion for {0}
{1}_table() {{
  case $1 in
{2}  esac
}}

{1}() {{
  local path={0} commands switches numbers texts rest word i
  COMPREPLY=()
  {1}_table "$path"
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${{COMP_WORDS[i]}}
    if [[ $word == -- ]]; then
      if [[ $rest == command ]] && declare -F _command_offset >/dev/null; then
        _command_offset $((i + 1))
      else
        compopt -o default
      fi
      return 0
    elif [[ $word == -* && " $numbers $texts " == *" $word "* ]]; then
      [[ ${{COMP_WORDS[i + 1]}} == = ]] && i=$((i + 1))
      if ((++i >= COMP_CWORD)); then
        [[ " $texts " == *" $word "* ]] && compopt -o default
        return 0
      fi
    elif [[ " $commands " == *" $word "* ]]; then
      path+=" $word"
      {1}_table "$path"
    fi
  done
  if [[ $2 != -* && -n $commands ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$2")
  elif [[ $2 != -* && $rest == files ]]; then
    compopt -o default
  else
    mapfile -t COMPREPLY < <(compgen -W "$switches $numbers $texts" -- "$2")
  fi
}}

complete -F {1} {0}
)sh",
                     outlines.front().path, function_name(outlines.front().path), cases);
}

std::vector<std::string> zsh_specifications(const Outline& outline) {
  std::vector<std::string> all;
  for (const auto& option : outline.options) {
    const auto* value = option.value == Value::number ? ":number: " : option.value == Value::text ? ":text:_files" : "";
    for (const auto& name : option.names) {
      all.push_back(in_quotes(fmt::format("{}{}{}[{}]{}", option.repeatable ? "*" : "", name,
                                          option.value == Value::none ? "" : "=",
                                          with_backslashes(option.help, "\\[]:"), value)));
    }
  }
  for (const auto& argument : outline.arguments) {
    all.push_back(wraps_a_command(outline)
                      ? "'*:::command:_normal'"
                      : fmt::format("'{}:{}:{}'", argument.repeatable ? "*" : "", argument.names.front(),
                                    argument.value == Value::number ? " " : "_files"));
  }
  return all;
}

std::string for_zsh(const std::vector<Outline>& outlines) {
  auto script = fmt::format("#compdef {}\n", outlines.front().path);
  for (const auto& outline : outlines) {
    const auto name = function_name(outline.path);
    const auto specifications = join(zsh_specifications(outline), " \\\n    ");
    std::string commands;
    for (const auto& each : outline.command->subcommands)
      commands += "    " + in_quotes(each.name + ':' + each.help) + '\n';
    script += commands.empty() ? fmt::format("\n{}() {{\n  _arguments -S \\\n    {}\n}}\n", name, specifications)
                               : fmt::format(R"sh(
{0}() {{
  local curcontext=$curcontext state state_descr line commands=(
{1}  )
  local -A opt_args
  _arguments -C \
    {2} \
    ':command:->command' '*::argument:->argument' && return
  case $state in
    command) _describe command commands ;;
    argument) (( $+functions[{0}_$words[1]] )) && {0}_$words[1] ;;
  esac
}}
)sh",
                                             name, commands, specifications);
  }
  // As a file in fpath, it is the body of the function. When it is sourced, it has to register itself.
  return script + fmt::format("\nif [[ $funcstack[1] == {0} ]]; then {0} \"$@\"; else compdef {0} {1}; fi\n",
                              function_name(outlines.front().path), outlines.front().path);
}

std::string for_fish(const std::vector<Outline>& outlines) {
  const auto& program = outlines.front().path;
  const auto is_at = '_' + function_name(program) + "_is_at";
  std::string paths;
  std::string rules;
  for (const auto& outline : outlines) {
    paths += ' ' + fish_quotes(outline.path);
    const auto start = fmt::format("complete -c {} -n '{} {}'", program, is_at, outline.path);
    if (outline.arguments.empty()) rules += start + " -f\n";
    for (const auto& each : outline.command->subcommands) {
      rules += fmt::format("{} -a {} -d {}\n", start, each.name, fish_quotes(each.help));
    }
    for (const auto& option : outline.options) {
      rules += start;
      for (const auto& name : option.names)
        rules += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (option.value != Value::none) rules += option.value == Value::number ? " -x" : " -rF";
      rules += " -d " + fish_quotes(option.help) + '\n';
    }
  }
  return fmt::format(R"sh(# fish completion for {0}
function {1}
    set -l path {0}
    for word in (commandline -opc)[2..]
        contains -- "$path $word"{2}; and set path "$path $word"
    end
    test "$path" = "$argv"
end

{3})sh",
                     program, is_at, paths, rules);
}

}  // namespace

std::string completions(const Command& program, std::string_view shell) {
  const auto outlines = outlines_of(program);
  if (equal_caseless(shell, "bash")) return for_bash(outlines);
  if (equal_caseless(shell, "zsh")) return for_zsh(outlines);
  if (equal_caseless(shell, "fish")) return for_fish(outlines);
  throw InputError{
      fmt::format("there are no completions for \"{}\"; expected bash, zsh or fish", printable(shell, 60))};
}

}  // namespace redcause
