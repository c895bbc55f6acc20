#include <csignal>

#include <fmt/core.h>

#include "model/text.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

std::string secret(const std::string& name) {
  return name + "-0123456789abcdef";
}

std::string token(const Sandbox& box, const std::string& name, const std::string& keys) {
  box.write(name, "\xEF\xBB\xBF" + secret(name) + "\r\n");
  return fmt::format("[[token]]\nfile = '{}'\n{}\n", name, keys);
}

std::string with_config(const Sandbox& box, const std::string& text) {
  box.write("conf", text);
  return "--config conf --listen 127.0.0.1:0";
}

std::string all_tokens(const Sandbox& box) {
  return token(box, "reader", "") + token(box, "job", "right = 'job'") + token(box, "forge", "right = 'forge'") +
         token(box, "narrow", "right = 'operator'\nrepos = ['acme/*']");
}

/// A daemon on TCP, which knows one failure in acme/app and one in other/app.
struct Served {
  Served(const Sandbox& sandbox, const std::string& config) : box{sandbox}, daemon{box, with_config(box, config)} {
    const auto said = daemon.process().err();
    url = "http://" + std::string{split(std::string_view{said}.substr(said.find("127.0.0.1:")), " \n").front()};
    const auto events =
        pull_run(1, 1, failed_test("test_hidden"), {{"repo", "other/app"}}) + pull_run(1, 1, failed_test("test_ours"));
    REQUIRE(daemon.post("/v1/events", events).status == 200);
  }

  /// With no token if `name` is empty.
  [[nodiscard]] int status(const std::string& name, const std::string& target, const std::string& flags = "") const {
    const auto header = name.empty() ? "" : fmt::format("-H 'Authorization: Bearer {}'", secret(name));
    return std::stoi(box.run(fmt::format("curl -s --noproxy '*' -o answer -w '%{{http_code}}' {} {} '{}{}'", header,
                                         flags, url, target))
                         .out);
  }

  [[nodiscard]] int post(const std::string& name, const std::string& events) const {
    box.write("events", events);
    return status(name, "/v1/events", "--data-binary @events");
  }

  [[nodiscard]] Finished run(const std::string& name, const std::string& command) const {
    return box.run(fmt::format("REDCAUSE_TOKEN={} redcause {}", secret(name),
                               fmt::format(fmt::runtime(command), "--server " + url)));
  }

  const Sandbox& box;
  Daemon daemon;
  std::string url;
};

TEST_CASE("With no tokens, TCP is only on loopback and only reads") {
  const Sandbox box;
  const Served served{box, ""};
  CHECK(served.status("", "/v1/verdicts") == 200);
  CHECK(served.post("", commit(1)) == 401);
  CHECK(served.status("", "/v1/verdicts", "-H 'Host: elsewhere.example'") == 403);
  CHECK(served.status("", "/v1/verdicts", "-H 'Origin: http://elsewhere.example'") == 403);

  const auto open = box.run("redcause serve --db other.db --socket other.sock --listen 0.0.0.0:0");
  CHECK(open.status == 2);
  CHECK_THAT(open.err, holds("only loopback"));
}

TEST_CASE("A token has its right and its repositories, and no more") {
  const Sandbox box;
  Served served{box, all_tokens(box)};
  CHECK(served.status("", "/v1/verdicts") == 401);
  CHECK(served.status("", "/v1/stream") == 401);
  CHECK(served.status("wrong", "/v1/verdicts") == 401);
  CHECK(served.status("", "/healthz") == 200);
  CHECK(served.status("reader", "/v1/verdicts") == 200);
  CHECK(served.status("", "/v1/verdicts", "-u me:" + secret("reader")) == 200);
  CHECK(served.post("reader", commit(1)) == 403);
  CHECK(served.status("job", "/v1/verdicts") == 403);
  CHECK(served.status("job", "/v1/rulings", "-d {}") == 403);

  CHECK(served.post("job", pull_run(2, 1, "x\n", {{"source", "operator"}})) == 200);
  CHECK(served.daemon.verdict_of("p2").at("source") == "job");
  CHECK(served.post("forge", pull_run(3, 1, "x\n")) == 200);
  CHECK(served.daemon.verdict_of("p3").at("source") == "forge");

  CHECK(served.status("narrow", "/v1/verdicts?repo=acme/app") == 200);
  for (const auto* target :
       {"/v1/verdicts", "/v1/run?id=p1", "/v1/pr?repo=other/app&pr=1", "/v1/stream?repo=other/app"}) {
    CHECK(served.status("narrow", target) == 403);
  }
  CHECK(served.post("narrow", pull_run(4, 1, "") + commit(1, {{"repo", "other/app"}})) == 403);
  CHECK(served.daemon.get("/v1/run?id=p4").status == 404);

  const auto stream =
      box.start(fmt::format("exec curl -sN --noproxy '*' -u :{} '{}/v1/stream?after=0'", secret("narrow"), served.url));
  REQUIRE(eventually([&] { return has(stream.out(), R"("run":"p3")"); }));
  CHECK_FALSE(has(stream.out(), "other/app"));

  box.write("conf", token(box, "forge", "right = 'forge'"));
  served.daemon.process().signal(SIGHUP);
  CHECK(eventually([&] { return served.status("reader", "/v1/verdicts") == 401; }));
  CHECK_FALSE(has(served.daemon.process().err(), "0123456789abcdef"));
}

TEST_CASE("Reading can be opened for some repositories") {
  const Sandbox box;
  const Served served{box, "open_repos = ['acme/app']\nhost_names = ['ci.example']\n" + all_tokens(box)};
  CHECK(served.status("", "/v1/verdicts?repo=acme/app", "-H 'Host: CI.example:8377'") == 200);
  CHECK(served.status("", "/v1/verdicts?repo=other/app") == 401);
  CHECK(served.status("", "/v1/verdicts") == 401);
  CHECK(served.post("", commit(1)) == 401);
}

TEST_CASE("A job cannot change a run that has finished") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  REQUIRE(served.post("forge", pull_run(5, 1, "x", {{"log", nullptr}})) == 200);
  CHECK(served.post("job", pull_run(5, 1, failed_test("test_made_up"))) == 403);
  const auto late = served.run("job", "run {} --repo acme/app --id p5 --commit h5 --pr 5 -- echo made up");
  CHECK(late.status == 0);
  CHECK_THAT(late.err, holds("the run p5 has finished"));
  CHECK(served.daemon.verdict_of("p5").at("reason") == "no_log");

  const auto own = pull_run(6, 1, failed_test("test_own"));
  CHECK(served.post("job", own) == 200);
  CHECK(served.post("job", own) == 200);
  CHECK(served.post("job", pull_run(6, 1, failed_test("test_own") + failed_test("test_added"))) == 403);
}

TEST_CASE("Commands reach a daemon by its URL, and doctor names a missing right") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  const auto failed = served.run(
      "job", "run {} --repo acme/app --id w --commit h7 --pr 7 -- sh -c 'echo \"token:$REDCAUSE_TOKEN\"; exit 3'");
  CHECK(failed.status == 3);
  CHECK(failed.out == "token:\n");
  CHECK_THAT(failed.err, holds("verdict: unknown"));
  CHECK(served.run("reader", "check {} --repo acme/app --pr 7").status == 1);

  CHECK(served.run("job", "doctor {} --needs job").status == 0);
  CHECK_THAT(served.run("job", "doctor {} --needs forge").out, holds("the token job lacks the right `forge`"));
  CHECK_THAT(served.run("wrong", "doctor {}").out, holds("not one of the daemon's"));
  const auto narrow = served.run("narrow", "doctor {} --repo more/app").out;
  CHECK_THAT(narrow, holds("may not use more/app"));
  CHECK_FALSE(has(narrow, "other/app"));
}

TEST_CASE("A bad token stops the daemon, with the cause") {
  const Sandbox box;
  const auto refusal = [&](const std::string& config) {
    const auto finished = box.run("redcause serve --db store.db --socket api.sock " + with_config(box, config));
    CHECK(finished.status == 2);
    return finished.err;
  };
  box.write("short", "abc\n");
  CHECK_THAT(refusal("[[token]]\nfile = 'short'"), holds("16 to 512"));
  CHECK_THAT(refusal("[[token]]\nfile = 'missing'"), holds("missing: No such file"));
  CHECK_THAT(refusal(token(box, "a", "right = 'admin'")), holds("conf:3"));
  CHECK_THAT(refusal(token(box, "a", "") + token(box, "a", "right = 'job'")), holds("the same token"));
}

}  // namespace
}  // namespace redcause::test
