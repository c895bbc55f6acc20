#include <csignal>

#include "api/served.hpp"
#include "service/api/routes.hpp"

namespace redcause::test {
namespace {

TEST_CASE("With no tokens, TCP is only on loopback and only reads") {
  const Sandbox box;
  const Served served{box, ""};
  CHECK(served.status("", "/v1/verdicts") == 200);
  CHECK(served.post("", commit(1)) == 401);
  CHECK(served.status("", "/v1/verdicts", "-H 'Host: elsewhere.example'") == 403);
  CHECK(served.status("", "/v1/verdicts", "-H 'Origin: http://elsewhere.example'") == 403);
  CHECK(served.status("", "/v1/verdicts", "-H 'Sec-Fetch-Site: cross-site' -H 'Sec-Fetch-Dest: script'") == 403);
  CHECK(served.status("", "/pr", "-H 'Sec-Fetch-Site: cross-site' -H 'Sec-Fetch-Dest: document'") == 200);
  CHECK(served.daemon.get("/v1/events", "-H 'Origin: http://elsewhere.example' -d x").status == 403);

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

  auto stream =
      box.start(fmt::format("exec curl -sN --noproxy '*' -u :{} '{}/v1/stream?after=0'", secret("narrow"), served.url));
  REQUIRE(eventually([&] { return has(stream.out(), R"("run":"p3")"); }));
  CHECK_FALSE(has(stream.out(), "other/app"));

  box.write("conf", token(box, "forge", "right = 'forge'"));
  served.daemon.process().signal(SIGHUP);
  CHECK(eventually([&] { return served.status("reader", "/v1/verdicts") == 401; }));
  CHECK(stream.wait().status == 0);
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

TEST_CASE("An empty list of open repositories opens nothing, also with no tokens") {
  const Sandbox box;
  const Served served{box, "open_repos = []\n"};
  CHECK(served.status("", "/v1/verdicts?repo=acme/app") == 401);
  CHECK(served.status("", "/v1/verdicts") == 401);
  CHECK(served.status("", "/metrics") == 401);
}

TEST_CASE("An empty list is never taken for a missing one") {
  const Sandbox box;
  box.write("conf", "[[repo]]\nname = 'acme/app'\ntrunks = []\n");
  CHECK_THROWS_WITH(load_config(box / "conf"), holds("trunks is empty"));
}

TEST_CASE("No route shows one repository to a reader of another") {
  const Sandbox box;
  const Served served{box, "open_repos = ['acme/app']\n" + all_tokens(box)};
  REQUIRE(served.post("forge", commit(1, {{"repo", "other/app"}}) + commit(1)) == 200);
  const auto hidden = served.daemon.get("/v1/run?repo=other/app&id=p1").json().at_pointer("/failures/0/signature");
  const auto rest = "id=p1&pr=1&sha=c1&job=test&regex=test&signature=" + std::string{hidden.as_string()};
  for (const auto& route : routes()) {
    if (route.method != "GET" || route.path == "/openapi.json") continue;
    for (const auto* name : {"", "narrow"}) {
      for (const auto* repo : {"", "acme/app", "other/app"}) {
        const auto status = served.status(name, fmt::format("{}?repo={}&{}", route.path, repo, rest));
        const auto answer = read_file(box / "answer");
        CAPTURE(route.path, name, repo, status, answer);
        CHECK_FALSE(has(answer, "test_hidden"));
        CHECK((status != 200 || !has(answer, "other/app")));
      }
    }
  }
}

TEST_CASE("On the socket, a user who is not trusted reports, and reads only what is opened to them") {
  if (!can_be_others()) return;
  const Sandbox box;
  box.write("conf", "trusted_users = ['64001']\nreaders = ['64002', '@nogroup']\n" + all_tokens(box) +
                        "[[repo]]\nname = 'acme/*'\nreaders = ['64003']\n");
  const Daemon daemon{box, "--config conf"};
  box.write("events", pull_run(1, 1, "x\n"));
  const auto status = [&](int user, const std::string& target, const std::string& flags = "") {
    return box
        .run(as_user(user) + fmt::format("curl -s -o /dev/null -w '%{{http_code}}' --unix-socket api.sock {} "
                                         "'http://localhost{}' < events",
                                         flags, target))
        .out;
  };
  CHECK(status(64004, "/v1/events", "--data-binary @-") == "200");
  CHECK(daemon.verdict_of("p1").at("source") == "job");
  for (const auto* target :
       {"/v1/verdicts?repo=acme/app", "/v1/lines?repo=acme/app&id=p1", "/v1/stream", "/v1/repos"}) {
    CHECK(status(64004, target) == "403");
  }
  CHECK(status(64003, "/v1/verdicts?repo=acme/app") == "200");
  CHECK(status(64003, "/v1/verdicts?repo=other/app") == "403");
  CHECK(status(64003, "/v1/verdicts") == "403");
  for (const int user : {64001, 64002, 65534}) CHECK(status(user, "/v1/verdicts") == "200");
  CHECK(status(64002, "/v1/rulings", "-d {}") == "403");

  CHECK(status(64004, "/v1/events", "--data-binary @- -u :" + secret("forge")) == "200");
  CHECK(daemon.verdict_of("p1").at("source") == "forge");
}

TEST_CASE("A comment's link opens its PR's evidence, and no more") {
  const Sandbox box;
  const auto config = "public_url = 'https://ci.example'\n" + all_tokens(box);
  const Served served{box, config};
  REQUIRE(served.post("forge", commit(1) + trunk_run(1, "") + pull_run(2, 1, "x\n") +
                                   trunk_run(1, "x", {{"id", "going"}, {"conclusion", nullptr}})) == 200);
  REQUIRE(served.post("job", pull_run(1, 1, "x", {{"id", "going"}, {"log", nullptr}})) == 200);
  const auto key_of_pr = [](const Daemon& daemon) {
    const auto comment = daemon.get("/v1/comment?repo=acme/app&pr=1").body;
    const auto start = comment.find("&key=");
    return comment.substr(start, comment.find(')', start) - start);
  };
  const auto key = key_of_pr(served.daemon);
  for (const auto* target : {"pr?pr=1", "verdicts?pr=1", "slowed?pr=1", "announced?pr=1", "run?id=p1", "strip?id=p1",
                             "timing?id=p1", "lines?id=p1"}) {
    CAPTURE(target);
    CHECK(served.status("", fmt::format("/v1/{}&repo=acme/app{}", target, key)) == 200);
    CHECK(served.status("revoked", fmt::format("/v1/{}&repo=acme/app{}", target, key)) == 200);
    CHECK(served.status("", fmt::format("/v1/{}&repo=other/app{}", target, key)) == 401);
    CHECK(served.status("", fmt::format("/v1/{}&repo=acme/app{}0", target, key)) == 401);
  }
  for (const auto* target : {"pr?pr=2", "verdicts?", "run?id=p2", "lines?id=t1", "lines?id=going", "run?id=none",
                             "comment?pr=1", "stream?", "windows?", "recent?", "repos?"}) {
    CAPTURE(target);
    CHECK(served.status("", fmt::format("/v1/{}&repo=acme/app{}", target, key)) == 401);
  }
  CHECK(served.status("", "/v1/pr?repo=acme/app&pr=2&key=2" + key.substr(key.find('-'))) == 401);
  CHECK(served.status("", "/v1/events?repo=acme/app" + key, "-d x") == 401);
  CHECK(served.status("reader", "/v1/run?repo=acme/app&id=p2" + key) == 200);
  CHECK(box.run("stat -c %a store.db-link-key").out == "600\n");

  const Sandbox twin_box;
  const Served twin{twin_box, fmt::format("link_key_file = '{}'\npublic_url = 'https://ci.example'\n",
                                          (box / "store.db-link-key").native())};
  CHECK(key_of_pr(twin.daemon) == key);
  box.write("store.db-link-key", secret("replaced"));
  CHECK(served.status("", "/v1/pr?repo=acme/app&pr=1" + key) == 401);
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
