// From a stream to a hub. It reads every message, also those of other hubs' repositories, so that any gap shows.
#include <thread>

#include <fmt/core.h>

#include "adapters/link/link.hpp"
#include "adapters/link/stream.hpp"
#include "base/codec.hpp"
#include "base/journal.hpp"

namespace redcause::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t batch_messages = 2000;
/// How often an idle link confirms to its hub that there is nothing new.
constexpr std::chrono::milliseconds idle_interval{500};
/// On a busy stream a few messages are always on their way.
constexpr std::int64_t in_transit = 100;
constexpr std::int64_t fetched_at_once = 16;
constexpr std::size_t batch_bytes = std::size_t{4} << 20U;

Hash selection_of(std::vector<std::string> repos) {
  std::ranges::sort(repos);
  return hash_of(pack(repos));
}

class Receiver {
public:
  Receiver(Link& link, Channel channel)
      : m_link{link}, m_channel{channel}, m_connection{link.config}, m_stream{m_connection, link.config, channel} {
    if (channel == Channel::logs) m_facts.emplace(m_connection, link.config, Channel::facts);
    const auto status = link.ask_daemon({.path = "/v1/fleet"}).json;
    decode(status.at_pointer(fmt::format("/streams/{}/place", name_of(channel))), m_batch.from);
    m_batch.to = m_batch.from;
    m_batch.replaced = is_replaced();
    if (m_batch.replaced) journal(fmt::format("{} is not the stream that this hub was reading", stream_name(channel)));
    // Messages that were passed over may be wanted now.
    const auto selection = selection_of(link.config.repos);
    if (m_batch.replaced || selection != m_batch.to.selection) m_batch.to = {.selection = selection};
    deliver();
    m_stream.read_after(read());
    tell_progress(m_stream.span().last - read(), Clock::now());
  }

  void step() {
    const auto waited_from = Clock::now();
    if (auto first = m_stream.next(std::min(m_link.config.lease / 6, idle_interval))) {
      take(std::move(*first));
      while (!is_full() && m_stream.has_queued()) {
        if (auto message = m_stream.next(1ms)) take(std::move(*message));
      }
      m_batch.caught_up = !is_full() && m_stream.pending() <= in_transit;
      deliver();
      tell_progress(m_stream.pending(), waited_from);
      return;
    }
    const auto last = m_stream.span().last;
    if (last != read()) {
      // The consumer has gone with its node, or the stream's last messages are gone or cannot be pushed.
      if (is_replaced()) throw std::runtime_error{stream_name(m_channel) + " has been replaced"};
      fetch_up_to(std::min(last, std::max(read(), m_stream.span().first - 1) + fetched_at_once));
      m_stream.read_after(read());
    }
    m_batch.caught_up = last == read();
    // Even with nothing in it, this finds out if the hub's store has been restored from a backup.
    deliver();
    tell_progress(last - read(), waited_from);
  }

private:
  [[nodiscard]] std::int64_t read() const { return m_batch.to.sequence; }
  [[nodiscard]] bool is_full() const {
    return m_bytes >= batch_bytes || read() - m_batch.from.sequence >= batch_messages;
  }

  [[nodiscard]] bool is_replaced() const {
    if (read() == 0) return false;
    auto message = m_stream.at(read());
    if (!message && m_stream.span().last >= read()) return false;
    if (!message) {
      // A node that has just been elected may not have applied the last messages yet.
      std::this_thread::sleep_for(2s);
      message = m_stream.at(read());
    }
    return !message || message->stamp != m_batch.to.stamp;
  }

  [[nodiscard]] bool is_wanted(const Message& message) const {
    const auto address = address_in(message.subject);
    const auto matches = [&](const std::string& glob) { return glob_matches(glob, address->repo); };
    return !address || std::ranges::any_of(m_link.config.repos, matches);
  }

  void take(Message message) {
    fetch_up_to(message.number - 1);
    if (message.number > read()) add(std::move(message));
  }

  void add(Message message) {
    m_batch.to = {message.number, message.stamp, m_batch.to.selection};
    if (is_wanted(message)) m_bytes += m_batch.messages.emplace_back(std::move(message)).data.size();
  }

  /// Asks for the messages that were not pushed. Those that the stream lacks are missed.
  void fetch_up_to(std::int64_t last) {
    while (read() < last) {
      if (is_full()) deliver();
      if (auto message = m_stream.at(read() + 1)) {
        add(std::move(*message));
        continue;
      }
      // A gap has a batch of its own, so that the hub can tell whether it once saw those messages.
      deliver();
      m_batch.to = {std::clamp(m_stream.span().first - 1, read() + 1, last), 0, m_batch.to.selection};
      m_batch.missed = true;
      m_batch.missed_until = m_stream.at(read() + 1).value_or(Message{}).stamp;
      deliver();
    }
  }

  /// A log is published after its run, so the run is among the facts that the stream has by now.
  void wait_for_facts(const Stream& facts) const {
    auto needed = facts.span().last;
    for (int turn = 1; m_link.facts_read < needed; ++turn) {
      std::this_thread::sleep_for(10ms);
      if (turn % 200 == 0) needed = std::min(needed, facts.span().last);
    }
  }

  void deliver() {
    if (m_facts && !m_batch.messages.empty()) wait_for_facts(*m_facts);
    m_link.ask_daemon({.method = "POST",
                       .path = "/v1/fleet/inbox",
                       .query = {{"channel", std::string{name_of(m_channel)}}},
                       .body = wire_form(m_batch)});
    m_batch = {.from = m_batch.to, .to = m_batch.to};
    m_bytes = 0;
    if (m_channel == Channel::facts) m_link.facts_read = read();
  }

  void tell_progress(std::int64_t behind, Clock::time_point time) const {
    if (m_channel != Channel::facts) return;
    m_link.facts_behind = behind;
    if (behind < batch_messages) m_link.caught_up_at = time;
  }

  Link& m_link;
  Channel m_channel;
  Connection m_connection;
  Stream m_stream;
  std::optional<Stream> m_facts;
  Batch m_batch;
  std::size_t m_bytes = 0;
};

}  // namespace

void receive(Link& link, Channel channel, const std::string& job) try {
  Receiver receiver{link, channel};
  for (;;) {
    receiver.step();
    link.note(job, "");
  }
} catch (const std::exception&) {
  if (channel == Channel::facts) link.facts_behind = -1;
  throw;
}

}  // namespace redcause::nats
