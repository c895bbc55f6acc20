// The NATS client, with owners and exceptions.
#pragma once

#include <memory>

#include <nats/nats.h>

#include "adapters/link/config.hpp"

namespace redcause::nats {

/// Owns what a function of the client makes, and passes for its result parameter.
template <class T, void (*Destroy)(T*)>
class Owned {
public:
  Owned() = default;
  Owned(Owned&& other) noexcept : m_object{std::exchange(other.m_object, nullptr)} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&&) = delete;
  ~Owned() { Destroy(m_object); }

  T** out() { return &m_object; }
  [[nodiscard]] T* get() const { return m_object; }
  T* operator->() const { return m_object; }

private:
  T* m_object = nullptr;
};

using NatsMessage = Owned<natsMsg, natsMsg_Destroy>;

constexpr auto host_header = "Redcause-Host";
constexpr auto part_header = "Redcause-Part";
/// How long the server has to answer, in milliseconds.
constexpr std::int64_t patience = 5000;

/// Throws unless all is well: "what: the client's reason".
void check(natsStatus status, std::string_view what);

/// "REDCAUSE_FACTS"
std::string stream_name(Channel channel);

/// It never reconnects: whoever uses it starts again from what the daemon has stored, and that is the one way to
/// recover.
class Connection {
public:
  explicit Connection(const Config& config, jsOptions* options = nullptr);

  [[nodiscard]] natsConnection* get() const { return m_connection.get(); }
  [[nodiscard]] jsCtx* jetstream() const { return m_jetstream.get(); }
  /// Throws if it has been lost.
  void check_open() const;
  /// What the server last objected to, such as a subject that is not allowed, as " (TEXT)" or nothing.
  [[nodiscard]] std::string objection() const;

private:
  Owned<natsConnection, natsConnection_Destroy> m_connection;
  Owned<jsCtx, jsCtx_Destroy> m_jetstream;
};

}  // namespace redcause::nats
