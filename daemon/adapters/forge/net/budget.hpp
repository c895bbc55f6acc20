#pragma once

#include <boost/describe/class.hpp>

#include "adapters/forge/net/fields.hpp"
#include "base/http/client.hpp"
#include "base/http/url.hpp"

namespace redcause::bot {

/// How many requests a forge has left for us this hour, by our own count and by its headers.
struct Budget {
  struct Allowance {
    std::int64_t limit = 0;
    std::int64_t left = 0;
    Time resets_at = 0;
  };

  Allowance own;
  Allowance told;
  Time paused_until = 0;
  std::int64_t failures_in_a_row = 0;
  /// These two are of this process alone, and are not saved.
  std::int64_t requests_made = 0;
  std::int64_t max_requests = INT64_MAX;

  /// When the next request may go. One that can wait leaves a reserve, which shrinks as the hour runs out.
  [[nodiscard]] Time ready_at(bool can_wait) const;
  [[nodiscard]] bool is_at_max() const { return requests_made >= max_requests; }
  [[nodiscard]] bool has_spare() const { return ready_at(true) <= now(); }

  /// Whether so little is left that even urgent tasks should skip what is optional.
  [[nodiscard]] bool is_nearly_spent() const;

  /// Takes note of an answer, and returns true if it is a refusal for asking too much.
  bool count(const Reply& reply, std::int64_t hourly_limit);
  /// Counts a request that got no answer. After a few in a row, all requests pause.
  void count_outage();
};
BOOST_DESCRIBE_STRUCT(Budget::Allowance, (), (limit, left, resets_at))
BOOST_DESCRIBE_STRUCT(Budget, (), (own, told, paused_until, failures_in_a_row))

}  // namespace redcause::bot
