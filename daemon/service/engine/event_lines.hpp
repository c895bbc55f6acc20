#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "model/failure.hpp"
#include "scan/source/log_archive.hpp"

namespace redcause {

/// Puts "name:line: " before any InputError that `action` throws.
template <class Action>
auto at_line(std::string_view name, LineNumber line, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError{std::string{name}.append(":").append(std::to_string(line)).append(": ").append(error.what())};
  }
}

/// Calls `visit(line, number)` for each line that is not blank, where the first has the number `first`.
template <class Visit>
void for_each_event_line(std::string_view text, LineNumber first, Visit visit) {
  for (auto number = first; !text.empty(); ++number) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!trim(without_bom(line)).empty()) visit(line, number);
  }
}

/// Reads a file of events, which may be compressed, in blocks of whole lines.
class EventFile {
public:
  struct Block {
    std::string text;
    LineNumber first = 1;
  };

  EventFile(const std::filesystem::path& path, std::string name);

  std::optional<Block> next();

private:
  std::string m_name;
  LogArchive m_archive;
  bool m_open;
  Block m_rest;
};

}  // namespace redcause
