#include "base/http/client.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "base/http/connection.hpp"
#include "base/http/proxy.hpp"
#include "base/http/reply_reader.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_idle_connections = 8;
constexpr std::size_t max_header_bytes = 16'384;

std::string head_of(std::string_view method, std::string_view target, const Headers& headers) {
  auto head = fmt::format("{} {} HTTP/1.1\r\n", method, target);
  for (const auto& [name, value] : headers) head += fmt::format("{}: {}\r\n", name, printable(value, max_header_bytes));
  return head + "\r\n";
}

/// `proxy` is one that reads the request, which it does without TLS.
std::string head_of(const Call& call, const Url& url, const std::optional<Url>& proxy) {
  auto headers = call.headers;
  const auto add = [&](const char* name, const std::string& value) {
    const auto is_same = [&](const auto& header) { return equal_caseless(header.first, name); };
    if (!value.empty() && std::ranges::none_of(headers, is_same)) headers.emplace(name, value);
  };
  add("Host", url.authority);
  add("User-Agent", "redcause");
  add("Accept", "*/*");
  add("Accept-Encoding", "gzip");
  add("Authorization", url.login);
  if (proxy) add("Proxy-Authorization", proxy->login);
  if (call.method != "GET") {
    add("Content-Type", "application/json");
    add("Content-Length", std::to_string(call.body.size()));
  }
  return head_of(call.method, proxy ? "http://" + url.authority + url.target : url.target, headers);
}

void open_tunnel(HttpConnection& connection, const Url& url, const Url& proxy) {
  Headers headers{{"Host", url.host_and_port()}};
  if (!proxy.login.empty()) headers["Proxy-Authorization"] = proxy.login;
  connection.write(head_of("CONNECT", url.host_and_port(), headers));
  const Call call{.method = "CONNECT"};
  ReplyReader reader{call};
  reader.read_from(connection);
  if (const auto reply = reader.take(); !reply.ok())
    throw ConnectionError{fmt::format("the proxy answers with status {}", reply.status)};
}

void connect(HttpConnection& connection, const Url& url, const std::optional<Url>& proxy) {
  connection.connect(proxy ? *proxy : url);
  if (!url.is_https) return;
  if (proxy) open_tunnel(connection, url, *proxy);
  connection.start_tls(url.host);
}

}  // namespace

std::string Reply::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

boost::json::value Reply::parsed() const {
  boost::json::parse_options options;
  options.allow_invalid_utf8 = true;
  boost::json::error_code error;
  auto value = body.empty() ? boost::json::value{} : boost::json::parse(body, error, {}, options);
  if (error) throw std::runtime_error{"the answer is not JSON: " + error.message()};
  return value;
}

HttpClient::HttpClient(Time patience, std::string socket) : m_patience{patience}, m_socket{std::move(socket)} {}

Reply HttpClient::send(const Call& call) {
  const auto url = parse_url(call.url);
  if (!url) throw NoAnswer{"the address is not an http or https URL", false};
  const auto origin = url->origin();
  auto connection = std::exchange(m_idle[origin], nullptr);
  m_idle.erase(origin);
  // A kept connection may have died unnoticed, and a POST must not be sent twice.
  if (call.method == "POST") connection = nullptr;

  for (bool sent = false;;) {
    const bool was_kept = connection != nullptr;
    ReplyReader reader{call};
    try {
      const auto proxy = call.direct || !m_socket.empty() ? std::nullopt : proxy_for(*url);
      if (!was_kept) connection = std::make_shared<HttpConnection>(m_patience);
      connection->stop_on(call.stop);
      if (!was_kept) m_socket.empty() ? connect(*connection, *url, proxy) : connection->connect(m_socket);
      sent = true;
      if (connection->write(head_of(call, *url, url->is_https ? std::nullopt : proxy))) connection->write(call.body);
      reader.read_from(*connection);
    } catch (const ConnectionError& error) {
      const bool had_died = was_kept && connection->was_closed_by_peer() && !reader.has_begun();
      if (!had_died) throw NoAnswer{fmt::format("{}: {}", m_socket.empty() ? origin : m_socket, error.what()), sent};
      connection = nullptr;
      continue;
    }
    if (m_idle.size() >= max_idle_connections) m_idle.clear();
    if (reader.keeps_connection()) m_idle[origin] = std::move(connection);
    auto reply = reader.take();
    if (const auto location = reply.header("location"); reply.status / 100 == 3 && !location.empty())
      reply.location = resolve_url(call.url, location);
    return reply;
  }
}

}  // namespace redcause
