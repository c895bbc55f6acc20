#pragma once

#include <map>

#include <fmt/core.h>

#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {

/// Starts a command line, without the variables of any CI system that runs the tests.
inline const std::string clean = R"(exec env -i PATH="$PATH" HOME="$PWD" REDCAUSE_SOCKET="$PWD/api.sock" )";

/// `redcause run` for a run of the job "test" in PR 1, on c2.
inline std::string wrapped(const std::string& id, const std::string& script, const std::string& flags = "") {
  return clean + fmt::format(
                     "GITLAB_CI=true CI_JOB_NAME=test redcause run --repo acme/app --pr 1 --commit h1 --base c2 --id "
                     "{} {} -- sh -c '{}'",
                     id, flags, script);
}

/// Waits for a run to end. On a busy machine that can be after the wrapper has gone.
inline boost::json::value ended_run(const Daemon& daemon, const std::string& id) {
  Daemon::Answer answer;
  const auto target = fmt::format("-G --data-urlencode 'id={}'", id);
  REQUIRE(eventually([&] {
    answer = daemon.get("/v1/run", target);
    return answer.status == 200 && (!answer.json().at("conclusion").is_null() || answer.json().at("lost") == true);
  }));
  return answer.json();
}

/// Makes the repository `app`, where main has the commits c1 to c3 and a PR's `head` branches from c2.
/// `merge` merges it into c3. Each name is a tag. Its remote leads to `origin.git` beside it.
inline void make_repository(const Sandbox& box) {
  const auto made = box.run(R"sh(set -e; export HOME="$PWD"
    git config --global user.name t; git config --global user.email t@example.com
    git init -q -b main app; cd app; git remote add origin git@forge.example:acme/app.git
    add() { mkdir -p src; echo "$1" > "src/$1 file"; git add .; git commit -qm "$2"; git tag "$1"; }
    add c1 first; add c2 'second (#7)'; git checkout -q --detach; add head change; git checkout -q main
    add c3 "$(printf 'third\n\nThis reverts commit %s.' "$(git rev-parse c2)")"
    git checkout -q --detach; git merge -q --no-edit head; git tag merge; git checkout -q main
    git clone -q --bare . ../origin.git; git config "url.$HOME/origin.git.insteadOf" git@forge.example:acme/app.git)sh");
  REQUIRE(made.err.empty());
}

inline std::string sha(const Sandbox& box, const std::string& name) {
  return box.run("git -C app rev-parse " + name).out.substr(0, 40);
}

}  // namespace redcause::test
