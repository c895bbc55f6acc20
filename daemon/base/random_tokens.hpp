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

/// Some access tokens look just like a commit's hash. So 40 hex digits are cut to their first 12 where their line
/// suggests a token. That is enough to name a commit, and too little to sign in.
std::string with_hex_tokens_cut(std::string_view text);
/// The same in Markdown, where only code is quoted from logs. Links keep their targets.
std::string with_hex_tokens_cut_in_code(std::string_view markdown);

}  // namespace redcause
