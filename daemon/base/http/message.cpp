#include "base/http/message.hpp"

#include <charconv>

#include <boost/beast/http/status.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <fmt/core.h>

#include "base/http/url.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace redcause {

std::string HttpRequest::text(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::string HttpRequest::required_text(std::string_view name) const {
  auto value = text(name);
  if (value.empty()) throw InputError{fmt::format("the parameter \"{}\" is missing", name)};
  return value;
}

std::int64_t HttpRequest::number(std::string_view name, std::int64_t fallback) const {
  return text(name).empty() ? fallback : required_number(name);
}

std::int64_t HttpRequest::required_number(std::string_view name) const {
  const auto digits = required_text(name);
  const auto* end = digits.data() + digits.size();
  std::int64_t value = -1;
  if (std::from_chars(digits.data(), end, value).ptr != end || value < 0) {
    throw InputError{
        fmt::format(R"(the parameter "{}" is "{}"; expected a whole number)", name, printable(digits, 80))};
  }
  return value;
}

std::string HttpRequest::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string HttpRequest::target() const {
  auto result = path;
  for (const auto& [name, value] : query) {
    result.append(result.size() == path.size() ? "?" : "&").append(name) += '=' + escaped(value);
  }
  return result;
}

void HttpRequest::set_target(std::string_view target) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) throw InputError{"the request's target is not a valid URL; escape its parameters"};
  path = url->path();
  for (const auto& parameter : url->params()) query[parameter.key] = parameter.value;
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

Response problem_for(const std::exception& error) {
  const auto status = dynamic_cast<const Unauthorized*>(&error) != nullptr ? 401U
                      : dynamic_cast<const Forbidden*>(&error) != nullptr  ? 403U
                      : dynamic_cast<const NotFound*>(&error) != nullptr   ? 404U
                      : dynamic_cast<const InputError*>(&error) != nullptr ? 400U
                                                                           : 500U;
  return problem(status, error.what());
}

}  // namespace redcause
