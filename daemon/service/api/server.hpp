#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include <sys/types.h>

#include "base/file.hpp"
#include "service/api/http.hpp"
#include "store/stream.hpp"

namespace redcause {

/// HTTP/1.1 and the event stream, on sockets that are already listening. Only its .cpp knows Beast.
class Server {
public:
  /// Each may be called on any of the server's threads.
  struct Handlers {
    /// `user` is the peer of a Unix socket. It sees a request before its body, and must be quick.
    std::function<void(Request&, std::optional<uid_t> user)> identify;
    std::function<Response(const Request&)> answer;
    /// The events after an id. With no id, it sets the present one.
    std::function<std::vector<StreamEvent>(std::optional<std::int64_t>& after)> stream;
  };

  Server(std::vector<Descriptor> listeners, Handlers handlers);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// These two call back on the thread of `run`.
  void on_signal(int number, std::function<void()> action);
  void every(std::chrono::microseconds interval, std::function<void()> action);

  /// Serves until `stop`, and then lets the requests that are under way finish.
  void run();
  /// These two are for any thread.
  void stop();
  void stream_grew();

private:
  class Loop;
  std::unique_ptr<Loop> m_loop;
};

}  // namespace redcause
