#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "base/http/url.hpp"

namespace redcause {

class ConnectionError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A stream of bytes to a server. Each call blocks, and throws ConnectionError.
class HttpConnection {
public:
  /// A call fails once it has made no progress for `patience`, unless that is zero.
  explicit HttpConnection(std::chrono::seconds patience);
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection();

  /// Calls fail once this is requested.
  void stop_on(std::stop_token stop);
  void connect(const Url& server);
  void connect(const std::string& unix_socket);
  /// Checks the server's certificate against the system's authorities.
  void start_tls(const std::string& host);

  /// False if the server has stopped reading. Its answer may say why.
  bool write(std::string_view bytes);
  /// Appends some bytes. False at the end of the stream.
  bool read(std::string& to, bool however_long_it_takes);
  [[nodiscard]] bool was_closed_by_peer() const;

private:
  struct State;
  std::unique_ptr<State> m_state;
};

}  // namespace redcause
