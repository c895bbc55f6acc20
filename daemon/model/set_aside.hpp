// Failures that a marker in the log has declared harmless. They are not reported, but judging may doubt the marker.
#pragma once

#include "model/failure.hpp"

namespace redcause {

/// The step of their candidates, which no ending has.
constexpr int set_aside_step = -1;

/// Kinds that a passing job seldom prints.
constexpr bool is_worth_doubting(Kind kind) {
  return kind == Kind::test || kind == Kind::compile || kind == Kind::link || kind == Kind::crash;
}

/// Stands for one among the hashes that a run printed. Its own signature there would make noise of the real failure.
inline Hash set_aside_hash(const Failure& failure) {
  return hash_of(failure.subject.empty() ? failure.message : failure.subject, set_aside_step);
}

}  // namespace redcause
