#pragma once

#include "base/folder.hpp"
#include "model/event.hpp"
#include "service/engine/config.hpp"

namespace redcause::jenkins {

/// A folder that has `builds`.
struct Job {
  std::filesystem::path folder;      ///< Below JENKINS_HOME.
  std::vector<std::string> project;  ///< Its folders' names and its own, but not its branch's.
  bool multibranch = false;
};

/// "Restart from Stage" skips the stages before `stage`, and relies on an earlier build for them.
struct Restart {
  std::int64_t build = 0;
  std::string stage;
};

struct Build {
  std::filesystem::path folder;
  Run run;  ///< The build as a whole. It has no repository until that and the commit are known.
  bool pipeline = false;
  std::optional<Restart> restart;
  std::string why_unknown;  ///< Set if the administrator can do something about a missing repository.
};

/// What the files of a build say so far. `root_url` may be empty. Throws InputError.
Build read_build(const Folder& home, const Config& config, const std::string& root_url, const Job& job,
                 const std::string& number);

/// The build that `build.restart` names, with only its result and its own restart. Throws InputError.
Build read_restarted_build(const Folder& home, const Build& build);

/// The name of the job, project or folder that is kept in `folder`.
std::string item_name(const Folder& home, const std::filesystem::path& folder);

/// The built commit, and its first parents as far as the build's changelog has them.
std::vector<Commit> read_commits(const Folder& home, const Build& build);

}  // namespace redcause::jenkins
