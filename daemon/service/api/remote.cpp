#include "service/api/remote.hpp"

#include <boost/json/parse.hpp>
#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/program.hpp"
#include "service/api/access.hpp"
#include "service/api/connection.hpp"
#include "service/api/sockets.hpp"

namespace redcause {
namespace {

std::string token() {
  const auto file = environment("REDCAUSE_TOKEN_FILE");
  return printable(file.empty() ? std::string{trim(environment("REDCAUSE_TOKEN"))} : read_secret(file), 4096);
}

/// A TLS library would cost every command more time to load than most take to run.
Response call_with_curl(const std::string& origin, const Request& request, std::chrono::seconds patience) {
  std::string headers = "Expect:\n";
  for (const auto& [name, value] : request.headers) headers += fmt::format("{}: {}\n", name, value);
  // Arguments are open to every user, so the token is not among them.
  std::vector<std::string> words{"curl",
                                 "--disable",
                                 "--silent",
                                 "--show-error",
                                 "--globoff",
                                 "--header",
                                 "@/dev/fd/3",
                                 "--write-out",
                                 "\n%{http_code}%{content_type}",
                                 "--url",
                                 origin + request.target()};
  if (request.method != "GET") words.insert(words.end(), {"--request", request.method, "--data-binary", "@-"});
  auto [status, out, err] = run_captured(words, {.input = request.body, .third_input = headers, .patience = patience});
  const auto end = out.rfind('\n');
  if (status != 0 || end == std::string::npos || out.size() < end + 4) {
    throw std::runtime_error{fmt::format("cannot reach the daemon at {}: {}", origin, trim(err))};
  }
  Response response{.status = static_cast<unsigned>(std::stoul(out.substr(end + 1, 3))), .type = out.substr(end + 4)};
  out.resize(end);
  if (response.type.ends_with("json")) return {.status = response.status, .json = boost::json::parse(out)};
  response.text = std::move(out);
  return response;
}

Response call_on(const Descriptor& socket, const std::string& address, const Request& request) {
  if (!socket) throw std::runtime_error{with_errno("cannot reach the daemon at " + address)};
  return exchange(socket, request);
}

}  // namespace

Response call_remote(const std::string& address, Request request, std::chrono::seconds patience) {
  if (const auto secret = token(); !secret.empty()) request.headers["authorization"] = "Bearer " + secret;
  if (!has(address, "://")) return call_on(connect_to_path(address, patience), address, request);
  const auto url = boost::urls::parse_uri(address);
  const auto scheme = url ? lower(url->scheme()) : "";
  if ((scheme != "http" && scheme != "https") || url->host().empty() || url->has_userinfo() || url->has_query()) {
    throw InputError{"the server must be given as http://HOST:PORT or https://HOST, with no login or query"};
  }
  const std::string host{url->encoded_host_and_port()};
  const std::string prefix{url->encoded_path()};
  request.path.insert(0, prefix.substr(0, prefix.find_last_not_of('/') + 1));
  if (scheme == "https") return call_with_curl("https://" + host, request, patience);
  request.headers["host"] = host;
  const auto port = url->has_port() ? std::string{url->port()} : "80";
  return call_on(connect_to_port(url->host_address(), port, patience), address, request);
}

}  // namespace redcause
