#pragma once

#include "link/nats.hpp"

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
  /// Nothing if the stream does not have that message.
  [[nodiscard]] std::optional<std::int64_t> stamp_of(std::int64_t sequence) const;

  /// Call once.
  void read_after(std::int64_t sequence);
  /// Waits for it only so long.
  std::optional<Message> next(std::chrono::milliseconds wait);
  [[nodiscard]] bool has_queued() const;
  /// How many there were after the last that `next` gave.
  [[nodiscard]] std::int64_t pending() const { return m_pending; }

private:
  const Connection& m_connection;
  std::string m_name;
  std::string m_subjects;
  Owned<natsSubscription, natsSubscription_Destroy> m_subscription;
  std::int64_t m_pending = 0;
};

}  // namespace redcause::nats
