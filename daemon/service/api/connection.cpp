#include "service/api/connection.hpp"

#include <boost/asio/buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <sys/socket.h>

namespace redcause {
namespace {

namespace http = boost::beast::http;

/// A daemon that refuses a request stops reading it, and its answer then says why.
void send_all(const Descriptor& socket, std::string_view bytes) {
  for (ssize_t sent = 0;
       !bytes.empty() && (sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)) > 0;) {
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

}  // namespace

Response exchange(const Descriptor& socket, const Request& request) {
  auto head =
      fmt::format("{} {} HTTP/1.1\r\nContent-Length: {}\r\n", request.method, request.target(), request.body.size());
  if (!request.headers.contains("host")) head += "Host: localhost\r\n";
  for (const auto& [name, value] : request.headers) head += fmt::format("{}: {}\r\n", name, printable(value, 4096));
  send_all(socket, head + "\r\n");
  send_all(socket, request.body);

  http::response_parser<http::string_body> parser;
  parser.body_limit(std::uint64_t{1} << 31U);
  parser.eager(true);
  for (std::string bytes; !parser.is_done();) {
    const auto had = bytes.size();
    bytes.resize(had + (std::size_t{64} << 10U));
    const auto count = ::recv(socket.get(), bytes.data() + had, bytes.size() - had, 0);
    if (count <= 0)
      throw std::runtime_error{count == 0 ? "the daemon hung up" : with_errno("the daemon did not answer")};
    bytes.resize(had + static_cast<std::size_t>(count));
    boost::system::error_code error;
    bytes.erase(0, parser.put(boost::asio::buffer(bytes), error));
    if (error && error != http::error::need_more)
      throw std::runtime_error{"the daemon's answer is not HTTP: " + error.message()};
  }
  auto& message = parser.get();
  const std::string type{message[http::field::content_type]};
  if (type.ends_with("json")) return {.status = message.result_int(), .json = boost::json::parse(message.body())};
  return {.status = message.result_int(), .text = std::move(message.body()), .type = type};
}

}  // namespace redcause
