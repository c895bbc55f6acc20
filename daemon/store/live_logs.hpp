// The logs that are being followed, by a name that their source chooses.
#pragma once

#include "store/logs.hpp"

namespace redcause {

/// The names of Jenkins's logs start with this, and go on with the build's folder.
constexpr std::string_view jenkins_log_prefix = "jenkins:";

struct LiveLogRow {
  LogId log = 0;  ///< 0 if no text is stored, or its run has ended.
  std::string checkpoint;
};

struct GrowingLog {
  std::string name;
  LogId log = 0;
};

struct NamedLiveLog {
  std::string name;
  LiveLogRow row;
};

/// The logs that have text and whose runs have not ended, in the order of their ids.
std::vector<GrowingLog> growing_logs(Database& db);
/// Those up to a log's id, and all whose runs have ended.
std::vector<NamedLiveLog> live_logs_up_to(Database& db, LogId last);
/// What finished uploads have left, but for the newest.
std::vector<NamedLiveLog> old_upload_receipts(Database& db, int kept);

LiveLogRow load_live_log(Database& db, std::string_view name);
std::vector<std::string> live_log_names(Database& db, const std::string& prefix);

/// `run` is the hash of the run's repository and id, or 0 if they are not known.
void extend_live_log(Database& db, std::string_view name, Hash run, const std::vector<Frame>& frames,
                     std::string_view checkpoint);

/// Records why the stored text is not all that was read. `load_scan` gives it as the `cut` until the log ends.
void note_lost_text(Database& db, std::string_view name, std::string_view why);

/// Gives up the stored text, which the caller must keep or delete. An empty checkpoint forgets the name too.
[[nodiscard]] LogId end_live_log(Database& db, std::string_view name, std::string_view checkpoint);

/// `run` is as for `extend_live_log`.
std::optional<LogId> growing_log_of(Database& db, Hash run);

/// The start of a growing log's last line, which has not ended and so is in no frame.
void set_unfinished_line(Database& db, std::string_view name, std::string_view line);
std::string unfinished_line_of(Database& db, Hash run);

}  // namespace redcause
