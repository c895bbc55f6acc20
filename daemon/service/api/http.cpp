#include "service/api/http.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "service/engine/allowance.hpp"
#include "store/database.hpp"

namespace redcause {

bool Rights::covers(std::string_view repo) const {
  return std::ranges::any_of(repos, [&](const auto& glob) { return glob_matches(glob, repo); });
}

bool Rights::covers_all() const {
  return std::ranges::count(repos, "*") > 0;
}

void Rights::require(std::string_view repo) const {
  if (!covers(repo)) refuse("use the repository " + printable(repo, 200));
}

void Rights::refuse(std::string_view what) const {
  if (anonymous) throw Unauthorized{fmt::format("a token is needed to {}", what)};
  const auto* help = holder.starts_with("user ") && !has(what, ";") ? "; see readers in the configuration" : "";
  throw Forbidden{fmt::format("the {} may not {}{}", holder, what, help)};
}

std::int64_t Request::limit() const {
  return std::clamp<std::int64_t>(number("limit", 200), 1, max_page_items);
}

Response page(std::string_view name, boost::json::array items, std::int64_t next) {
  boost::json::object object;
  object[name] = std::move(items);
  object["next"] = next != 0 ? boost::json::value(std::to_string(next)) : boost::json::value{};
  return {.json = std::move(object)};
}

Response problem_from_exception() {
  try {
    throw;
  } catch (const TooMuch& error) {
    return problem(429, error.what());
  } catch (const StoreError& error) {
    return problem(503, error.what());
  } catch (const std::exception& error) {
    return problem_for(error);
  }
}

}  // namespace redcause
