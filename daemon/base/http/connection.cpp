#include "base/http/connection.hpp"

#include <array>
#include <filesystem>
#include <functional>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>

#include "base/http/sockets.hpp"
#include "base/program.hpp"

namespace redcause {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;
using Clock = std::chrono::steady_clock;

/// How long one of a host's addresses is tried while others are left.
constexpr std::chrono::seconds patience_for_address{5};

/// A static program may run on any system, where the authorities are not in the place that OpenSSL was built with.
std::string authorities_file() {
  for (const auto* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (auto file = environment(name); !file.empty()) return file;
  }
  for (const auto* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::error_code error; std::filesystem::exists(file, error)) return file;
  }
  return {};
}

asio::ssl::context new_tls_context() {
  asio::ssl::context context{asio::ssl::context::tls_client};
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(asio::ssl::verify_peer);
  SSL_CTX_set_default_verify_dir(context.native_handle());
  const auto file = authorities_file();
  if (!file.empty() && SSL_CTX_load_verify_file(context.native_handle(), file.c_str()) != 1)
    throw ConnectionError{"cannot read certificates from " + file};
  return context;
}

}  // namespace

struct HttpConnection::State {
  struct Outcome {
    error_code error;
    std::size_t bytes = 0;
  };
  using Handler = std::function<void(error_code, std::size_t)>;

  /// Runs one operation to its end. The socket is closed if that takes too long, or on a stop.
  Outcome run(std::chrono::seconds limit, const std::function<void(const Handler&)>& start) {
    std::optional<Outcome> outcome;
    start([&](error_code error, std::size_t bytes) { outcome = {error, bytes}; });
    const auto deadline = limit.count() > 0 ? Clock::now() + limit : Clock::time_point::max();
    io.restart();
    while (!outcome && !stop.stop_requested() && Clock::now() < deadline) io.run_for(std::chrono::milliseconds{200});
    if (outcome) return *outcome;
    close();
    io.run();
    return {stop.stop_requested() ? asio::error::operation_aborted : asio::error::timed_out};
  }

  void close() {
    if (socket.is_open()) socket.close();
  }

  /// Whether the operation worked. Throws unless it did, or the server has closed the connection.
  bool check(const error_code& error) {
    closed_by_peer = error == asio::error::eof || error == asio::ssl::error::stream_truncated ||
                     error == asio::error::connection_reset || error == asio::error::broken_pipe;
    if (error && !closed_by_peer) throw ConnectionError{error.message()};
    return !error;
  }

  std::chrono::seconds patience{};
  std::stop_token stop;
  asio::io_context io{1};
  Protocol::socket socket{io};
  std::optional<asio::ssl::stream<Protocol::socket&>> tls;
  bool closed_by_peer = false;
};

HttpConnection::HttpConnection(std::chrono::seconds patience) : m_state{std::make_unique<State>()} {
  m_state->patience = patience;
}

HttpConnection::~HttpConnection() = default;

void HttpConnection::stop_on(std::stop_token stop) {
  m_state->stop = std::move(stop);
}

void HttpConnection::connect(const Url& server) {
  auto& state = *m_state;
  error_code error;
  const auto addresses = asio::ip::tcp::resolver{state.io}.resolve(server.host, server.port,
                                                                   asio::ip::tcp::resolver::numeric_service, error);
  if (error) throw ConnectionError{"cannot find " + server.host + ": " + error.message()};
  auto left = addresses.size();
  for (const auto& address : addresses) {
    const Protocol::endpoint endpoint{address.endpoint()};
    Descriptor opened{::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0)};
    const auto limit = --left > 0 ? patience_for_address : state.patience;
    if (!opened) {
      error.assign(errno, boost::system::system_category());
      continue;
    }
    state.close();
    state.socket.assign(endpoint.protocol(), opened.release());
    error = state
                .run(limit,
                     [&](const auto& done) {
                       state.socket.async_connect(endpoint, [done](error_code result) { done(result, 0); });
                     })
                .error;
    if (!error) break;
  }
  if (error) throw ConnectionError{error.message()};
  state.socket.set_option(asio::ip::tcp::no_delay{true});
  state.socket.set_option(asio::socket_base::keep_alive{true});
}

void HttpConnection::connect(const std::string& unix_socket) {
  auto socket = connect_to_path(unix_socket, m_state->patience);
  if (!socket) throw ConnectionError{std::generic_category().message(errno)};
  m_state->socket.assign(Protocol{AF_UNIX, 0}, socket.release());
}

void HttpConnection::start_tls(const std::string& host) {
  static auto context = new_tls_context();
  auto& tls = m_state->tls.emplace(m_state->socket, context);
  auto* session = tls.native_handle();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    if (SSL_set1_host(session, host.c_str()) != 1) throw ConnectionError{"no certificate can have this host's name"};
    SSL_set_tlsext_host_name(session, host.c_str());
  }
  const auto outcome = m_state->run(m_state->patience, [&](const auto& done) {
    tls.async_handshake(asio::ssl::stream_base::client, [done](error_code result) { done(result, 0); });
  });
  if (const auto result = SSL_get_verify_result(session); result != X509_V_OK)
    throw ConnectionError{std::string{"its certificate is not trusted: "} + X509_verify_cert_error_string(result)};
  if (outcome.error) throw ConnectionError{"TLS fails: " + outcome.error.message()};
}

bool HttpConnection::write(std::string_view bytes) {
  auto& state = *m_state;
  while (!bytes.empty()) {
    const auto buffer = asio::buffer(bytes);
    const auto outcome = state.run(state.patience, [&](const auto& done) {
      state.tls ? state.tls->async_write_some(buffer, done) : state.socket.async_write_some(buffer, done);
    });
    if (!state.check(outcome.error)) return false;
    bytes.remove_prefix(outcome.bytes);
  }
  return true;
}

bool HttpConnection::read(std::string& to, bool however_long_it_takes) {
  auto& state = *m_state;
  std::array<char, 65'536> bytes{};
  const auto buffer = asio::buffer(bytes);
  const auto outcome =
      state.run(however_long_it_takes ? std::chrono::seconds{} : state.patience, [&](const auto& done) {
        state.tls ? state.tls->async_read_some(buffer, done) : state.socket.async_read_some(buffer, done);
      });
  to.append(bytes.data(), outcome.bytes);
  const bool is_open = state.check(outcome.error);
  // Only an orderly close may end an answer that gives no length.
  if (outcome.error == asio::error::connection_reset) throw ConnectionError{outcome.error.message()};
  return is_open;
}

bool HttpConnection::was_closed_by_peer() const {
  return m_state->closed_by_peer;
}

}  // namespace redcause
