// What a variable's, field's or option's name says of its value.
#pragma once

#include <cstdint>
#include <string_view>

namespace redcause {

/// The surer the name, the less its value has to look like a secret.
enum class Secrecy : std::uint8_t {
  none,        ///< TOKEN_FILE, cache_key
  possible,    ///< SECRET_KEY_BASE, key: only a long random value.
  likely,      ///< token, auth: parsers and compilers use these words too, so any value but words.
  credential,  ///< DEPLOY_TOKEN, apiKey
  password,    ///< Also a short word or a number.
};

/// The name may be in any letter case, with any marks between its words or none.
Secrecy secrecy_of(std::string_view name);

/// Whether it is written as an environment variable is, with no small letter.
bool is_upper_case(std::string_view name);

}  // namespace redcause
