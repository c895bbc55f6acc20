// From a stream to a hub. It reads every message, also those of other hubs' repositories, so that any gap shows.
#include <thread>

#include <fmt/core.h>

#include "link/link.hpp"
#include "link/stream.hpp"
#include "model/codec.hpp"
#include "model/journal.hpp"

namespace redcause::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t batch_messages = 2000;
constexpr std::size_t batch_bytes = std::size_t{4} << 20U;

Hash selection_of(std::vector<std::string> repos) {
  std::ranges::sort(repos);
  return hash_of(pack(repos));
}

class Receiver {
public:
  Receiver(Link& link, Channel channel)
      : m_link{link}, m_channel{channel}, m_connection{link.config, link.right}, m_stream{m_connection, link.config, channel} {
    if (channel == Channel::logs) m_facts.emplace(m_connection, link.config, Channel::facts);
    const auto status = link.ask_daemon({.path = "/v1/fleet"}).json;
    decode(status.at_pointer(fmt::format("/streams/{}/place", name_of(channel))), m_place);
    const bool replaced = is_replaced();
    if (replaced) journal(fmt::format("{} is not the stream that this hub was reading", stream_name(channel)));
    // Messages that were passed over may be wanted now.
    const auto selection = selection_of(link.config.repos);
    deliver({.to = replaced || selection != m_place.selection ? Place{.selection = selection} : m_place, .replaced = replaced});
    m_stream.read_after(m_place.sequence);
  }

  void step() {
    const auto waited_from = Clock::now();
    if (auto message = m_stream.next(std::min<std::chrono::milliseconds>(m_link.config.lease / 6, 2s))) {
      take_from(std::move(*message));
      tell_progress(m_stream.pending(), waited_from);
      return;
    }
    const auto [first, last] = m_stream.span();
    if (last == m_place.sequence) {
      tell_progress(0, waited_from);
    } else if (first > last && last > m_place.sequence) {
      deliver({.to = {last, 0, m_place.selection}, .missed = last - m_place.sequence});
    } else if (auto message = m_stream.next(2s)) {
      take_from(std::move(*message));
    } else if (last > m_place.sequence && !m_stream.stamp_of(m_place.sequence + 1)) {
      deliver({.to = {m_place.sequence + 1, 0, m_place.selection}, .missed = 1});
    } else {
      throw std::runtime_error{stream_name(m_channel) + " has stopped delivering"};
    }
  }

private:
  [[nodiscard]] bool is_replaced() const {
    if (m_place.sequence == 0) return false;
    if (const auto stamp = m_stream.stamp_of(m_place.sequence)) return *stamp != m_place.stamp;
    if (m_stream.span().last >= m_place.sequence) return false;
    // A node that has just been elected may not have applied the last messages yet.
    std::this_thread::sleep_for(2s);
    const auto stamp = m_stream.stamp_of(m_place.sequence);
    return stamp != m_place.stamp;
  }

  [[nodiscard]] bool is_wanted(const Message& message) const {
    const auto address = address_in(message.subject);
    return !address || std::ranges::any_of(m_link.config.repos, [&](const auto& glob) { return glob_matches(glob, address->repo); });
  }

  /// Delivers it with those that have already arrived after it.
  void take_from(Message first) {
    Batch batch{.to = m_place};
    std::size_t bytes = 0;
    for (std::optional message{std::move(first)}; message;) {
      const auto gap = message->number - batch.to.sequence - 1;
      if (gap < 0 || (gap > 0 && m_stream.stamp_of(batch.to.sequence + 1))) {
        throw std::runtime_error{stream_name(m_channel) + " has delivered out of order"};
      }
      batch.missed += gap;
      batch.to = {message->number, message->stamp, m_place.selection};
      if (is_wanted(*message)) bytes += batch.messages.emplace_back(std::move(*message)).data.size();
      const bool has_room = bytes < batch_bytes && batch.to.sequence - m_place.sequence < batch_messages;
      message = has_room && m_stream.has_queued() ? m_stream.next(1ms) : std::nullopt;
    }
    if (m_facts && !batch.messages.empty()) wait_for_facts(*m_facts);
    deliver(std::move(batch));
  }

  /// A log is published after its run, so the run is among the facts that the stream has by now.
  void wait_for_facts(const Stream& facts) const {
    auto needed = facts.span().last;
    for (int turn = 1; m_link.facts_read < needed; ++turn) {
      std::this_thread::sleep_for(10ms);
      if (turn % 200 == 0) needed = std::min(needed, facts.span().last);
    }
  }

  void deliver(Batch batch) {
    batch.from = m_place;
    m_link.ask_daemon({.method = "POST",
                       .path = "/v1/fleet/inbox",
                       .query = {{"channel", std::string{name_of(m_channel)}}},
                       .body = wire_form(batch)});
    m_place = batch.to;
    if (m_channel == Channel::facts) m_link.facts_read = m_place.sequence;
    if (batch.missed == 0) return;
    journal(fmt::format("{} has dropped {} that this hub never saw", stream_name(m_channel), counted(batch.missed, "message")));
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
  Place m_place;
};

}  // namespace

void receive(Link& link, Channel channel, const std::string& job) {
  Receiver receiver{link, channel};
  for (;;) {
    receiver.step();
    link.note(job, "");
  }
}

}  // namespace redcause::nats
