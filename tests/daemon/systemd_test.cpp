#include <csignal>

#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace redcause::test {
namespace {

TEST_CASE("The units are valid and hardened") {
  const Sandbox box;
  box.run(
      "cp '" REDCAUSE_SOURCE_DIR
      "/systemd/redcause.socket' .; sed \"s|^ExecStart=[^ ]*|ExecStart=$(command -v redcause)|\" '" REDCAUSE_BUILD_DIR
      "/systemd/redcause.service' >redcause.service");
  const auto verify =
      box.run("systemd-analyze verify --man=no --recursive-errors=no ./redcause.service ./redcause.socket");
  CAPTURE(verify.err);
  CHECK(verify.status == 0);
  const auto security = box.run("systemd-analyze security --offline=true --threshold=20 ./redcause.service");
  CAPTURE(security.out);
  CHECK(security.status == 0);
}

TEST_CASE("The example configuration is valid with every setting switched on") {
  const Sandbox box;
  box.run(R"(sed -E 's/^#([a-z[])/\1/' ')" REDCAUSE_SOURCE_DIR "/systemd/redcause.toml' >all.toml");
  // It gets as far as the store, which is missing.
  CHECK_THAT(box.run("redcause windows --config all.toml --db none.db").err, holds("none.db: there is no store"));
}

TEST_CASE("Under systemd it takes its socket, and tells of readiness, health, reloading and stopping") {
  const Sandbox box;
  box.write("manager.py", R"(import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("notify.sock")
while True:
    print(manager.recv(4096).decode(), flush=True)
)");
  const auto manager = box.start("exec python3 manager.py");
  REQUIRE(eventually([&] { return exists(box / "notify.sock"); }));
  auto daemon = box.start(
      "exec systemd-socket-activate -l $PWD/api.sock -E NOTIFY_SOCKET=$PWD/notify.sock"
      " -E WATCHDOG_USEC=90000 $(command -v redcause) serve --db store.db");
  REQUIRE(eventually([&] { return box.run("redcause windows --socket api.sock").status == 0; }));
  CHECK(eventually([&] { return has(manager.out(), "READY=1") && has(manager.out(), "WATCHDOG=1"); }));

  daemon.signal(SIGHUP);
  CHECK(eventually([&] {
    const auto said = manager.out();
    return said.find("READY=1", said.find("RELOADING=1\nMONOTONIC_USEC=")) != std::string::npos;
  }));
  daemon.signal(SIGTERM);
  CHECK(daemon.wait().status == 0);
  CHECK(eventually([&] { return has(manager.out(), "STOPPING=1"); }));
  CHECK(exists(box / "api.sock"));
}

}  // namespace
}  // namespace redcause::test
