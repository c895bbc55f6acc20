#include "base/hash.hpp"

#include <charconv>

#include <fmt/core.h>
#include <xxhash.h>

namespace redcause {

Hash hash_of(std::string_view text, Hash seed) {
  return static_cast<Hash>(XXH3_64bits_withSeed(text.data(), text.size(), static_cast<std::uint64_t>(seed)));
}

Hash hash_of(std::int64_t number, Hash seed) {
  return static_cast<Hash>(XXH3_64bits_withSeed(&number, sizeof number, static_cast<std::uint64_t>(seed)));
}

void Hasher::Free::operator()(XXH3_state_s* state) const {
  XXH3_freeState(state);
}

Hasher::Hasher() : m_state{XXH3_createState()} {
  if (!m_state) throw std::bad_alloc{};
  XXH3_64bits_reset(m_state.get());
}

void Hasher::add(std::string_view text) {
  XXH3_64bits_update(m_state.get(), text.data(), text.size());
}

Hash Hasher::result() const {
  return static_cast<Hash>(XXH3_64bits_digest(m_state.get()));
}

std::string to_hex(Hash hash) {
  return fmt::format("{:016x}", static_cast<std::uint64_t>(hash));
}

std::optional<Hash> from_hex(std::string_view text) {
  std::uint64_t value = 0;
  const auto* end = text.data() + text.size();
  if (text.size() != 16 || std::from_chars(std::to_address(text.begin()), end, value, 16).ptr != end)
    return std::nullopt;
  return static_cast<Hash>(value);
}

}  // namespace redcause
