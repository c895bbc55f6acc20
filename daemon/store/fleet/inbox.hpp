// What a hub keeps about the streams that it reads.
#pragma once

#include <boost/describe/class.hpp>

#include "base/hash.hpp"
#include "base/time.hpp"
#include "store/database.hpp"
#include "store/fleet/channel.hpp"

namespace redcause {

/// The last message that a hub has read from a stream.
struct StreamCursor {
  std::int64_t sequence = 0;
  std::int64_t stamp = 0;  ///< Tells it from another message that has been given its number.
  Hash selection = 0;      ///< Of the repositories that the hub took.

  bool operator==(const StreamCursor&) const = default;
};
BOOST_DESCRIBE_STRUCT(StreamCursor, (), (sequence, stamp, selection))

/// How often something has gone wrong, and when it last did.
struct FaultCount {
  std::int64_t count = 0;
  Time last_at = 0;

  void add(std::int64_t more) {
    if (more > 0) *this = {count + more, now()};
  }
};
BOOST_DESCRIBE_STRUCT(FaultCount, (), (count, last_at))

struct StreamProgress {
  StreamCursor place;
  std::int64_t furthest = 0;  ///< The furthest place reached. Rereading up to here counts no fault again.
  FaultCount missed;          ///< Messages that the stream dropped before this hub read them.
  FaultCount set_aside;       ///< Messages that could not be used.
  FaultCount replaced;        ///< Times that the stream was made anew.
  FaultCount dropped;         ///< Facts or logs that their sender had no room to keep.
};
BOOST_DESCRIBE_STRUCT(StreamProgress, (), (place, furthest, missed, set_aside, replaced, dropped))

StreamProgress load_progress(Database& db, Channel channel);
void save_progress(Database& db, Channel channel, const StreamProgress& progress);

// The parts of parcels that are not yet whole.

std::vector<std::int64_t> stored_part_numbers(Database& db, Hash parcel);
std::string load_part(Database& db, Hash parcel, std::int64_t number);
void save_part(Database& db, Hash parcel, std::int64_t number, Channel channel, Time sent_at, std::string_view data);
void delete_parts(Database& db, Hash parcel);
void delete_parts_before(Database& db, Channel channel, Time time);
std::int64_t stored_part_bytes(Database& db);

/// Keeps only the latest records. Each is JSON.
void save_set_aside(Database& db, std::string_view record);
/// The latest first.
std::vector<std::string> load_set_aside(Database& db);

/// The last scan that a host sent for a repository.
struct HostScan {
  std::string host;
  std::string repo;
  Hash scanner = 0;
  Time sent_at = 0;
};

void save_host_scan(Database& db, const HostScan& scan);
void delete_host_scans_before(Database& db, Time time);
/// The latest first.
std::vector<HostScan> host_scans_since(Database& db, Time time);

}  // namespace redcause
