#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace redcause {

/// Signed, because SQLite's integers are. Stored, so the function must never change.
using Hash = std::int64_t;

/// Chain calls through `seed` to hash several fields.
Hash hash_of(std::string_view text, Hash seed = 0);
Hash hash_of(std::int64_t number, Hash seed);

std::string to_hex(Hash hash);
std::optional<Hash> from_hex(std::string_view text);

}  // namespace redcause
