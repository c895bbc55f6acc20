#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <sys/types.h>

#include "base/file.hpp"
#include "base/http/message.hpp"

namespace redcause {

/// HTTP/1.1 and server-sent events, on sockets that are already listening. Only its .cpp knows Beast.
class Server {
public:
  struct Event {
    std::int64_t id = 0;
    std::string type;
    std::string data;
  };

  /// What is to be done with one request. Its functions may be called on any of the server's threads.
  struct Admission {
    /// Gets the request with its body.
    std::function<Response(HttpRequest)> answer;
    /// If set, the answer is a stream. It gives the events after an id, and moves the id past them and past any that it
    /// leaves out. With no id, it starts at the present one.
    std::function<std::vector<Event>(std::optional<std::int64_t>& after)> events;
    /// Whose share of the room for bodies it takes; by default, the peer's. Trusted senders have a room of their own.
    std::string sender;
    bool is_trusted = false;
  };
  /// Sees a request before its body, on the thread of `run`, and must be quick. It throws to refuse. `user` is the peer
  /// of a Unix socket. A stream is admitted again before each of its reads.
  using Admit = std::function<Admission(const HttpRequest&, std::optional<uid_t> user)>;

  Server(std::vector<Descriptor> listeners, std::size_t max_body_bytes, Admit admit);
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
