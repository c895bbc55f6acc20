// Text that cannot be read gives way to a line that says so. It may hold secrets that no pattern would see, and the
// stored log then still shows that something is missing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace redcause {

/// The line, with its LF, that stands for such text. The pattern redcause.unreadable matches it.
std::string unreadable_line(std::string_view cause);

/// Replaces each of these whole lines that is UTF-16. Returns nothing where no line can be.
std::optional<std::string> without_stray_utf16(std::string_view lines);

}  // namespace redcause
