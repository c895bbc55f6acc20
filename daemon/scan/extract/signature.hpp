// Signatures are stored, so a change here needs `redcause reclassify`.
#pragma once

#include <string>
#include <string_view>

#include "model/failure.hpp"

namespace redcause {

enum class Numbers : std::uint8_t { mask, keep_small };

/// The text without what changes from run to run: numbers, addresses, ids, temporary names and absolute folders.
std::string masked(std::string_view text, Numbers numbers = Numbers::mask);

/// A path relative to the checkout, as far as the workspace folders of CI systems show it.
std::string checkout_path(std::string_view path);

/// The last two parts of a path.
std::string_view folder_and_name(std::string_view path);

/// A quick test, which is true only if `printable` would leave the text as it is.
bool is_plain(std::string_view text, std::size_t limit = 500);

/// Separates the reasons in the message of a test that failed for several, until `shorten` is called.
constexpr char reason_separator = '\n';

/// Cuts a signed failure's message to what people read. Masking comes first, or the cut would move with every number.
void shorten(Failure& failure);

/// Sets `signature` and `variant` from the kind, subject and message.
void sign(Failure& failure);

}  // namespace redcause
