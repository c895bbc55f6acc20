// A log's text travels after its run, in a parcel of its own, and finds the run by its id and the text's hash.
#pragma once

#include "store/fleet/messages.hpp"
#include "store/logs.hpp"

namespace redcause {

/// If the text has been pruned, the parcel says only that.
std::string log_parcel(Database& db, const std::string& repo, const std::string& run, Hash content);

struct LogText {
  Address sender;
  std::string run;
  Hash content = 0;
  std::vector<Frame> frames;
  bool dropped = false;  ///< The sender pruned the text before it could send it.
};

/// Nothing if the store has the text already. Throws InputError if it is not that of a report within the sender's
/// right.
std::optional<LogText> open_log_parcel(Database& db, const Address& sender, std::string_view parcel);
void store_log_text(Database& db, const LogText& text);

}  // namespace redcause
