#include "base/http/server.hpp"

#include <charconv>
#include <list>
#include <thread>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/basic_stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "base/shares.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
using Protocol = asio::generic::stream_protocol;
using Stream = boost::beast::basic_stream<Protocol>;
using Parser = http::request_parser<http::string_body>;
template <class T = void>
using Async = asio::awaitable<T>;

constexpr auto checked = asio::use_awaitable;
constexpr auto unchecked = asio::as_tuple(asio::use_awaitable);
constexpr std::size_t max_connections = 2048;
constexpr std::size_t max_untrusted_body_bytes = std::size_t{1} << 30U;
constexpr std::size_t max_trusted_body_bytes = std::size_t{2} << 30U;
constexpr std::uint32_t max_header_bytes = 32U << 10U;
constexpr auto patience = 120s;
/// For a request's first byte and the rest of its headers.
constexpr auto header_patience = 60s;
/// A body earns a second more of patience with this many bytes.
constexpr std::size_t least_bytes_per_second = std::size_t{16} << 10U;
constexpr auto heartbeat = 15s;

std::optional<uid_t> user_of(int socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.uid != static_cast<uid_t>(-1) ? std::optional{peer.uid} : std::nullopt;
}

/// A host can call from any loopback address, and from any in its IPv6 /64, so those count as one.
std::string peer_of(int socket, std::optional<uid_t> user) {
  if (user) return std::to_string(*user);
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  ::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size);
  const std::string_view six{reinterpret_cast<const char*>(&address.sin6_addr), sizeof address.sin6_addr};
  if (address.sin6_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&address.sin6_addr))
    return "6:" + std::string{six.substr(0, 8)};
  const auto four =
      address.sin6_family == AF_INET6
          ? six.substr(12)
          : std::string_view{reinterpret_cast<const char*>(&reinterpret_cast<sockaddr_in&>(address).sin_addr), 4};
  return "4:" + std::string{four.substr(0, four.front() == 127 ? 1 : 4)};
}

/// The response as it goes on the wire.
std::string wire_form(const Response& response, bool keep_alive, bool with_body = true) {
  if (response.status >= 400) ++counters.refusals.at(response.status);
  const auto json = response.type.empty() ? boost::json::serialize(response.json) + '\n' : "";
  const auto& body = response.type.empty() ? json : response.text;
  const auto* json_type = response.status >= 400 ? "application/problem+json" : "application/json";
  const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
  auto text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nX-Content-Type-Options: nosniff\r\n"
      "Cross-Origin-Resource-Policy: same-origin\r\n{}",
      response.status, std::string_view{reason}, response.type.empty() ? json_type : response.type, body.size(),
      keep_alive ? "" : "Connection: close\r\n");
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, printable(value, 4096));
  return text.append("\r\n").append(with_body ? std::string_view{body} : "");
}

Async<> send(Stream& stream, std::string text) {
  stream.expires_after(patience);
  co_await asio::async_write(stream, asio::buffer(text), checked);
}

Response refusal_for(const boost::system::error_code& error, std::size_t max_body_bytes) {
  if (error == http::error::body_limit)
    return problem(413, fmt::format("a request may have at most {} MiB", max_body_bytes >> 20U));
  if (error == http::error::header_limit)
    return problem(431, fmt::format("headers may have at most {} KiB", max_header_bytes >> 10U));
  return problem(400, "not a whole HTTP/1.1 request: " + error.message());
}

bool is_from_script(const HttpRequest& request) {
  return !request.header("x-requested-with").empty();
}

std::optional<std::int64_t> resume_point(const HttpRequest& request) {
  auto text = request.header("last-event-id");
  if (text.empty()) text = request.text("after");
  if (text.empty()) return std::nullopt;
  std::int64_t id = -1;  // An id that never was, which gets a reset.
  std::from_chars(text.data(), text.data() + text.size(), id);
  return id;
}

template <class Work>
Async<std::invoke_result_t<Work>> perform(Work work) {
  co_return work();
}

}  // namespace

class Server::Loop {
public:
  Loop(std::vector<Descriptor> listeners, std::size_t max_body_bytes, Admit admit)
      : m_max_body_bytes{max_body_bytes}, m_admit{std::move(admit)} {
    for (auto& listener : listeners) {
      auto& acceptor = m_acceptors.emplace_back(m_io, Protocol{AF_UNSPEC, 0}, listener.release());
      co_spawn(m_io, accept(acceptor), asio::detached);
    }
  }

  Async<> on_signal(int number, std::function<void()> action) {
    asio::signal_set signals{m_io, number};
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, number);
    ::pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
    for (;;) {
      co_await signals.async_wait(checked);
      action();
    }
  }

  Async<> every(std::chrono::microseconds interval, std::function<void()> action) {
    for (asio::steady_timer timer{m_io};;) {
      timer.expires_after(interval);
      co_await timer.async_wait(checked);
      action();
    }
  }

  Async<> stop() {
    m_stopping = true;
    for (auto& acceptor : m_acceptors) acceptor.close();
    asio::steady_timer timer{m_io};
    for (int turns = 0; m_requests > 0 && turns < 1000; ++turns) {
      timer.expires_after(10ms);
      co_await timer.async_wait(checked);
    }
    m_io.stop();
  }

  void stream_grew() {
    ++m_stream_version;
    m_stream_news.cancel();
  }

  void run() {
    m_io.run();
    m_readers.join();
    m_workers.join();
  }

  asio::io_context& io() { return m_io; }

private:
  /// Counts what is under way for as long as it lives.
  class Counted {
  public:
    explicit Counted(std::size_t& count) : m_count{++count} {}
    Counted(const Counted&) = delete;
    Counted& operator=(const Counted&) = delete;
    ~Counted() { --m_count; }

  private:
    std::size_t& m_count;
  };

  Async<> accept(asio::basic_socket_acceptor<Protocol>& acceptor) {
    while (!m_stopping) {
      auto [error, socket] = co_await acceptor.async_accept(unchecked);
      if (!error) {
        co_spawn(m_io, converse(Stream{std::move(socket)}), asio::detached);
        continue;
      }
      // Out of descriptors, most likely; trying again at once would spin.
      asio::steady_timer pause{m_io, 100ms};
      co_await pause.async_wait(checked);
    }
  }

  Async<> converse(Stream stream) {
    const int socket = stream.socket().native_handle();
    const auto user = user_of(socket);
    const int on = 1;
    if (!user) ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    boost::beast::flat_buffer buffer;
    std::optional<Response> refusal;
    Shares::Part connection{user ? m_local_connections : m_tcp_connections, peer_of(socket, user)};
    if (!connection.grow_to(1)) refusal = problem(503, "you have too many connections open");

    while (!refusal && !m_stopping) {
      Parser parser;
      parser.header_limit(max_header_bytes);
      parser.body_limit(m_max_body_bytes);
      stream.expires_after(header_patience);
      auto [error, size] = co_await http::async_read_header(stream, buffer, parser, unchecked);
      if (error && !parser.got_some()) co_return;
      HttpRequest request;
      Admission admission;
      refusal = error ? refusal_for(error, m_max_body_bytes) : read_head(parser, user, request, admission);
      if (refusal) break;
      Shares::Part room{admission.is_trusted ? m_trusted_bodies : m_untrusted_bodies,
                        admission.sender.empty() ? peer_of(socket, user) : admission.sender};
      if (!parser.is_done()) refusal = co_await read_body(stream, buffer, parser, request, room);
      if (refusal) break;
      if (admission.events) co_return co_await follow_stream(stream, request, user);
      request.body = std::move(parser.get().body());
      co_await respond(stream, std::move(request), admission, parser.keep_alive());
      if (!parser.keep_alive()) co_return;
    }
    if (refusal) co_await send(stream, wire_form(*refusal, false));
  }

  /// Returns the refusal, if there is one.
  Async<std::optional<Response>> read_body(Stream& stream, boost::beast::flat_buffer& buffer, Parser& parser,
                                           const HttpRequest& request, Shares::Part& room) const {
    if (request.method == "GET" || request.method == "HEAD") co_return problem(400, "a GET request takes no body");
    const auto has_room = [&] { return room.grow_to(parser.content_length().value_or(parser.get().body().size())); };
    if (has_room() && equal_caseless(request.header("expect"), "100-continue")) {
      co_await send(stream, "HTTP/1.1 100 Continue\r\n\r\n");
    }
    // Beast reads no more at a time than the buffer has room for.
    buffer.reserve(std::size_t{64} << 10U);
    const auto start = std::chrono::steady_clock::now();
    while (!parser.is_done()) {
      if (!has_room()) co_return problem(503, "too many large requests are under way; try again when one has ended");
      const std::chrono::seconds earned{parser.get().body().size() / least_bytes_per_second};
      stream.expires_at(std::min(start + earned, std::chrono::steady_clock::now()) + patience);
      const auto [error, size] = co_await http::async_read_some(stream, buffer, parser, unchecked);
      if (error) co_return refusal_for(error, m_max_body_bytes);
    }
    co_return std::nullopt;
  }

  /// A browser holds back a script's request while it asks for a Basic login, so scripts are not offered one.
  static Response with_challenge(Response response, bool from_script) {
    if (response.status != 401) return response;
    response.headers["WWW-Authenticate"] =
        from_script ? R"(Bearer realm="redcause")" : R"(Basic realm="redcause", Bearer realm="redcause")";
    return response;
  }

  /// Returns the refusal, if there is one.
  std::optional<Response> read_head(const Parser& parser, std::optional<uid_t> user, HttpRequest& request,
                                    Admission& admission) const try {
    request.method = parser.get().method_string();
    request.set_target(parser.get().target());
    for (const auto& field : parser.get()) request.headers[lower(field.name_string())] = field.value();
    admission = m_admit(request, user);
    return std::nullopt;
  } catch (const std::exception& error) {
    return with_challenge(problem_for(error), is_from_script(request));
  }

  Async<> respond(Stream& stream, HttpRequest request, const Admission& admission, bool keep_alive) {
    std::optional<Counted> under_way{std::in_place, m_requests};
    const auto version = m_stream_version;
    bool held = false;
    const bool head_only = request.method == "HEAD";
    if (head_only) request.method = "GET";
    const auto work = [&] {
      const bool from_script = is_from_script(request);
      auto response = with_challenge(admission.answer(std::move(request)), from_script);
      held = response.held;
      return wire_form(response, keep_alive, !head_only);
    };
    // Reads must not queue behind large bodies that are being worked on.
    auto& threads = request.method == "GET" ? m_readers : m_workers;
    auto text = co_await co_spawn(threads, perform(work), checked);
    if (held && version == m_stream_version) {
      under_way.reset();
      co_await next_news();
    }
    co_await send(stream, std::move(text));
  }

  /// Each client reads at its own pace, so a slow one holds up nobody.
  Async<> follow_stream(Stream& stream, const HttpRequest& request, std::optional<uid_t> user) {
    auto after = resume_point(request);
    std::string text =
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\n"
        "Connection: close\r\n\r\n: open\n\n";
    for (;;) {
      const auto version = m_stream_version;
      const auto start = after;
      const auto admission = m_admit(request, user);  // If the right has been taken away, this throws and so hangs up.
      const auto fetch = [&] { return admission.events(after); };
      const auto events = co_await co_spawn(m_readers, perform(fetch), checked);
      for (const auto& event : events)
        text += fmt::format("id: {}\nevent: {}\ndata: {}\n\n", event.id, event.type, event.data);
      if (!text.empty()) co_await send(stream, std::exchange(text, {}));
      if (after != start || version != m_stream_version) continue;
      const auto [interrupted] = co_await next_news();
      if (!interrupted) text = ": alive\n\n";
    }
  }

  Async<std::tuple<boost::system::error_code>> next_news() {
    if (m_stream_news.expiry() <= std::chrono::steady_clock::now()) m_stream_news.expires_after(heartbeat);
    return m_stream_news.async_wait(unchecked);
  }

  std::size_t m_max_body_bytes;
  Admit m_admit;
  Shares m_local_connections{max_connections};
  Shares m_tcp_connections{max_connections};
  Shares m_untrusted_bodies{max_untrusted_body_bytes};
  Shares m_trusted_bodies{max_trusted_body_bytes};
  std::size_t m_requests = 0;
  std::uint64_t m_stream_version = 0;
  bool m_stopping = false;
  asio::io_context m_io{1};
  asio::steady_timer m_stream_news{m_io};
  std::list<asio::basic_socket_acceptor<Protocol>> m_acceptors;
  asio::thread_pool m_readers{3};
  asio::thread_pool m_workers{std::clamp(std::thread::hardware_concurrency(), 4U, 16U)};
};

Server::Server(std::vector<Descriptor> listeners, std::size_t max_body_bytes, Admit admit)
    : m_loop{std::make_unique<Loop>(std::move(listeners), max_body_bytes, std::move(admit))} {}

Server::~Server() = default;

void Server::on_signal(int number, std::function<void()> action) {
  co_spawn(m_loop->io(), m_loop->on_signal(number, std::move(action)), asio::detached);
}

void Server::every(std::chrono::microseconds interval, std::function<void()> action) {
  co_spawn(m_loop->io(), m_loop->every(interval, std::move(action)), asio::detached);
}

void Server::run() {
  m_loop->run();
}

void Server::stop() {
  co_spawn(m_loop->io(), m_loop->stop(), asio::detached);
}

void Server::stream_grew() {
  post(m_loop->io(), [this] { m_loop->stream_grew(); });
}

}  // namespace redcause
