// What alerts and tickets read from the daemon's windows.
#pragma once

#include <vector>

#include "adapters/forge/net/fields.hpp"

namespace redcause::bot {

/// Makes outside text safe for one place.
using Quote = std::string (*)(std::string_view);
std::string for_forge(std::string_view text);

bool is_open(const json::value& window);
/// Whether it may be no breakage: a flake, or one failure of unknown cause. `run` is the window's.
bool is_doubtful(const json::value& window, const json::value& run);
/// The commits that may have done it, as far as that is known.
json::array suspects_of(const json::value& window);
/// A list of up to `most`, in which each item starts a new line.
std::string failures_of(const json::array& windows, Quote quote, std::size_t most);
/// The first few owners of these windows or flakes, each once.
std::vector<std::string> owners_of(const json::array& things);

}  // namespace redcause::bot
