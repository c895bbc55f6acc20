#pragma once

#include <functional>
#include <string_view>

#include "model/failure.hpp"

namespace redcause {

/// Hears what became of each match, for `patterns why` and for samples. May be empty.
using Trace = std::function<void(LineNumber line, std::string_view pattern, std::string_view what)>;

/// What a trace hears first about any line that a pattern took.
constexpr std::string_view trace_matched = "matched";

}  // namespace redcause
