#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace redcause {

/// An http or https URL, in the parts that a request needs.
struct Url {
  bool is_https = false;
  std::string host;  ///< In lower case, and an IPv6 address without its brackets.
  std::string port;
  std::string authority;  ///< For the header `Host`.
  std::string target;     ///< The path and the query, escaped.
  std::string login;      ///< The URL's user and password as a header's value, if it has them.

  [[nodiscard]] std::string host_and_port() const;
  /// "https://host:443".
  [[nodiscard]] std::string origin() const;
  [[nodiscard]] bool is_loopback() const;
};

/// Nothing if it is no http or https URL.
std::optional<Url> parse_url(std::string_view text);
/// Where a link on the page `base` leads. Empty if either is not valid.
std::string resolve_url(std::string_view base, std::string_view link);

/// Empty if it is no http or https URL.
std::string origin_of(std::string_view url);
/// Whether a secret may be sent there: over TLS, or to this machine.
bool is_private_channel(std::string_view url);
/// For one segment of a path, or one parameter.
std::string escaped(std::string_view text);

}  // namespace redcause
