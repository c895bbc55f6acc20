// What a member says about itself on the stream of facts. Each notice is about the repository in its subject.
#pragma once

#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "base/enums.hpp"
#include "base/hash.hpp"

namespace redcause {

struct Notice {
  enum class Kind : std::uint8_t { unknown, dropped, heartbeat };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, unknown, dropped, heartbeat)

  Kind notice = Kind::unknown;
  Hash id = 0;                       ///< For `dropped`. The same notice may come again, with a higher count.
  std::int64_t facts = 0;            ///< For `dropped`: how many will never be sent.
  std::vector<std::string> running;  ///< For `heartbeat`: the ids of the host's unfinished runs.
};
BOOST_DESCRIBE_STRUCT(Notice, (), (notice, id, facts, running))

/// Tells a packed notice from an event.
inline bool is_notice(std::string_view json) {
  return json.starts_with(R"({"notice":)");
}

/// A running run's event has this field if its host will send heartbeats for it.
constexpr std::string_view heartbeat_field = "fleet_heartbeat";

}  // namespace redcause
