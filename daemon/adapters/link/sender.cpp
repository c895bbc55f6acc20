// From the daemon's outbox to a stream. A row leaves the outbox only once the stream has acknowledged all of it.
// Hubs ignore repeats, so messages have no Nats-Msg-Id: a PR's host could use one up before trunk's host did.
#include <set>
#include <thread>

#include <fmt/core.h>

#include "adapters/link/link.hpp"
#include "adapters/link/nats.hpp"
#include "base/codec.hpp"

namespace redcause::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t max_part_bytes = std::int64_t{64} << 10U;
constexpr std::int64_t header_room = 1024;
/// What is sent before waiting for acknowledgements. It starts small, and grows while they come quickly.
constexpr std::int64_t least_window_bytes = max_part_bytes, most_window_bytes = std::int64_t{512} << 10U;
constexpr std::int64_t slowest_bytes_per_second = 8000;
constexpr Clock::duration shortest_pause = 250ms, longest_pause = 30s;

/// Publishes parcels without waiting for each, and finds out which have failed.
class Publisher {
public:
  explicit Publisher(const Link& link) : m_link{link}, m_connection{link.config, with_handler()} {}

  void add(const Message& parcel) {
    const auto size = std::min(max_part_bytes, natsConnection_GetMaxPayload(m_connection.get()) - header_room);
    if (size < header_room) throw std::runtime_error{"the server's max_payload is too small"};
    Part part{.count = (parcel.size + size - 1) / size};
    if (part.count > 1) part.parcel = hash_of(parcel.data);
    for (; part.number < part.count && !has_failed(parcel.subject); ++part.number) {
      const auto data = std::string_view{parcel.data}.substr(static_cast<std::size_t>(part.number * size),
                                                             static_cast<std::size_t>(size));
      publish(parcel.subject, part, data);
      m_in_flight += std::ssize(data);
      if (m_in_flight >= m_window) wait();
    }
  }

  /// Afterwards, all that was added is in the stream unless its subject has failed.
  void wait() {
    // The part that fills the window may go beyond it.
    jsPubOptions options{.MaxWait =
                             patience + std::min(m_in_flight, 2 * max_part_bytes) * 1000 / slowest_bytes_per_second};
    const auto start = Clock::now();
    const bool answered = js_PublishAsyncComplete(m_connection.jetstream(), &options) == NATS_OK;
    if (const auto taken = Clock::now() - start; taken > 2s) {
      m_window = least_window_bytes;
    } else if (taken < 500ms && m_in_flight >= m_window) {
      m_window = std::min(m_window * 2, most_window_bytes);
    }
    if (!answered) {
      m_connection.check_open();
      natsMsgList unanswered{};
      js_PublishAsyncGetPendingList(&unanswered, m_connection.jetstream());
      const auto why = "the stream does not answer" + m_connection.objection();
      for (const auto* message : std::span{unanswered.Msgs, static_cast<std::size_t>(unanswered.Count)}) {
        fail(message, why);
      }
      natsMsgList_Destroy(&unanswered);
      // This returns once any handler that had begun is done.
      check(js_PublishAsyncComplete(m_connection.jetstream(), &options), "cannot publish");
    }
    m_in_flight = 0;
  }

  [[nodiscard]] bool has_failed(const std::string& subject) const {
    const std::lock_guard lock{m_mutex};
    return m_failed.contains(subject);
  }

  /// Empty if nothing has failed.
  [[nodiscard]] std::string problem() const {
    const std::lock_guard lock{m_mutex};
    return m_failed.empty() ? "" : m_failed.begin()->first + ": " + m_failed.begin()->second;
  }

  void forget_failures() {
    const std::lock_guard lock{m_mutex};
    m_failed.clear();
  }

  [[nodiscard]] const Connection& connection() const { return m_connection; }

private:
  jsOptions* with_handler() {
    m_options.PublishAsync.ErrHandlerClosure = this;
    m_options.PublishAsync.ErrHandler = [](jsCtx*, jsPubAckErr* error, void* self) {
      const auto* why = error->Err == NATS_NO_RESPONDERS
                            ? "no stream takes it: no hub has started yet, or this user may not publish there"
                        : error->ErrText != nullptr ? error->ErrText
                                                    : natsStatus_GetText(error->Err);
      static_cast<Publisher*>(self)->fail(error->Msg, why);
    };
    return &m_options;
  }

  void publish(const std::string& subject, const Part& part, std::string_view data) {
    NatsMessage message;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows
    check(natsMsg_Create(message.out(), subject.c_str(), nullptr, data.data(), static_cast<int>(data.size())), subject);
    check(natsMsgHeader_Set(message.get(), host_header, m_link.config.name.c_str()), subject);
    if (part.count > 1) check(natsMsgHeader_Set(message.get(), part_header, text_of(part).c_str()), subject);
    check(js_PublishMsgAsync(m_connection.jetstream(), message.out(), nullptr), "cannot publish");
  }

  void fail(const natsMsg* message, const std::string& why) {
    const std::lock_guard lock{m_mutex};
    m_failed.emplace(natsMsg_GetSubject(message), why);
  }

  const Link& m_link;
  mutable std::mutex m_mutex;
  std::map<std::string, std::string> m_failed;  // Why, by subject.
  jsOptions m_options{};
  Connection m_connection;
  std::int64_t m_in_flight = 0;
  std::int64_t m_window = least_window_bytes;
};

/// Gives the id of the last row that it tried, or 0 if there was none.
std::int64_t send_next(const Link& link, Publisher& publisher, Channel channel, std::int64_t after, bool wait) {
  const auto batch = batch_in(link.ask_daemon({.path = "/v1/fleet/outbox",
                                               .query = {{"channel", std::string{name_of(channel)}},
                                                         {"right", std::string{name_of(link.right)}},
                                                         {"after", std::to_string(after)},
                                                         {"wait", wait ? "1" : "0"}}})
                                  .text);
  publisher.connection().check_open();
  if (batch.messages.empty()) return 0;
  for (const auto& parcel : batch.messages) publisher.add(parcel);
  publisher.wait();
  std::vector<SentRow> sent;
  for (const auto& parcel : batch.messages) {
    if (!publisher.has_failed(parcel.subject)) sent.push_back({parcel.number, parcel.checksum});
  }
  if (!sent.empty()) link.ask_daemon({.method = "POST", .path = "/v1/fleet/sent", .body = pack(sent)});
  return batch.messages.back().number;
}

}  // namespace

// A subject that the server refuses is passed over until the next sweep of the outbox, so that it holds up no other.
void send(Link& link, Channel channel, const std::string& job) {
  Publisher publisher{link};
  for (auto pause = shortest_pause;; publisher.forget_failures()) {
    std::optional<Clock::time_point> next_sweep;
    std::int64_t after = 0;
    for (bool at_end = false; !next_sweep || Clock::now() < *next_sweep || !at_end;) {
      const auto last = send_next(link, publisher, channel, after, at_end && !next_sweep);
      at_end = last == 0;
      // Keep a position only to skip past refused rows. Otherwise read from the start, since a restored store has other
      // ids.
      const auto problem = publisher.problem();
      if (!problem.empty()) {
        after = std::max(after, last);
        if (!next_sweep) next_sweep = Clock::now() + pause;
        link.note(job, problem);
        if (at_end) std::this_thread::sleep_for(50ms);
      } else if (at_end) {
        pause = shortest_pause;
        link.note(job, "");
      }
    }
    pause = std::min(pause * 2, longest_pause);
  }
}

}  // namespace redcause::nats
