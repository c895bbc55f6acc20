#pragma once

#include "base/http/url.hpp"

namespace redcause {

/// The proxy that `https_proxy`, `http_proxy` or `all_proxy` names, unless `no_proxy` lists the host or it is this
/// machine. Throws ConnectionError for a proxy that does not speak plain HTTP.
std::optional<Url> proxy_for(const Url& url);

/// Whether a `no_proxy` list of domains, addresses and networks such as 10.0.0.0/8 covers a host.
bool is_exempt_from_proxy(const std::string& host, std::string_view list);

}  // namespace redcause
