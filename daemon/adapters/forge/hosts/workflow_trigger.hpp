#pragma once

#include <string_view>

namespace redcause::bot {

/// Whether a workflow's file asks for a run on each push to each PR for `target`. The text may be no valid YAML, so
/// this goes by its words and their indentation.
bool runs_on_every_pull(std::string_view text, std::string_view target);

}  // namespace redcause::bot
