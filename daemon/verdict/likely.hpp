#pragma once

#include <string>
#include <utility>

#include "model/verdict.hpp"

namespace redcause {

/// Keeps an excuse, but takes its proof away. `to_prove` says why, and what would prove it.
inline void make_only_likely(Decision& decision, std::string to_prove) {
  decision.proven = false;
  decision.provisional = true;
  decision.blame = reassuring_blame;
  decision.to_prove = std::move(to_prove);
}

}  // namespace redcause
