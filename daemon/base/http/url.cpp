#include "base/http/url.hpp"

#include <cstdint>
#include <cstdlib>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url.hpp>
#include <fmt/core.h>
#include <openssl/evp.h>

#include "base/text.hpp"

namespace redcause {
namespace {

namespace urls = boost::urls;

/// Servers send URLs with spaces and the like left unescaped.
std::string made_valid(std::string_view url) {
  constexpr auto allowed = urls::pchars + urls::grammar::lut_chars{"/?#%"};
  const auto path = url.find_first_of("/?#", has(url, "://") ? url.find("://") + 3 : 0);
  std::string valid;
  for (std::size_t at = 0; at < url.size(); ++at) {
    const char c = url[at];
    const bool encloses_address = at < path && (c == '[' || c == ']');
    valid += allowed(c) || encloses_address ? std::string{c} : escaped({&c, 1});
  }
  return valid;
}

std::string basic_login(const std::string& user_and_password) {
  std::basic_string<unsigned char> encoded((user_and_password.size() + 2) / 3 * 4, 0);
  EVP_EncodeBlock(encoded.data(), reinterpret_cast<const unsigned char*>(user_and_password.data()),
                  static_cast<int>(user_and_password.size()));
  return "Basic " + std::string{encoded.begin(), encoded.end()};
}

}  // namespace

std::string Url::host_and_port() const {
  return has(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string Url::origin() const {
  return (is_https ? "https://" : "http://") + host_and_port();
}

bool Url::is_loopback() const {
  return host == "localhost" || host == "127.0.0.1" || host == "::1";
}

std::optional<Url> parse_url(std::string_view text) {
  const auto valid = made_valid(text);
  const auto parsed = urls::parse_uri(valid);
  if (!parsed || parsed->host().empty() || has(parsed->encoded_host(), "%")) return std::nullopt;
  const bool is_https = parsed->scheme_id() == urls::scheme::https;
  if (!is_https && parsed->scheme_id() != urls::scheme::http) return std::nullopt;
  const std::string digits{parsed->port()};
  const auto usual_port = is_https ? 443UL : 80UL;
  const auto port = digits.empty() ? usual_port : std::strtoul(digits.c_str(), nullptr, 10);
  if (port == 0 || port > UINT16_MAX) return std::nullopt;
  Url url{.is_https = is_https,
          .host = lower(parsed->host_address()),
          .port = std::to_string(port),
          .authority = std::string{parsed->encoded_host_and_port()},
          .target = std::string{parsed->encoded_path()}};
  if (url.target.empty()) url.target = "/";
  if (parsed->has_query()) url.target += '?' + std::string{parsed->encoded_query()};
  if (parsed->has_userinfo()) url.login = basic_login(parsed->user() + ':' + parsed->password());
  return url;
}

std::string resolve_url(std::string_view base, std::string_view link) {
  auto to = made_valid(link);
  // Resolving also normalises, which could break a signature in the query.
  if (urls::parse_uri(to)) return to;
  const auto from = made_valid(base);
  const auto page = urls::parse_uri(from);
  const auto reference = urls::parse_uri_reference(to);
  urls::url result;
  return page && reference && urls::resolve(*page, *reference, result) ? std::string{result.buffer()} : "";
}

std::string origin_of(std::string_view url) {
  const auto parsed = parse_url(url);
  return parsed ? parsed->origin() : "";
}

bool is_private_channel(std::string_view url) {
  const auto parsed = parse_url(url);
  return parsed && (parsed->is_https || parsed->is_loopback());
}

std::string escaped(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

}  // namespace redcause
