// A host says every few seconds which runs it still has. When it falls silent, each hub takes those runs as lost.
#pragma once

#include <chrono>

#include "service/engine/writer.hpp"
#include "store/fleet/messages.hpp"

namespace redcause {

constexpr std::chrono::seconds heartbeat_interval{15};
constexpr std::chrono::seconds longest_host_silence{90};

/// On a host, at each interval.
void send_heartbeats(Writer& writer, Database& reader);

/// Whether an event's host says that it will send heartbeats for the run. Hosts of older releases do not.
bool promises_heartbeats(std::string_view event);
/// On a hub, for each report of a run that comes from the stream.
void track_running(Database& db, const Run& run, bool has_heartbeat);
void take_heartbeat(Database& db, const Address& sender, const std::vector<std::string>& running);
/// Call only on a hub that has been up to date for `longest_host_silence`, or the silence may be its own.
void lose_silent_runs(Writer& writer, Database& reader);

}  // namespace redcause
