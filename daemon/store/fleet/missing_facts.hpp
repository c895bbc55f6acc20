// The gaps in what a hub has been told. Each holds up the gate of older PR heads until an operator accepts it.
#pragma once

#include "base/enums.hpp"
#include "base/hash.hpp"
#include "base/time.hpp"
#include "store/database.hpp"

namespace redcause {

struct MissingFacts {
  /// The values are stored.
  enum class Cause : std::uint8_t { missed, replaced, dropped };
  BOOST_DESCRIBE_NESTED_ENUM(Cause, missed, replaced, dropped)

  Cause cause = Cause::missed;
  std::string repo;  ///< Empty if they may be of any.
  Time until = 0;    ///< All were sent before this.
};

/// For a gap in the stream itself.
void note_stream_gap(Database& db, MissingFacts::Cause cause, Time until);
/// For a sender's notice. Returns how many of its facts were not counted before.
std::int64_t note_dropped_facts(Database& db, Hash notice, std::string_view repo, std::int64_t facts, Time until);

/// Of those not accepted, the latest for each cause and repository. The latest first.
std::vector<MissingFacts> load_missing_facts(Database& db);
void accept_missing_facts(Database& db);

}  // namespace redcause
