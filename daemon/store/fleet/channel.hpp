#pragma once

#include <array>
#include <cstdint>

#include "base/enums.hpp"

namespace redcause {

/// Each has a stream of its own, so that no fact waits behind a log. The values are stored.
enum class Channel : std::uint8_t { facts, logs };
BOOST_DESCRIBE_ENUM(Channel, facts, logs)

inline constexpr std::array channels{Channel::facts, Channel::logs};

}  // namespace redcause
