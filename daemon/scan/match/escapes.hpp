#pragma once

#include <string_view>

namespace redcause {

/// Copies whole lines without their terminal escapes, Jenkins console notes and Buildkite timestamps. Colours spelt
/// "^[[31m", as `gh` prints them, go too. `to` has room for all of `lines`. Returns the end of the copy.
char* copy_without_escapes(std::string_view lines, char* to);

}  // namespace redcause
