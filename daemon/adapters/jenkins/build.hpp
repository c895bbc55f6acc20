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

struct Build {
  std::filesystem::path folder;
  Run run;  ///< The build as a whole. It has no repository until that and the commit are known.
  bool pipeline = false;
  std::string why_unknown;  ///< Set if the administrator can do something about a missing repository.
};

/// What the files of a build say so far. `root_url` may be empty. Throws InputError.
Build read_build(const Folder& home, const Config& config, const std::string& root_url, const Job& job,
                 const std::string& number);

/// The built commit, and its first parents as far as the build's changelog has them.
std::vector<Commit> read_commits(const Folder& home, const Build& build);

}  // namespace redcause::jenkins
