#include "base/http/remote.hpp"

#include <fmt/core.h>

#include "base/cli/credentials.hpp"
#include "base/error.hpp"
#include "base/http/client.hpp"
#include "base/http/url.hpp"
#include "base/program.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

std::string token() {
  const auto file = environment("REDCAUSE_TOKEN_FILE");
  return printable(file.empty() ? std::string{trim(environment("REDCAUSE_TOKEN"))} : read_secret(file), 4096);
}

constexpr std::size_t max_answer_bytes = std::size_t{1} << 31U;

}  // namespace

Response call_remote(const std::string& address, HttpRequest request, std::chrono::seconds patience) {
  const bool is_url = has(address, "://");
  const auto server = is_url ? address.substr(0, address.find_last_not_of('/') + 1) : "http://localhost";
  const auto url = parse_url(server);
  if (!url || !url->login.empty() || has(server, "?") || has(server, "#")) {
    throw InputError{"the server must be given as http://HOST:PORT or https://HOST, with no login or query"};
  }
  if (const auto secret = token(); !secret.empty()) request.headers["authorization"] = "Bearer " + secret;
  // Without TLS a proxy would see the token.
  const Call call{.method = request.method,
                  .url = server + request.target(),
                  .headers = std::move(request.headers),
                  .body = std::move(request.body),
                  .max_bytes = max_answer_bytes,
                  .direct = !url->is_https};
  try {
    auto reply = HttpClient{patience.count(), is_url ? "" : address}.send(call);
    const auto status = static_cast<unsigned>(reply.status);
    auto type = reply.header("content-type");
    if (type.ends_with("json")) return {.status = status, .json = reply.parsed()};
    return {.status = status, .text = std::move(reply.body), .type = std::move(type)};
  } catch (const NoAnswer& error) {
    throw std::runtime_error{fmt::format("cannot reach the daemon at {}", error.what())};
  }
}

}  // namespace redcause
