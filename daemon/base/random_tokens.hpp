// Tells text that was drawn at random, as keys and tokens are, from text that a person wrote.
#pragma once

#include <string>
#include <string_view>

namespace redcause {

/// Whether most neighbouring characters follow each other as they do in words and numbers.
bool reads_as_words(std::string_view text);

/// Overwrites long random tokens with asterisks, whatever stands around them. Commit hashes, SHA-256 digests, UUIDs,
/// mangled symbols and names made of words are kept.
std::string without_random_tokens(std::string_view text);

}  // namespace redcause
