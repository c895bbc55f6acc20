#pragma once

#include <map>

#include "store/database.hpp"
#include "store/fleet/messages.hpp"

namespace redcause {

/// Joins the parts of large parcels. Those of other senders may come between them, and a restart too.
class Parts {
public:
  /// The parcel, once this message has made it whole. Throws InputError.
  std::optional<std::string> add(Database& reader, const Message& message);
  /// Keeps the parts that are left, and drops those that have waited since long before `time`.
  void save(Database& db, Channel channel, Time time) const;

private:
  struct Held {
    std::map<std::int64_t, std::string_view> fresh;  ///< By number. They point into the messages.
    bool joined = false;                             ///< The stored ones are used up.
  };

  std::map<Hash, Held> m_parcels;
};

}  // namespace redcause
