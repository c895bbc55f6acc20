#pragma once

#include <cstdint>

#include "base/enums.hpp"

namespace redcause {

/// Who vouches for a fact, least trusted first. It is set where the fact enters, from the sender's rights or the file's
/// owner, and an event's `source` field can only lower it.
enum class Trust : std::uint8_t { job, forge, operator_ };  // NOLINT(readability-identifier-naming)
BOOST_DESCRIBE_ENUM(Trust, job, forge, operator_)

/// A job runs the code under test, so what it says excuses nothing.
constexpr bool is_trusted(Trust trust) {
  return trust > Trust::job;
}

}  // namespace redcause
