#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "store/open.hpp"
#include "verdicts/history.hpp"
#include "views/owners.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

std::string owners_event(const std::string& text, const json::object& fields = {}) {
  json::object event{
      {"type", "owners"}, {"repo", "acme/app"}, {"forge", "github"}, {"time", "2026-03-02T00:00:00Z"}, {"text", text}};
  for (const auto& [key, value] : fields) event[key] = value;
  return json::serialize(event) + '\n';
}

const auto two_failures = failed_test("test_flush") + "FAILED web/test_page.py::test_title - ValueError: none\n";

TEST_CASE_METHOD(History, "Windows name their owners, and the list filters by them") {
  add_trunk("PFF", two_failures);
  add(owners_event("/tests/ @acme/Storage\n"));
  const auto subjects = [&](const std::string& owner) {
    std::string all;
    for (const auto& row : redcause("windows --json --owner " + owner).rows()) all += row.at("subject").as_string();
    return all;
  };
  CHECK(subjects("@acme/Storage") == "tests/test_io.py::test_flush");
  CHECK(subjects("ACME/storage") == "tests/test_io.py::test_flush");
  CHECK(subjects("none") == "web/test_page.py::test_title");
  const auto mistyped = redcause("windows --owner @acme");
  CHECK(mistyped.status == 2);
  CHECK_THAT(mistyped.err, holds("no owner \"@acme\"; known: @acme/Storage"));
  CHECK_THAT(redcause("windows").out, holds("owned by @acme/Storage\n"));
}

TEST_CASE_METHOD(History, "The latest trusted file holds, and outlives an export") {
  add_trunk("PF", two_failures);
  add(owners_event("[Tests] @new\r\ntests/\r\n[Bad\r\n", {{"forge", "gitlab"}, {"time", "2026-03-05T00:00:00Z"}}) +
      owners_event("* @old") + owners_event("* @job", {{"time", "2026-03-09T00:00:00Z"}, {"source", "job"}}));
  REQUIRE(redcause("export saved").status == 0);
  REQUIRE(box.run("redcause import --db copy.db saved").status == 0);
  for (const std::string store : {"store.db", "copy.db"}) {
    const auto answer = box.run("redcause owners tests/a.py b.py --db " + store);
    CHECK(answer.out == "tests/a.py  @new\nb.py  (no owner)\n");
    CHECK(answer.status == 1);
    CHECK_THAT(answer.err, holds("CODEOWNERS:3: a section starts with"));
  }
  add(owners_event("", {{"time", "2026-03-10T00:00:00Z"}, {"source", "forge"}}));
  CHECK(redcause("owners").out == "@new\n");
  add(owners_event("", {{"time", "2026-03-10T00:00:00Z"}}));
  CHECK(redcause("owners").out == "No CODEOWNERS is known for acme/app.\n");
}

TEST_CASE_METHOD(History, "A path that is printed in part is completed from trunk's commits") {
  const json::array files{"store/pool_test.go",   "web/tests/test_page.py", "store/main_test.go",
                          "web/main_test.go",     "web/README.md",          "store/db/PoolTest.java",
                          "web/http/PoolTest.kt", "store/CacheTest.java"};
  add(commit(1, {{"files", files}}) + owners_event("* @rest\n/store/ @store @both\n/web/ @web @both\n"));
  const auto db = open_for_reading(box / "store.db");
  OwnerFinder finder{*db};
  const auto of_file = [&](const char* file) { return join(finder.of("acme/app", {.file = file}), " "); };
  const auto of_test = [&](const char* test) { return join(finder.of("acme/app", {.subject = test}), " "); };
  CHECK(of_file("pool_test.go") == "@both @store");
  CHECK(of_file("tests/test_page.py") == "@both @web");
  CHECK(of_file("main_test.go") == "@both");
  CHECK(of_file("/srv/agent/7/store/pool_test.go") == "@both @store");
  CHECK(of_file("/srv/app/web/new.js") == "@both @web");
  CHECK(of_file("docs/new.md") == "@rest");
  CHECK(of_file("/usr/include/stdio.h").empty());
  CHECK(of_test("com.acme.CacheTest.evicts") == "@both @store");
  CHECK(of_test("com.acme.http.PoolTest.drains") == "@both @web");
  CHECK(of_test("com.acme.OtherTest.works").empty());
  CHECK(of_test("web/tests/test_page.py::test_title") == "@both @web");
  for (const auto* raised_in : {"store/db.py", "/usr/lib/python3.11/queue.py"}) {
    CHECK(join(finder.of("acme/app", {.subject = "tests/test_page.py::test_title", .file = raised_in}), " ") ==
          "@both @web");
  }
}

TEST_CASE("A file can be checked before it is merged") {
  const Sandbox box;
  box.write(".gitea/CODEOWNERS", "src/.* @a\n");
  CHECK(box.run("redcause owners --file .gitea/CODEOWNERS ./src/b/c").out == "src/b/c  @a\n");
  CHECK(box.run("redcause owners --file .gitea/CODEOWNERS --forge github src/b/c").out == "src/b/c  (no owner)\n");
  CHECK_THAT(box.run("redcause owners --file .gitea/CODEOWNERS --forge other").err, holds("one of github, gitlab"));
  box.write("CODEOWNERS", std::string(max_owners_bytes + 1, '#'));
  CHECK(box.run("redcause owners --file CODEOWNERS").status == 2);
}

TEST_CASE("A clone supplies the file of its default branch, and follows it") {
  const Sandbox box;
  const auto git = [&](const std::string& script) {
    REQUIRE(box.run("set -e; export HOME=$PWD; cd app; " + script).status == 0);
  };
  box.write("app/.gitlab/CODEOWNERS", "[Code] @trunk\nsrc/\n!\n");
  git("git init -q -b main; git config user.name t; git config user.email t@example.com; git add .; git commit -qm a;"
      "git checkout -qb release; echo '* @other' > CODEOWNERS; git add .; git commit -qm b;"
      "git update-ref refs/pull/1/head HEAD; git checkout -q main");
  box.write("own.toml", "[[repo]]\nname = 'acme/app'\nclone = 'app'\ntrunks = ['release', 'main']\n");
  Daemon daemon{box, "--config own.toml"};
  const auto becomes = [&](const json::array& owners) {
    return eventually([&] {
      return daemon.get("/v1/owners?repo=acme/app&paths=src/a.c").json().at_pointer("/paths/0/owners") == owners;
    });
  };
  CHECK(becomes({"@trunk"}));
  CHECK_THAT(daemon.process().err(), holds("acme/app: .gitlab/CODEOWNERS:3: "));
  git("echo '* @root' > CODEOWNERS; git add .; git commit -qm c");
  CHECK(becomes({"@root"}));
  git("git rm -qr CODEOWNERS .gitlab; git commit -qm d");
  CHECK(becomes({}));
}

}  // namespace
}  // namespace redcause::test
