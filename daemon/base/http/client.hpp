// The one HTTP client: HTTP/1.1 over TCP, TLS or a Unix socket.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include <boost/json/value.hpp>

#include "base/time.hpp"

namespace redcause {

using Headers = std::map<std::string, std::string, std::less<>>;

struct Call {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;  ///< JSON, unless a header says otherwise.
  /// A longer answer is cut there.
  std::size_t max_bytes = std::size_t{64} << 20U;
  /// Takes the answer piece by piece, in place of `Reply::body`, however long it pauses, until `stop`.
  std::function<void(std::string_view)> sink;
  std::stop_token stop;
  bool direct = false;  ///< Use no proxy.
};

struct Reply {
  long status = 0;
  Headers headers;  ///< By their names in lower case.
  std::string body;
  std::string location;  ///< Where it redirects to, as a whole URL.
  bool cut = false;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] std::string header(std::string_view name) const;
  /// Throws if the body is not JSON. An empty one is null.
  [[nodiscard]] boost::json::value parsed() const;
};

/// No whole answer came. The message names the host, and never the rest of the URL, which may be a secret.
class NoAnswer : public std::runtime_error {
public:
  NoAnswer(const std::string& message, bool sent) : std::runtime_error{message}, may_have_arrived{sent} {}
  bool may_have_arrived;
};

class HttpConnection;

/// Keeps its connections open between calls. It follows no redirect, so no credentials go where the caller did not
/// send them. For one thread at a time.
class HttpClient {
public:
  /// A call fails once it has made no progress for `patience` seconds, unless that is zero. With `socket`, every call
  /// goes to that Unix socket.
  explicit HttpClient(Time patience, std::string socket = {});

  /// Throws NoAnswer.
  Reply send(const Call& call);

private:
  std::chrono::seconds m_patience;
  std::string m_socket;
  std::map<std::string, std::shared_ptr<HttpConnection>> m_idle;  // By origin.
};

}  // namespace redcause
