#pragma once

#include <map>

#include "base/shares.hpp"
#include "service/follow/watched_log.hpp"

namespace redcause {

/// Some bytes of a run's log, as `POST /v1/log` brings them.
struct Chunk {
  Run run;
  Trust sender = Trust::job;
  std::string holder;  ///< Only the same user or token can add to a log.
  std::string part;    ///< Names one command's output. Offsets count from its start.
  std::int64_t offset = 0;
  std::string_view bytes;
  bool step = false;  ///< The run's log is that of several parts, one after another.
  bool done = false;  ///< The part ends here, and so does the run if it says so.
  bool cut = false;   ///< Some of the part's output was not kept.
};

/// How far an uploaded log has been taken.
struct UploadCheckpoint {
  Run run;
  Trust sender = Trust::job;
  std::string part;
  std::int64_t offset = 0;
  bool part_done = false;
  bool cut = false;
  bool result_stored = false;  ///< The run's end is stored, ahead of the rest of its log.
  Encoding encoding = Encoding::undecided;
};
BOOST_DESCRIBE_STRUCT(UploadCheckpoint, (), (run, sender, part, offset, part_done, cut, result_stored, encoding))

/// The logs that are being uploaded. For the follower's thread.
class Uploads {
public:
  struct Receipt {
    std::int64_t offset = 0;  ///< Where the part's next bytes must start.
    bool done = false;
    bool busy = false;  ///< An earlier part has yet to end, so nothing was taken.
    WriteChain writes;  ///< What was taken is on disk once these are.
  };

  explicit Uploads(Following& following);
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  ~Uploads();

  /// Takes nothing unless the offset is the expected one. Throws InputError, or Forbidden.
  Receipt take(const Chunk& chunk);
  /// Call every second: stores what has gathered, and ends the runs whose senders have fallen silent.
  void tick();

private:
  class Upload;

  Following& m_following;
  Shares m_of_jobs;
  Shares m_of_trusted;
  std::map<std::string, std::unique_ptr<Upload>> m_uploads;
};

}  // namespace redcause
