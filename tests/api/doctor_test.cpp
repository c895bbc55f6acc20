#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

std::string codes(const Sandbox& box, const std::string& flags = "--socket api.sock") {
  const auto finished = box.run("redcause doctor --json " + flags);
  std::string text;
  for (const auto& row : finished.rows()) text.append(row.at("code").as_string()) += ' ';
  return text + std::to_string(finished.status);
}

TEST_CASE("Doctor names what the history lacks, until it lacks nothing") {
  const Sandbox box;
  const Daemon daemon{box};
  CHECK(codes(box) == "no_trusted_source no_runs 1");
  daemon.post("/v1/events", pull_run(1, 1, "", {{"source", "job"}, {"base", nullptr}}));
  CHECK(codes(box) == "no_trusted_source unconfirmed no_trunk no_base 1");
  daemon.post("/v1/events", commit(1) + pull_run(1, 2, ""));
  CHECK(codes(box) == "no_trunk_runs unknown_base 1");
  daemon.post("/v1/events", commit(2) + trunk_run(2, ""));
  CHECK(box.run("redcause doctor --socket api.sock").out == "No problems found.\n");
  daemon.post("/v1/events", pull_run(2, 2, "x\n", {{"job", "pr-only"}}));
  CHECK(codes(box, "--db store.db") == "pull_only_jobs 0");
}

TEST_CASE("Doctor says why a daemon may not have started") {
  const Sandbox box;
  box.write("plain/file", "");
  box.write("conf",
            "socket = 'api.sock'\nwatch = ['gone']\njenkins_home = 'plain'\n[[repo]]\nname = 'a/b'\nclone = 'plain'\n");
  CHECK(codes(box, "--config conf") == "socket unreadable unreadable clone 1");
  box.write("conf", "\nwach = []\n");
  CHECK_THAT(box.run("redcause doctor --config conf").out, holds("conf:2"));
}

}  // namespace
}  // namespace redcause::test
