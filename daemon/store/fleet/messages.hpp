// What the daemon and its link say to each other, and the subjects that messages have in NATS.
#pragma once

#include <string>
#include <vector>

#include "model/event.hpp"
#include "store/fleet/inbox.hpp"

namespace redcause {

/// Messages are cut far smaller, so a larger one is not from a link.
constexpr std::int64_t max_message_bytes = std::int64_t{4} << 20U;

/// What a subject says. The NATS server decides who may publish to it, and so vouches for it.
struct Address {
  Channel channel = Channel::facts;
  Trust right = Trust::job;
  std::string repo;
};

/// "redcause.facts.job.acme.app"
std::string subject_of(const Address& address);
std::optional<Address> address_in(std::string_view subject);

/// Where a message belongs in a parcel that is too large for one.
struct Part {
  Hash parcel = 0;
  std::int64_t number = 0;  ///< From 0.
  std::int64_t count = 1;
};

std::string text_of(const Part& part);
std::optional<Part> part_in(std::string_view text);

struct Message {
  std::int64_t number = 0;  ///< Its id in the outbox, or its sequence number in the stream.
  std::int64_t stamp = 0;   ///< When the stream took it, in nanoseconds since 1970.
  std::string subject;
  std::string host;
  std::string part;
  std::int64_t size = 0;  ///< Past `max_message_bytes`, a hub is not given the data.
  std::string data;
  Hash checksum = 0;  ///< Of its row in the outbox.
};
BOOST_DESCRIBE_STRUCT(Message, (), (number, stamp, subject, host, part, size, checksum))

/// A row of the outbox that the stream has acknowledged.
struct SentRow {
  std::int64_t id = 0;
  Hash checksum = 0;
};
BOOST_DESCRIBE_STRUCT(SentRow, (), (id, checksum))

/// Messages from the outbox, or for a hub. A batch from the outbox uses only `messages`.
struct Batch {
  std::vector<Message> messages;
  StreamCursor from, to;
  bool missed = false;            ///< The stream has dropped all that came between them.
  bool replaced = false;          ///< The stream no longer has the history that led to `from`.
  std::int64_t missed_until = 0;  ///< The stamp of the message after those missed, if there is one.
  bool caught_up = false;         ///< A moment ago, the stream had next to nothing after `to`.
};
BOOST_DESCRIBE_STRUCT(Batch, (), (messages, from, to, missed, replaced, missed_until, caught_up))

/// A line of JSON, and then each message's data.
std::string wire_form(const Batch& batch);
/// Throws InputError.
Batch batch_in(std::string_view bytes);

/// What a link tells its daemon every second or so.
struct LinkReport {
  struct Lease {
    std::string repo;
    std::int64_t millis = 0;  ///< For which this hub's bot may write.
    bool rival = false;       ///< Another hub's bot has it, or may have had it.
  };

  std::string problem;
  std::optional<std::int64_t> behind;  ///< Facts that a hub has yet to read, if it can tell.
  std::vector<Lease> leases;
  std::int64_t wanted_millis = 0;  ///< The answer lists the repositories that a bot has asked for within this time.
  Trust right = Trust::job;        ///< The most that this member's facts count as.
  std::vector<std::string> repos;  ///< Those that a hub takes. They may hold `*`.
};
BOOST_DESCRIBE_STRUCT(LinkReport::Lease, (), (repo, millis, rival))
BOOST_DESCRIBE_STRUCT(LinkReport, (), (problem, behind, leases, wanted_millis, right, repos))

}  // namespace redcause
