#pragma once

#include "adapters/jenkins/build.hpp"
#include "service/follow/watched_log.hpp"

namespace redcause::jenkins {

/// What the builds of one JENKINS_HOME share.
struct Site {
  Following following;
  Folder home;
  std::string root_url;
};

struct BuildCheckpoint {
  std::optional<Run> run;
  std::int64_t offset = 0;
};
BOOST_DESCRIBE_STRUCT(BuildCheckpoint, (), (run, offset))

/// One build, from when it is first seen until all of it is stored.
///
/// While it runs, its log is followed as one, so that failures are announced. At its end it is read again, since only
/// then does Jenkins say which parallel branch each line is from. After an exception drop it.
class FollowedBuild {
public:
  FollowedBuild(Site& site, Job job, std::string number);
  FollowedBuild(const FollowedBuild&) = delete;
  FollowedBuild& operator=(const FollowedBuild&) = delete;
  ~FollowedBuild() { m_writes.wait(); }

  /// Returns true once there is nothing more to do.
  bool update();

private:
  void read_facts();
  void follow_log();
  void store_end(std::vector<PreparedEvent> events);
  [[nodiscard]] std::vector<PreparedEvent> events_of_end();
  [[nodiscard]] std::optional<Run> stored_run() const;
  [[nodiscard]] std::shared_ptr<Matcher> matcher(const Run& run) const;

  Site& m_site;
  Job m_job;
  std::string m_number;
  Build m_build;
  std::string m_name;
  WriteChain m_writes;
  BuildCheckpoint m_state;
  std::optional<Hash> m_stamp;
  std::optional<LiveLog> m_log;
};

}  // namespace redcause::jenkins
