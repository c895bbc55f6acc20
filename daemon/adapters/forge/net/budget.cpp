#include "adapters/forge/net/budget.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace redcause::bot {
namespace {

Time ready_time(const Budget::Allowance& allowance, bool can_wait) {
  const auto [limit, left, resets_at] = allowance;
  if (limit == 0 || left <= 0) return resets_at;
  if (!can_wait) return 0;
  // A task that can wait leaves a reserve: a tenth of the limit, plus up to half of it, shrinking as the reset nears.
  return resets_at - std::max<Time>(left - limit / 10, 0) * 2 * hour / limit;
}

}  // namespace

Time Budget::ready_at(bool can_wait) const {
  if (is_at_max()) return now() + hour;
  return std::max({paused_until, ready_time(own, can_wait), ready_time(told, can_wait)});
}

bool Budget::is_nearly_spent() const {
  const auto is_low = [](const Allowance& one) { return one.resets_at > now() && one.left <= one.limit / 10; };
  return is_at_max() || is_low(own) || is_low(told);
}

bool Budget::count(const Reply& reply, std::int64_t hourly_limit) {
  const auto number = [&](std::string_view name) { return leading_number(reply.header(name)); };
  if (own.resets_at <= now() || own.limit != hourly_limit) own = {hourly_limit, hourly_limit, now() + hour};
  if (reply.status != 304) --own.left;
  ++requests_made;
  if (const auto limit = number("x-ratelimit-limit"); limit > 0) {
    told = {limit, number("x-ratelimit-remaining"), std::min(number("x-ratelimit-reset"), now() + hour)};
  }

  const bool spent = told.limit > 0 && told.left == 0 && told.resets_at > now();
  const auto wait = number("retry-after");
  const bool refused =
      reply.status == 429 || (reply.status == 403 && (spent || wait > 0 || has(lower(reply.body), "rate limit")));
  if (reply.status >= 500) {
    count_outage();
  } else if (!refused) {
    failures_in_a_row = 0;
  } else if (wait == 0 && !spent) {
    paused_until = now() + (minute << std::min<std::int64_t>(failures_in_a_row++, 5));
  }
  // The clock counts whole seconds, so one more makes sure that the wait is long enough.
  if (wait > 0 && !reply.ok()) paused_until = now() + std::min(wait, day) + 1;
  return refused;
}

void Budget::count_outage() {
  if (++failures_in_a_row > 3) paused_until = now() + (Time{1} << std::min<std::int64_t>(failures_in_a_row - 3, 6));
}

}  // namespace redcause::bot
