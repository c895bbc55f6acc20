#include "base/http/proxy.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include <arpa/inet.h>

#include "base/http/connection.hpp"
#include "base/program.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

std::string first_set(std::initializer_list<const char*> names) {
  for (const auto* name : names) {
    if (auto value = environment(name); !value.empty()) return value;
  }
  return {};
}

/// An address as ones and zeros. Empty for a name.
std::string bits_of(const std::string& address) {
  std::array<unsigned char, 16> bytes{};
  const bool is_v6 = has(address, ":");
  if (::inet_pton(is_v6 ? AF_INET6 : AF_INET, address.c_str(), bytes.data()) != 1) return {};
  std::string bits;
  for (std::size_t at = 0; at < (is_v6 ? 128U : 32U); ++at)
    bits += (bytes.at(at / 8) & (0x80U >> at % 8)) != 0 ? '1' : '0';
  return bits;
}

bool is_in_network(const std::string& bits, const std::string& network) {
  const auto slash = network.find('/');
  const auto own = bits_of(network.substr(0, slash));
  const auto length = slash == std::string::npos ? own.size() : std::strtoul(&network[slash + 1], nullptr, 10);
  return own.size() == bits.size() && bits.starts_with(own.substr(0, length));
}

bool is_in_domain(const std::string& host, std::string_view domain) {
  domain.remove_prefix(std::min(domain.find_first_not_of("*."), domain.size()));
  return !domain.empty() && ('.' + host).ends_with('.' + std::string{domain});
}

}  // namespace

bool is_exempt_from_proxy(const std::string& host, std::string_view list) {
  auto words = lower(list);
  std::ranges::replace(words, ',', ' ');
  std::istringstream entries{words};
  const auto bits = bits_of(host);
  for (std::string entry; entries >> entry;) {
    if (entry == "*" || (bits.empty() ? is_in_domain(host, entry) : is_in_network(bits, entry))) return true;
  }
  return false;
}

std::optional<Url> proxy_for(const Url& url) {
  // HTTP_PROXY is not read, since a CGI server sets it from a request's header.
  const auto setting = url.is_https ? first_set({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                                    : first_set({"http_proxy", "all_proxy", "ALL_PROXY"});
  if (setting.empty() || url.is_loopback() || is_exempt_from_proxy(url.host, first_set({"no_proxy", "NO_PROXY"})))
    return std::nullopt;
  auto proxy = parse_url(has(setting, "://") ? setting : "http://" + setting);
  if (!proxy || proxy->is_https) throw ConnectionError{"the proxy must be given as http://HOST:PORT"};
  return proxy;
}

}  // namespace redcause
