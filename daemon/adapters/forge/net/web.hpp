// Outgoing HTTP. Only its .cpp knows libcurl.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "adapters/forge/net/fields.hpp"

namespace redcause::bot {

using Headers = std::map<std::string, std::string, std::less<>>;

struct Call {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
  /// A longer answer is cut there.
  std::size_t max_bytes = std::size_t{64} << 20U;
  /// Takes the answer piece by piece, in place of `Reply::body`, until `stop`.
  std::function<void(std::string_view)> sink;
  std::stop_token stop;
};

struct Reply {
  long status = 0;
  Headers headers;  ///< By their names in lower case.
  std::string body;
  std::string location;  ///< Where it redirects to.
  bool cut = false;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] std::string header(std::string_view name) const;
  /// Throws if the body is something else. An empty one is null.
  [[nodiscard]] json::value parsed() const;
};

/// No whole answer came. The message names the host, and never the rest of the URL, which may be a secret.
class NoAnswer : public std::runtime_error {
public:
  NoAnswer(const std::string& message, bool sent) : std::runtime_error{message}, may_have_arrived{sent} {}
  bool may_have_arrived;
};

/// Keeps its connections open between calls, and follows no redirect. For one thread at a time.
class Web {
public:
  /// A call fails once it has made no progress for `patience`. With `socket`, every call goes to that Unix socket.
  explicit Web(Time patience, std::string socket = {});

  Reply send(const Call& call);

private:
  struct Close {
    void operator()(void* handle) const;
  };
  std::unique_ptr<void, Close> m_handle;
  Time m_patience;
  std::string m_socket;
};

/// "https://host:443", or empty if it is no HTTP URL.
std::string origin_of(const std::string& url);
/// Whether a secret may be sent there: over TLS, or to this machine.
bool is_private_channel(const std::string& url);
/// For one segment of a path, or one parameter.
std::string escaped(std::string_view text);

}  // namespace redcause::bot
