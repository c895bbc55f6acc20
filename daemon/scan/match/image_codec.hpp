// Lets `pack` and `unpack` take a prefilter's image.
#pragma once

#include <bit>

#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include "base/codec.hpp"
#include "scan/match/byte_set.hpp"

namespace redcause {

inline void encode(const ByteSet& from, json::value& to) {
  to = json::value_from(std::bit_cast<ByteSet::Words>(from));
}

inline void decode(const json::value& from, ByteSet& to) {
  to = std::bit_cast<ByteSet>(json::value_to<ByteSet::Words>(from));
}

}  // namespace redcause
