#include "service/api/http.hpp"

#include <algorithm>
#include <charconv>

#include <boost/beast/http/status.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "service/engine/allowance.hpp"
#include "store/database.hpp"
#include "views/links.hpp"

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

std::string Request::text(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::string Request::required_text(std::string_view name) const {
  auto value = text(name);
  if (value.empty()) throw InputError{fmt::format("the parameter \"{}\" is missing", name)};
  return value;
}

std::int64_t Request::number(std::string_view name, std::int64_t fallback) const {
  return text(name).empty() ? fallback : required_number(name);
}

std::int64_t Request::required_number(std::string_view name) const {
  const auto digits = required_text(name);
  const auto* end = digits.data() + digits.size();
  std::int64_t value = -1;
  if (std::from_chars(digits.data(), end, value).ptr != end || value < 0) {
    throw InputError{
        fmt::format(R"(the parameter "{}" is "{}"; expected a whole number)", name, printable(digits, 80))};
  }
  return value;
}

std::int64_t Request::limit() const {
  return std::clamp<std::int64_t>(number("limit", 200), 1, max_page_items);
}

std::string Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string Request::target() const {
  auto result = path;
  for (const auto& [name, value] : query) {
    result.append(result.size() == path.size() ? "?" : "&").append(name) += '=' + percent_encoded(value);
  }
  return result;
}

void Request::set_target(std::string_view target) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) throw InputError{"the request's target is not a valid URL; escape its parameters"};
  path = url->path();
  for (const auto& parameter : url->params()) query[parameter.key] = parameter.value;
}

Response page(std::string_view name, boost::json::array items, std::int64_t next) {
  boost::json::object object;
  object[name] = std::move(items);
  object["next"] = next != 0 ? boost::json::value(std::to_string(next)) : boost::json::value{};
  return {.json = std::move(object)};
}

std::string detail_of(const Response& response) {
  const auto* detail = response.json.is_object() ? response.json.get_object().if_contains("detail") : nullptr;
  return detail != nullptr && detail->is_string() ? printable(detail->get_string(), 2000)
                                                  : fmt::format("HTTP status {}", response.status);
}

Response problem(unsigned status, std::string_view detail) {
  namespace http = boost::beast::http;
  const auto title = http::obsolete_reason(static_cast<http::status>(status));
  return {.status = status,
          .json = {{"type", "about:blank"}, {"title", title}, {"status", status}, {"detail", safe_message(detail)}}};
}

Response problem_from_exception() {
  try {
    throw;
  } catch (const Unauthorized& error) {
    return problem(401, error.what());
  } catch (const Forbidden& error) {
    return problem(403, error.what());
  } catch (const TooMuch& error) {
    return problem(429, error.what());
  } catch (const NotFound& error) {
    return problem(404, error.what());
  } catch (const InputError& error) {
    return problem(400, error.what());
  } catch (const StoreError& error) {
    return problem(503, error.what());
  } catch (const std::exception& error) {
    return problem(500, error.what());
  }
}

}  // namespace redcause
