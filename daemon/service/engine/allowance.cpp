#include "service/engine/allowance.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace redcause {

void Allowances::spend(const std::string& holder, std::int64_t bytes, int daily_mib) {
  const auto daily = static_cast<double>(daily_mib) * (1 << 20);
  const std::lock_guard lock{m_mutex};
  const auto now = std::chrono::steady_clock::now();
  auto& spent = m_spent[holder];
  const std::chrono::duration<double, std::chrono::days::period> passed = now - std::exchange(spent.at, now);
  spent.bytes = std::max(spent.bytes - passed.count() * daily, 0.0);
  if (spent.bytes >= daily) {
    throw TooMuch{fmt::format("the {} has sent its {} MiB for a day; see job_mib_per_day in the configuration", holder,
                              daily_mib)};
  }
  spent.bytes += static_cast<double>(bytes);
}

}  // namespace redcause
