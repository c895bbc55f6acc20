#pragma once

#include "adapters/link/nats.hpp"

namespace redcause::nats {

/// A hub's view of one stream. The hub's store, not the server, remembers how far it has read.
class Stream {
public:
  /// Makes the stream if there is none.
  Stream(const Connection& connection, const Config& config, Channel channel);

  struct Span {
    std::int64_t first = 0, last = 0;
  };
  [[nodiscard]] Span span() const;
  /// Asks for one message. Nothing if the stream does not have it.
  [[nodiscard]] std::optional<Message> at(std::int64_t sequence) const;

  /// Makes the server push the messages after this one, in place of any that it was pushing.
  void read_after(std::int64_t sequence);
  /// Waits only so long. Some may be left out, and `at` has them.
  std::optional<Message> next(std::chrono::milliseconds wait);
  [[nodiscard]] bool has_queued() const;
  /// How many there were after the last that `next` gave.
  [[nodiscard]] std::int64_t pending() const { return m_pending; }

private:
  const Connection& m_connection;
  std::string m_name;
  std::string m_inbox;
  std::optional<Owned<natsSubscription, natsSubscription_Destroy>> m_subscription;
  std::int64_t m_pending = 0;
};

}  // namespace redcause::nats
