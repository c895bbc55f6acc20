#include "service/fleet/incoming.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "base/journal.hpp"
#include "model/event_json.hpp"
#include "service/engine/kept_scans.hpp"
#include "service/fleet/heartbeats.hpp"
#include "service/fleet/log_text.hpp"
#include "service/fleet/parts.hpp"
#include "store/fleet/missing_facts.hpp"
#include "store/fleet/notice.hpp"
#include "store/parcels.hpp"

namespace redcause {
namespace {

constexpr std::size_t enough_bytes = std::size_t{16} << 20U;
constexpr std::int64_t max_dropped_facts = 1'000'000'000;

Time time_of(std::int64_t stamp) {
  return stamp / 1'000'000'000;
}

std::int64_t newly_missed(const StreamProgress& progress, const Batch& step) {
  return step.missed ? step.to.sequence - std::max(step.from.sequence, progress.furthest) : 0;
}

struct OutOfStep : InputError {
  OutOfStep() : InputError{"the hub is at another place in the stream: it was restored, or has a second link"} {}
};

/// Messages that are written in one transaction.
class Delivery {
public:
  Delivery(const PatternCatalog& patterns, Database& reader, Channel channel)
      : m_patterns{patterns}, m_reader{reader}, m_channel{channel} {}

  [[nodiscard]] bool is_full() const { return m_bytes >= enough_bytes; }

  void add(const Message& message) try {
    if (message.size > max_message_bytes) {
      throw InputError{fmt::format("it is larger than {} MiB", max_message_bytes >> 20U)};
    }
    const auto sender = address_in(message.subject);
    if (!sender || sender->channel != m_channel) throw InputError{"its subject names no right and repository"};
    const auto joined = message.part.empty() ? std::nullopt : m_parts.add(m_reader, message);
    if (!message.part.empty() && !joined) return;
    const auto& parcel = joined ? *joined : message.data;
    if (m_channel == Channel::facts) {
      add_fact(message, *sender, parcel);
    } else if (auto text = open_log_parcel(m_reader, *sender, parcel)) {
      for (const auto& frame : text->frames) m_bytes += frame.data.size();
      if (text->dropped) {
        m_dropped_logs.push_back(message.number);
      } else {
        m_texts.push_back(std::move(*text));
      }
    }
  } catch (const StoreError&) {
    throw;
  } catch (const std::exception& error) {
    set_aside(message, error.what());
  }

  void set_aside(const Message& message, std::string_view why) {
    m_set_aside.emplace_back(&message, printable(why, 300));
  }

  /// Moves the hub from `step.from` to `step.to`.
  void write(Engine& engine, const Batch& step) const {
    auto& db = engine.db();
    auto progress = load_progress(db, m_channel);
    if (progress.place != step.from) throw OutOfStep{};
    for (const auto& [event, has_heartbeat] : m_events) {
      engine.add(event);
      if (const auto* run = std::get_if<Run>(&event.fact)) track_running(db, *run, has_heartbeat);
    }
    for (const auto& notice : m_notices) take_notice(db, notice, progress);
    for (const auto number : m_dropped_logs) progress.dropped.add(number > progress.furthest ? 1 : 0);
    for (const auto& text : m_texts) store_log_text(db, text);
    m_parts.save(db, m_channel, time_of(step.to.stamp));
    save_hosts(db);
    for (const auto& [message, why] : m_set_aside) {
      if (message->number <= progress.furthest) continue;
      progress.set_aside.add(1);
      save_set_aside(db, set_aside_record(*message, why));
    }
    note_gaps(db, step, progress);
    progress.place = step.to;
    progress.furthest = std::max(step.replaced ? 0 : progress.furthest, step.to.sequence);
    save_progress(db, m_channel, progress);
  }

  void tell_journal() const {
    if (m_set_aside.empty()) return;
    const auto& [message, why] = m_set_aside.front();
    journal(fmt::format("set aside {} of {}, the first being number {}: {}",
                        counted(std::ssize(m_set_aside), "message"), name_of(m_channel), message->number, why));
  }

private:
  struct LastScan {
    Hash scanner = 0;
    Time time = 0;
  };

  struct ReceivedEvent {
    PreparedEvent event;
    bool has_heartbeat = false;
  };
  struct ReceivedNotice {
    Notice notice;
    Address sender;
    Time sent_at = 0;
  };

  static void take_notice(Database& db, const ReceivedNotice& received, StreamProgress& progress) {
    const auto& [notice, sender, sent_at] = received;
    if (notice.notice == Notice::Kind::heartbeat) take_heartbeat(db, sender, notice.running);
    if (notice.notice != Notice::Kind::dropped) return;
    const auto facts = std::min(notice.facts, max_dropped_facts);
    progress.dropped.add(note_dropped_facts(db, notice.id, sender.repo, facts, sent_at));
  }

  void note_gaps(Database& db, const Batch& step, StreamProgress& progress) const {
    const auto missed = newly_missed(progress, step);
    progress.missed.add(missed);
    progress.replaced.add(step.replaced ? 1 : 0);
    if (m_channel != Channel::facts) return;
    if (missed > 0) {
      note_stream_gap(db, MissingFacts::Cause::missed, step.missed_until != 0 ? time_of(step.missed_until) : now());
    }
    if (step.replaced) note_stream_gap(db, MissingFacts::Cause::replaced, now());
  }

  void add_fact(const Message& message, const Address& sender, std::string_view parcel) {
    const auto line = take_frame(parcel);
    m_bytes += line.size();
    if (is_notice(line)) {
      m_notices.push_back({unpack<Notice>(line), sender, time_of(message.stamp)});
      return;
    }
    PreparedEvent event{.fact = parse_event(line, sender.right).fact, .from_fleet = true};
    if (std::visit([&](const auto& fact) { return fact.repo != sender.repo; }, event.fact)) {
      throw InputError{"its fact is not of the repository in its subject"};
    }
    if (std::holds_alternative<Run>(event.fact)) {
      // A host's scan is worth what its log would be: as much as the report that it comes with.
      take_kept_scans(line, Trust::operator_, event);
      event.patterns = m_patterns.for_repo(sender.repo);
    }
    if (event.log && !message.host.empty()) {
      m_hosts[{message.host, sender.repo}] = {event.log->scanner, time_of(message.stamp)};
    }
    const auto* run = std::get_if<Run>(&event.fact);
    const bool has_heartbeat = run != nullptr && !run->ended() && promises_heartbeats(line);
    m_events.push_back({std::move(event), has_heartbeat});
  }

  void save_hosts(Database& db) const {
    for (const auto& [key, last] : m_hosts) {
      save_host_scan(db, {key.first, key.second, last.scanner, last.time});
    }
    if (m_hosts.empty()) return;
    delete_host_scans_before(db, m_hosts.begin()->second.time - host_memory);
  }

  [[nodiscard]] std::string set_aside_record(const Message& message, const std::string& why) const {
    const json::object record{{"stream", name_of(m_channel)},
                              {"sequence", message.number},
                              {"subject", message.subject},
                              {"host", message.host},
                              {"time", rfc3339(time_of(message.stamp))},
                              {"why", why}};
    return json::serialize(record);
  }

  const PatternCatalog& m_patterns;
  Database& m_reader;
  Channel m_channel;
  Parts m_parts;
  std::size_t m_bytes = 0;
  std::vector<ReceivedEvent> m_events;
  std::vector<ReceivedNotice> m_notices;
  std::vector<std::int64_t> m_dropped_logs;  // The numbers of their messages.
  std::vector<LogText> m_texts;
  std::map<std::pair<std::string, std::string>, LastScan> m_hosts;
  std::vector<std::pair<const Message*, std::string>> m_set_aside;
};

/// Gives the cause if what the messages hold made the write fail.
std::optional<std::string> try_to_write(Service& service, const Delivery& delivery, const Batch& step) try {
  service.writer().write([&](Engine& engine) { delivery.write(engine, step); });
  delivery.tell_journal();
  return std::nullopt;
} catch (const StoreError&) {
  throw;
} catch (const OutOfStep&) {
  throw;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace

void take_batch(Service& service, Database& reader, Channel channel, const Batch& batch) {
  const auto progress = load_progress(reader, channel);
  if (progress.place != batch.from) throw OutOfStep{};
  if (const auto missed = newly_missed(progress, batch); missed > 0) {
    journal(fmt::format("the stream of {} has dropped {} that this hub never saw", name_of(channel),
                        counted(missed, "message")));
  }
  const auto patterns = service.patterns();
  Batch step{
      .from = batch.from, .missed = batch.missed, .replaced = batch.replaced, .missed_until = batch.missed_until};
  std::span rest{batch.messages};
  // After a failure it takes half as many at a time, until it has found the message at fault.
  for (auto most = rest.size(); step.from != batch.to || !rest.empty();) {
    Delivery delivery{*patterns, reader, channel};
    std::size_t taken = 0;
    while (taken < std::min(most, rest.size()) && !delivery.is_full()) delivery.add(rest[taken++]);
    step.to = taken == rest.size() ? batch.to
                                   : StreamCursor{rest[taken - 1].number, rest[taken - 1].stamp, batch.to.selection};
    const auto why = try_to_write(service, delivery, step);
    if (why && taken > 1) {
      most = taken / 2;
      continue;
    }
    if (why) {
      Delivery refusal{*patterns, reader, channel};
      if (taken == 1) refusal.set_aside(rest.front(), *why);
      if (const auto again = try_to_write(service, refusal, step)) throw std::runtime_error{*again};
    }
    rest = rest.subspan(taken);
    most *= most < rest.size() ? 2 : 1;
    step = {.from = step.to};
  }
}

}  // namespace redcause
