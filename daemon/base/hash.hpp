#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace redcause {

/// Signed, because SQLite's integers are. Stored, so the function must never change.
using Hash = std::int64_t;

/// Chain calls through `seed` to hash several fields.
Hash hash_of(std::string_view text, Hash seed = 0);
Hash hash_of(std::int64_t number, Hash seed);

/// Hashes a text that comes in parts, whatever their sizes.
class Hasher {
public:
  Hasher();
  void add(std::string_view text);
  [[nodiscard]] Hash result() const;

private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };
  std::unique_ptr<XXH3_state_s, Free> m_state;
};

std::string to_hex(Hash hash);
std::optional<Hash> from_hex(std::string_view text);

}  // namespace redcause
