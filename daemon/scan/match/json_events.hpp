// Tools that report in JSON are read as the text that they print otherwise, so that they need no patterns of their own
// and their secrets are found.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace redcause {

/// Rewrites the events of `go test -json` and the diagnostics of Cargo and rustc among these whole lines, each as one
/// line. Returns nothing if there are none.
std::optional<std::string> with_events_as_text(std::string_view lines);

}  // namespace redcause
