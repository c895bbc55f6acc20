#pragma once

#include "model/event.hpp"

namespace redcause {

enum class Relatedness : std::uint8_t {
  close,  ///< The change touches the failing file or its namesake, as pool.py is for test_pool.py.
  near,   ///< It shares the folder, or there is no telling.
  far,
};

Relatedness relatedness(const Files& changed, const Failure& failure);

/// Whether the change edits what decides a job's downloads and set-up.
bool touches_ci_or_dependencies(const Files& changed);

}  // namespace redcause
