#include "scan/match/json_events.hpp"

#include <algorithm>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr auto npos = std::string_view::npos;

const json::value& member(const json::value& object, std::string_view name) {
  static const json::value none;
  const auto* found = object.is_object() ? object.get_object().if_contains(name) : nullptr;
  return found != nullptr ? *found : none;
}

std::string_view text_of(const json::value& object, std::string_view name) {
  const auto* text = member(object, name).if_string();
  return text != nullptr ? std::string_view{*text} : "";
}

std::int64_t number_of(const json::value& object, std::string_view name) {
  const auto* number = member(object, name).if_int64();
  return number != nullptr ? *number : 0;
}

/// Packages run side by side, so each is a stream. An event with no output repeats what a line has said.
std::optional<std::string> go_event(const json::value& event) {
  const auto built = text_of(event, "ImportPath");
  const auto package = built.empty() ? text_of(event, "Package") : built.substr(0, built.find(' '));
  if (text_of(event, "Action").empty()) return std::nullopt;
  auto output = text_of(event, "Output");
  if (output.empty()) return "";
  if (output.ends_with('\n')) output.remove_suffix(1);
  if (package.empty() || !built.empty()) return std::string{output};
  // `go test -v` says on a line of its own which of several parallel tests is speaking.
  const auto test = text_of(event, "Test");
  const bool is_logged = !test.empty() && output.starts_with(' ') && has(output.substr(0, output.find(": ")), ".go:") &&
                         !has(trim(output.substr(0, output.find(".go:"))), " ");
  return is_logged ? fmt::format("[{}] === NAME  {}{}", package, test, output)
                   : fmt::format("[{}] {}", package, output);
}

/// As `--message-format=short` prints it.
std::optional<std::string> rustc_diagnostic(const json::value& diagnostic) {
  const auto level = text_of(diagnostic, "level");
  if (level.empty()) return std::nullopt;
  const auto code = text_of(member(diagnostic, "code"), "code");
  auto text = code.starts_with('E') ? fmt::format("{}[{}]", level, code) : std::string{level};
  text.append(": ").append(text_of(diagnostic, "message"));
  if (const auto* spans = member(diagnostic, "spans").if_array()) {
    for (const auto& span : *spans) {
      if (member(span, "is_primary") != true) continue;
      const auto label = text_of(span, "label");
      return fmt::format("{}:{}:{}: {}{}{}", text_of(span, "file_name"), number_of(span, "line_start"),
                         number_of(span, "column_start"), text, label.empty() ? "" : ": ", label);
    }
  }
  // A linker's own words are in the notes.
  if (const auto* notes = member(diagnostic, "children").if_array()) {
    for (const auto& note : *notes) text.append("\r  = note: ").append(text_of(note, "message"));
  }
  return text;
}

bool starts_an_event(std::string_view text) {
  return text.starts_with(R"({"Time":")") || text.starts_with(R"({"Action":")") ||
         text.starts_with(R"({"ImportPath":")") || text.starts_with(R"({"reason":"compiler-message")") ||
         text.starts_with(R"({"$message_type":"diagnostic")");
}

std::size_t find_event(std::string_view text, std::size_t from = 0) {
  auto start = text.find('{', from);
  while (start != npos && !starts_an_event(text.substr(start))) start = text.find('{', start + 1);
  return start;
}

/// `line` starts with what may be an event, and has no LF. Colours and a CR may follow it.
std::optional<std::string> as_text(std::string_view line) {
  const auto end = line.rfind('}') + 1;
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  json::monotonic_resource memory;
  boost::system::error_code error;
  const auto event = json::parse(line.substr(0, end), error, &memory, options);
  if (error) return std::nullopt;
  auto text = line.starts_with(R"({"reason")") ? rustc_diagnostic(member(event, "message"))
              : line.starts_with(R"({"$)")     ? rustc_diagnostic(event)
                                               : go_event(event);
  if (!text) return std::nullopt;
  std::ranges::replace(*text, '\n', '\r');
  // An event that this one quotes must not be rewritten when the stored log is read.
  for (auto inner = find_event(*text); inner != npos; inner = find_event(*text, inner)) (*text)[inner + 1] = '\'';
  return text->append(line.substr(end));
}

}  // namespace

std::optional<std::string> with_events_as_text(std::string_view lines) {
  std::string result;
  std::size_t copied = 0;
  for (auto start = find_event(lines); start != npos;) {
    const auto end = lines.find('\n', start);
    if (const auto text = as_text(lines.substr(start, end - start))) {
      result.append(lines.substr(copied, start - copied)).append(*text);
      copied = end;
    }
    start = find_event(lines, end);
  }
  if (copied == 0) return std::nullopt;
  return result.append(lines.substr(copied));
}

}  // namespace redcause
