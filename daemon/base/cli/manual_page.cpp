#include <algorithm>
#include <cctype>
#include <span>

#include <fmt/core.h>

#include "base/cli/outline.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::string_view ending = R"(.SH EXIT STATUS
.TP
.B 0
The command did its job, whatever it found.
.TP
.B 1
The answer is no, as when a check fails.
.TP
.B 2
Bad usage or input.
.TP
.B 3
It could not finish.
.PP
A command that wraps another exits as that one does.
.SH SEE ALSO
The manual is in
.I share/doc/redcause
below the installation's prefix, such as
.IR /usr .
)";

/// Roff would take some of these as requests, and print others in forms that cannot be pasted into a shell.
std::string escaped(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\': result += "\\e"; break;
      case '-': result += "\\-"; break;
      case '\'': result += "\\(aq"; break;
      case '`': result += "\\(ga"; break;
      case '\n': result += ' '; break;
      default: result += c;
    }
  }
  return result;
}

std::string sentence(std::string_view text) {
  return escaped(text) + (text.ends_with('.') ? "\n" : ".\n");
}

std::string heading(std::string_view title) {
  std::string capitals{title};
  std::ranges::transform(capitals, capitals.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return ".SH " + escaped(capitals) + '\n';
}

std::string option_text(const Parameter& option) {
  const auto* value = option.value == Parameter::Value::number ? " \\fINUMBER\\fR"
                      : option.value == Parameter::Value::text ? " \\fITEXT\\fR"
                                                               : "";
  return fmt::format("\\fB{}\\fR{}", escaped(join(option.names, ", ")), value);
}

std::string argument_text(const Parameter& argument) {
  return fmt::format("\\fI{}\\fR{}", escaped(argument.names.front()), argument.repeatable ? "..." : "");
}

std::string synopsis(const Outline& outline) {
  auto text = fmt::format("\\fB{}\\fR", escaped(outline.path));
  for (const auto& option : outline.options) {
    if (option.required) text += ' ' + option_text(option);
  }
  text += " [\\fIOPTION\\fR]...";
  for (const auto& argument : outline.arguments) {
    text += argument.required ? ' ' + argument_text(argument) : " [" + argument_text(argument) + ']';
  }
  if (!outline.command->subcommands.empty()) text += outline.command->run ? " [\\fICOMMAND\\fR]" : " \\fICOMMAND\\fR";
  return text + '\n';
}

std::string parameters(const Outline& outline, bool with_help) {
  std::string text;
  for (const auto& argument : outline.arguments) {
    text += fmt::format(".TP\n{}\n{}", argument_text(argument), sentence(argument.help));
  }
  for (const auto& option : outline.options) {
    if (with_help || option.names.back() != "--help") {
      text += fmt::format(".TP\n{}\n{}", option_text(option), sentence(option.help));
    }
  }
  return text;
}

}  // namespace

std::string manual_page(const Command& program, std::string_view version) {
  const auto outlines = outlines_of(program);
  std::string summary = program.help;
  summary.front() = to_lower(summary.front());
  if (summary.ends_with('.')) summary.pop_back();
  auto page = fmt::format(".TH {0} 1 \"\" \"redcause {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}",
                          escaped(program.name), version, escaped(summary), synopsis(outlines.front()));
  page += fmt::format(".SH DESCRIPTION\n{}.SH OPTIONS\n{}", sentence(program.help), parameters(outlines.front(), true));
  std::string_view group;
  for (const auto& outline : std::span{outlines}.subspan(1)) {
    const bool is_top_level = outline.path == program.name + ' ' + outline.command->name;
    if (is_top_level && group != outline.command->group) {
      group = outline.command->group;
      page += heading(group);
    }
    page += fmt::format(".SS {}\n{}.PP\n{}{}", escaped(outline.path.substr(program.name.size() + 1)), synopsis(outline),
                        sentence(outline.command->help), parameters(outline, false));
    if (const auto& example = outline.command->example; !example.empty()) {
      page += fmt::format(".PP\nExample: \\fB{}\\fR\n", escaped(example));
    }
  }
  return page + std::string{ending};
}

}  // namespace redcause
