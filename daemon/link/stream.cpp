#include "link/stream.hpp"

#include <fmt/core.h>

#include "model/text.hpp"

namespace redcause::nats {
namespace {

using StreamInfo = Owned<jsStreamInfo, jsStreamInfo_Destroy>;

std::string header_of(natsMsg* message, const char* name) {
  const char* value = nullptr;
  return natsMsgHeader_Get(message, name, &value) == NATS_OK ? printable(value, 100) : "";
}

}  // namespace

Stream::Stream(const Connection& connection, const Config& config, Channel channel)
    : m_connection{connection}, m_name{stream_name(channel)}, m_subjects{fmt::format("redcause.{}.>", name_of(channel))} {
  StreamInfo info;
  const auto status = js_GetStreamInfo(info.out(), connection.jetstream(), m_name.c_str(), nullptr, nullptr);
  if (status != NATS_NOT_FOUND) {
    check(status, fmt::format("cannot look up {}{}", m_name, connection.objection()));
    return;
  }
  const auto& limits = channel == Channel::facts ? config.facts : config.logs;
  const char* subjects = m_subjects.c_str();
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
  check(js_GetStreamInfo(info.out(), m_connection.jetstream(), m_name.c_str(), nullptr, nullptr), "cannot look up " + m_name);
  return {static_cast<std::int64_t>(info->State.FirstSeq), static_cast<std::int64_t>(info->State.LastSeq)};
}

std::optional<std::int64_t> Stream::stamp_of(std::int64_t sequence) const {
  NatsMessage message;
  const auto status = js_GetMsg(message.out(), m_connection.jetstream(), m_name.c_str(),
                                static_cast<std::uint64_t>(sequence), nullptr, nullptr);
  if (status == NATS_NOT_FOUND) return std::nullopt;
  check(status, "cannot read " + m_name);
  return natsMsg_GetTime(message.get());
}

void Stream::read_after(std::int64_t sequence) {
  jsSubOptions options{};
  jsSubOptions_Init(&options);
  options.Stream = m_name.c_str();
  options.Ordered = true;
  options.Config.DeliverPolicy = js_DeliverByStartSequence;
  options.Config.OptStartSeq = static_cast<std::uint64_t>(sequence) + 1;
  check(js_SubscribeSync(m_subscription.out(), m_connection.jetstream(), m_subjects.c_str(), nullptr, &options, nullptr),
        "cannot read " + m_name);
  // The server's flow control bounds them.
  check(natsSubscription_SetPendingLimits(m_subscription.get(), -1, -1), m_name);
}

std::optional<Message> Stream::next(std::chrono::milliseconds wait) {
  NatsMessage got;
  const auto status = natsSubscription_NextMsg(got.out(), m_subscription.get(), wait.count());
  m_connection.check_open();
  if (status == NATS_TIMEOUT) return std::nullopt;
  check(status, "cannot read " + m_name);
  Owned<jsMsgMetaData, jsMsgMetaData_Destroy> about;
  check(natsMsg_GetMetaData(about.out(), got.get()), "cannot read " + m_name);
  m_pending = static_cast<std::int64_t>(about->NumPending);
  Message message{.number = static_cast<std::int64_t>(about->Sequence.Stream),
                  .stamp = about->Timestamp,
                  .subject = printable(natsMsg_GetSubject(got.get()), 4096),
                  .host = header_of(got.get(), host_header),
                  .part = header_of(got.get(), part_header),
                  .size = natsMsg_GetDataLength(got.get())};
  if (message.size > 0 && message.size <= max_message_bytes) {
    message.data.assign(natsMsg_GetData(got.get()), static_cast<std::size_t>(message.size));
  }
  return message;
}

bool Stream::has_queued() const {
  std::uint64_t count = 0;
  return natsSubscription_QueuedMsgs(m_subscription.get(), &count) == NATS_OK && count > 0;
}

}  // namespace redcause::nats
