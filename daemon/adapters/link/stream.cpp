#include "adapters/link/stream.hpp"

#include <random>

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause::nats {
namespace {

using StreamInfo = Owned<jsStreamInfo, jsStreamInfo_Destroy>;

std::string header_of(natsMsg* message, const char* name) {
  const char* value = nullptr;
  return natsMsgHeader_Get(message, name, &value) == NATS_OK ? printable(value, 100) : "";
}

Message message_of(natsMsg* got, std::uint64_t sequence, std::int64_t stamp) {
  Message message{.number = static_cast<std::int64_t>(sequence),
                  .stamp = stamp,
                  .subject = printable(natsMsg_GetSubject(got), 4096),
                  .host = header_of(got, host_header),
                  .part = header_of(got, part_header),
                  .size = natsMsg_GetDataLength(got)};
  if (message.size > 0 && message.size <= max_message_bytes) {
    message.data.assign(natsMsg_GetData(got), static_cast<std::size_t>(message.size));
  }
  return message;
}

}  // namespace

Stream::Stream(const Connection& connection, const Config& config, Channel channel)
    : m_connection{connection}, m_name{stream_name(channel)} {
  StreamInfo info;
  const auto status = js_GetStreamInfo(info.out(), connection.jetstream(), m_name.c_str(), nullptr, nullptr);
  if (status != NATS_NOT_FOUND) {
    check(status, fmt::format("cannot look up {}{}", m_name, connection.objection()));
    return;
  }
  const auto& limits = channel == Channel::facts ? config.facts : config.logs;
  const auto own = fmt::format("redcause.{}.>", name_of(channel));
  const char* subjects = own.c_str();
  jsStreamConfig stream{};
  jsStreamConfig_Init(&stream);
  stream.Name = m_name.c_str();
  stream.Subjects = &subjects;
  stream.SubjectsLen = 1;
  stream.Storage = js_FileStorage;
  stream.Replicas = config.replicas;
  stream.MaxAge = std::chrono::nanoseconds{std::chrono::days{limits.days}}.count();
  stream.MaxBytes = std::int64_t{limits.mib} << 20U;
  check(js_AddStream(nullptr, connection.jetstream(), &stream, nullptr, nullptr),
        fmt::format("cannot make {} with {}_mib = {} and replicas = {}", m_name, name_of(channel), limits.mib,
                    config.replicas));
}

Stream::Span Stream::span() const {
  StreamInfo info;
  check(js_GetStreamInfo(info.out(), m_connection.jetstream(), m_name.c_str(), nullptr, nullptr),
        "cannot look up " + m_name);
  return {static_cast<std::int64_t>(info->State.FirstSeq), static_cast<std::int64_t>(info->State.LastSeq)};
}

std::optional<Message> Stream::at(std::int64_t sequence) const {
  NatsMessage got;
  const auto number = static_cast<std::uint64_t>(sequence);
  const auto status = js_GetMsg(got.out(), m_connection.jetstream(), m_name.c_str(), number, nullptr, nullptr);
  if (status == NATS_NOT_FOUND) return std::nullopt;
  check(status, "cannot read " + m_name);
  return message_of(got.get(), number, natsMsg_GetTime(got.get()));
}

// The client's own JetStream subscriptions obey any message whose headers look like the server's, and a host can store
// such a message. A plain one lets us tell them apart by subject.
void Stream::read_after(std::int64_t sequence) {
  std::random_device dice;
  m_inbox = fmt::format("_INBOX.{:08x}{:08x}{:08x}", dice(), dice(), dice());
  auto& subscription = m_subscription.emplace();
  check(natsConnection_SubscribeSync(subscription.out(), m_connection.get(), m_inbox.c_str()), "cannot subscribe");
  // Flow control bounds them.
  check(natsSubscription_SetPendingLimits(subscription.get(), -1, -1), "cannot subscribe");
  jsConsumerConfig consumer{};
  jsConsumerConfig_Init(&consumer);
  consumer.DeliverSubject = m_inbox.c_str();
  consumer.DeliverPolicy = js_DeliverByStartSequence;
  consumer.OptStartSeq = static_cast<std::uint64_t>(sequence) + 1;
  consumer.AckPolicy = js_AckNone;
  consumer.FlowControl = true;
  consumer.Heartbeat = std::chrono::nanoseconds{std::chrono::minutes{1}}.count();
  consumer.Replicas = 1;
  consumer.MemoryStorage = true;
  check(js_AddConsumer(nullptr, m_connection.jetstream(), m_name.c_str(), &consumer, nullptr, nullptr),
        "cannot read " + m_name);
}

std::optional<Message> Stream::next(std::chrono::milliseconds wait) {
  for (;;) {
    NatsMessage got;
    const auto status = natsSubscription_NextMsg(got.out(), m_subscription.value().get(), wait.count());
    m_connection.check_open();
    if (status == NATS_TIMEOUT) return std::nullopt;
    if (status == NATS_NO_RESPONDERS) continue;  // The client drops a message with that status in its headers.
    check(status, "cannot read " + m_name);
    if (natsMsg_GetSubject(got.get()) != m_inbox) {
      Owned<jsMsgMetaData, jsMsgMetaData_Destroy> about;
      check(natsMsg_GetMetaData(about.out(), got.get()), "cannot read " + m_name);
      m_pending = static_cast<std::int64_t>(about->NumPending);
      return message_of(got.get(), about->Sequence.Stream, about->Timestamp);
    }
    if (const auto* more = natsMsg_GetReply(got.get()); more != nullptr) {
      check(natsConnection_Publish(m_connection.get(), more, nullptr, 0), "cannot ask for more of " + m_name);
    }
  }
}

bool Stream::has_queued() const {
  std::uint64_t count = 0;
  return natsSubscription_QueuedMsgs(m_subscription.value().get(), &count) == NATS_OK && count > 0;
}

}  // namespace redcause::nats
