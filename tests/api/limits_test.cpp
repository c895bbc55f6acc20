#include <boost/json/array.hpp>
#include <sys/resource.h>
#include <sys/socket.h>

#include "api/served.hpp"
#include "base/http/remote.hpp"
#include "base/http/sockets.hpp"
#include "store/open.hpp"

namespace redcause::test {
namespace {

std::string times(std::size_t count, std::string_view text) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

Descriptor connection_with(const Sandbox& box, std::string_view sent) {
  auto socket = connect_to_path(box / "api.sock");
  ::send(socket.get(), sent.data(), sent.size(), MSG_NOSIGNAL);
  return socket;
}

std::string first_line_from(const Descriptor& socket) {
  std::string text;
  read_more(socket, text, 1000, "the answer");
  return text.substr(0, text.find('\r'));
}

TEST_CASE("An event past a limit is refused with that limit, and one below it is taken") {
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  const auto answer = [&](const std::string& sender, const std::string& events) {
    return served.post(sender, events) == 200 ? "taken" : read_file(box / "answer");
  };
  const auto with = [](const std::string& value) { return "{\"more\":" + value + ',' + commit(1).substr(1); };
  const auto files = [](std::size_t count) {
    return change(1, {{"files", boost::json::array(count, "a/long/path/of/a/file")}});
  };
  const auto report = [](const std::string& inner) {
    return pull_run(7, 1, "x\n", {{"junit", "<testsuite>" + inner + "</testsuite>"}});
  };

  CHECK(answer("forge", with(times(31, "[") + times(31, "]"))) == "taken");
  CHECK_THAT(answer("forge", with(times(100'000, "["))), holds("too deep"));
  CHECK(answer("forge", with('[' + times(199'000, "0,") + "0]")) == "taken");
  CHECK(answer("forge", with('"' + times(300'000, "\\\",") + '"')) == "taken");
  CHECK_THAT(answer("forge", with('[' + times(200'000, "0,") + "0]")), holds("at most 200000 values"));
  CHECK(answer("forge", commit(1, {{"author", std::string(4096, 'a')}})) == "taken");
  CHECK_THAT(answer("forge", commit(1, {{"author", std::string(4097, 'a')}})), holds("at most 4096 bytes"));
  CHECK(answer("job", times(1000, commit(2))) == "taken");
  CHECK_THAT(answer("job", times(1001, commit(2))), holds("at most 1000 events"));
  CHECK(answer("job", files(40'000)) == "taken");
  CHECK_THAT(answer("job", files(50'000)), holds("at most 1 MiB"));
  CHECK(answer("forge", report(times(200'000, "<a>") + times(200'000, "</a>"))) == "taken");
  CHECK_THAT(answer("forge", report(times(2'000'000, "<a/>"))), holds("at most 2000000 tags"));

  CHECK(first_line_from(connection_with(box, "POST /v1/events HTTP/1.1\r\nContent-Length: 300000000\r\n\r\n")) ==
        "HTTP/1.1 413 Payload Too Large");
  CHECK_THAT(first_line_from(connection_with(box, "GET /healthz HTTP/1.1\r\nContent-Length: 9\r\n\r\n")), holds("400"));
  CHECK_THAT(first_line_from(connection_with(box, "GET /" + std::string(40'000, 'a') + " HTTP/1.1\r\n\r\n")),
             holds("431"));
}

TEST_CASE("A job's reports take bounded room") {
  const Sandbox box;
  const Served served{box, "job_mib_per_day = 2\n" + all_tokens(box) + token(box, "second", "right = 'job'")};
  std::string reports;
  for (std::size_t i = 1; i <= 80; ++i) reports += pull_run(5, 1, times(i, "x\n"), {{"conclusion", nullptr}});
  REQUIRE(served.post("job", reports) == 200);
  CHECK(open_for_reading(box / "store.db")->value<int>("SELECT count(*) FROM logs") == 2 + 32);

  CHECK(served.post("job", reports) == 429);
  CHECK_THAT(read_file(box / "answer"), holds("job_mib_per_day"));
  CHECK(served.post("second", reports) == 200);
  CHECK(served.post("forge", reports + reports) == 200);
}

TEST_CASE("One sender cannot take all the connections, the room for bodies or the uploads") {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  const Sandbox box;
  const Served served{box, all_tokens(box)};
  std::vector<Descriptor> held;

  SECTION("Connections") {
    for (int i = 0; i < 1023; ++i) held.push_back(connection_with(box, i % 2 == 0 ? "" : "GET /heal"));
    held.push_back(connection_with(box, "GET /healthz HTTP/1.1\r\n\r\n"));
    CHECK(first_line_from(held.back()) == "HTTP/1.1 200 OK");
    CHECK_THAT(first_line_from(connection_with(box, "")), holds("503"));
    CHECK(served.status("reader", "/v1/verdicts") == 200);
    if (can_be_others())
      CHECK_THAT(box.run(as_user(64001) + "curl -s --unix-socket api.sock http://localhost/healthz").out, holds("ok"));
    held.clear();
    CHECK(eventually([&] { return served.daemon.get("/healthz").status == 200; }));
  }

  SECTION("Bodies") {
    for (int i = 0; i < 5; ++i) {
      held.push_back(connection_with(
          box, "POST /v1/events HTTP/1.1\r\nContent-Length: 268435456\r\nExpect: 100-continue\r\n\r\n"));
      CHECK_THAT(first_line_from(held.back()), holds(i < 4 ? "100" : "503"));
    }
    CHECK(served.post("forge", commit(1)) == 200);
    held.clear();
    CHECK(eventually([&] { return served.daemon.post("/v1/events", commit(1)).status == 200; }));
  }

  SECTION("Uploads") {
    const auto begin = [&](const std::string& name, int pr) {
      const HttpRequest request{
          .method = "POST",
          .path = "/v1/log",
          .query = {{"part", "a"}, {"event", pull_run(pr, 1, "", {{"log", nullptr}, {"conclusion", nullptr}})}},
          .headers = {{"authorization", "Bearer " + secret(name)}}};
      return call_remote(served.url, request).status;
    };
    int begun = 0;
    while (begun < 3000 && begin("job", 100 + begun) == 200) ++begun;
    CHECK(begun == 2048);
    CHECK(begin("job", 100) == 200);
    CHECK(begin("forge", 2) == 200);
  }
}

TEST_CASE("A reader of the stream that has stopped holds up nobody") {
  const Sandbox box;
  const Daemon daemon{box};
  std::vector<Descriptor> stalled(8);
  for (auto& one : stalled) one = connection_with(box, "GET /v1/stream?after=0 HTTP/1.1\r\n\r\n");
  // Several times what a socket's buffer holds.
  std::string events;
  for (int pr = 1; pr <= 20; ++pr) {
    std::string log;
    for (int test = 0; test < 30; ++test)
      log += failed_test(fmt::format("test_{}_{}", pr, test), std::string(400, 'm'));
    events += pull_run(pr, 1, log);
  }
  REQUIRE(daemon.post("/v1/events", events).status == 200);
  CHECK(daemon.published("verdict").size() == 20);
  REQUIRE(daemon.post("/v1/events", pull_run(21, 1, "x\n")).status == 200);
  CHECK(daemon.published("verdict").size() == 21);
}

TEST_CASE("Files past a limit are refused") {
  const Sandbox box;
  const auto refusal = [&](const std::string& arguments) {
    const auto finished = box.run("timeout 120 redcause " + arguments);
    CHECK(finished.status == 2);
    return finished.err;
  };
  box.run(
      "python3 -c \"import zipfile\nwith zipfile.ZipFile('many.zip', 'w') as z:\n for i in range(100001): "
      "z.writestr(f'{i}/', '')\"");
  CHECK_THAT(refusal("scan many.zip"), holds("at most 100000 entries"));
  // A zstd frame of blocks that each repeat one byte 128 KiB times.
  box.write("bomb.zst",
            std::string{"\x28\xB5\x2F\xFD\x00\x58", 6} + times(1'000'000, std::string_view{"\x02\x00\x10x", 4}));
  CHECK_THAT(refusal("scan bomb.zst"), holds("unpacks to over 2 GiB"));

  box.write("empty.log", "");
  const auto pattern = [&](const std::string& text) {
    box.write("p.toml", text);
    return refusal("scan --no-builtin --patterns p.toml empty.log");
  };
  CHECK_THAT(pattern("a = " + times(100'000, "[")), holds("nested"));
  CHECK_THAT(pattern(times(100'000, "a.") + "a = 1"), holds("p.toml:1: a line may have at most 10000 dots"));
  CHECK_THAT(pattern(times(10'000, "a.") + "a = 1"), holds("unknown key"));
  CHECK_THAT(pattern("[[pattern]]\nid = 'a.b'\nregex = '" + times(9000, "a") + "'"), holds("p.toml"));
  CHECK_THAT(pattern("[[pattern]]\nid = 'a.b'\nregex = '((a{1000}){1000}){1000}'"), holds("p.toml"));
}

}  // namespace
}  // namespace redcause::test
