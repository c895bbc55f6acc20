// Text from logs and events enters Markdown only through these, as code: there it mentions nobody and links nowhere.
// It is bound for a forge, so long random tokens are hidden too, in case no pattern knew them for secrets.
#pragma once

#include <string>
#include <string_view>

#include "model/failure.hpp"

namespace redcause::markdown {

/// Inline code on one line, cut at `limit` bytes.
std::string code(std::string_view text, std::size_t limit = 300);

/// One of our own sentences, in which all outside text stands between backticks.
std::string sentence(std::string_view text);

/// A fenced block at the start of a line.
std::string block(std::string_view language, std::string_view lines);

/// A block whose lines each start with their number, so that no bot takes one for a command.
std::string excerpt(const Excerpt& excerpt, LineNumber focus);

/// `label` is our own. Empty unless the URL is http or https.
std::string link(std::string_view label, std::string_view url);

/// For a URL from an event. Empty too if its query has a random token, which may be a secret.
std::string outside_link(std::string_view label, std::string_view url);

}  // namespace redcause::markdown
