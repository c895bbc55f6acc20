#pragma once

#include "store/database.hpp"

namespace redcause {

/// How long a connection waits for another's lock.
constexpr int lock_patience_ms = 10'000;

/// The store takes no writes for now, whatever they hold: its disk is full, read-only or failing, or it is locked.
class Unwritable : public StoreError {
public:
  using StoreError::StoreError;
};

}  // namespace redcause
