#include "service/fleet/parts.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace redcause {
namespace {

constexpr std::int64_t max_parcel_bytes = std::int64_t{80} << 20U;
/// A link that fails to send a part sends them all again, so none is worth keeping for long.
constexpr Time longest_wait = 6 * hour;

}  // namespace

std::optional<std::string> Parts::add(Database& reader, const Message& message) {
  const auto part = part_in(message.part);
  if (!part) throw InputError{"its Redcause-Part header is not a hash, a number and a count"};
  if ((part->count - 1) * message.size > max_parcel_bytes) {
    throw InputError{fmt::format("it is part of a parcel of over {} MiB", max_parcel_bytes >> 20U)};
  }
  // With the subject in the key, a sender cannot spoil the parcel of one with another right.
  const auto key = hash_of(message.subject, hash_of(part->count, part->parcel));
  auto& [fresh, joined] = m_parcels[key];
  fresh[part->number] = message.data;
  auto stored = joined ? std::vector<std::int64_t>{} : stored_part_numbers(reader, key);
  std::erase_if(stored, [&, &here = fresh](auto number) { return here.contains(number); });
  if (std::ssize(stored) + std::ssize(fresh) < part->count) return std::nullopt;

  const auto here = std::exchange(fresh, {});
  joined = true;
  std::string parcel;
  for (std::int64_t number = 0; number < part->count; ++number) {
    const auto found = here.find(number);
    parcel += found != here.end() ? std::string{found->second} : load_part(reader, key, number);
  }
  if (hash_of(parcel) != part->parcel) throw InputError{"its parts do not make the parcel that they name"};
  return parcel;
}

void Parts::save(Database& db, Channel channel, Time time) const {
  for (const auto& [key, held] : m_parcels) {
    if (held.joined) delete_parts(db, key);
    for (const auto& [number, data] : held.fresh) {
      save_part(db, key, number, channel, time, data);
    }
  }
  delete_parts_before(db, channel, time - longest_wait);
}

}  // namespace redcause
