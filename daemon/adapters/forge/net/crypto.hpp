// Only its .cpp knows OpenSSL.
#pragma once

#include <string>
#include <string_view>

namespace redcause::bot {

std::string hmac_sha256(std::string_view key, std::string_view text);
/// Takes the same time wherever they differ.
bool is_same_secret(std::string_view a, std::string_view b);

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);
/// Empty if it is not Base64.
std::string from_base64(std::string_view text);

/// A JSON web token, signed with RS256. Throws InputError if `pem` is not an RSA private key.
std::string signed_token(std::string_view claims, std::string_view pem);

}  // namespace redcause::bot
