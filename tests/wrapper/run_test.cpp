#include <csignal>

#include <boost/json/serialize.hpp>

#include "base/text.hpp"
#include "wrapper/wrapped.hpp"

namespace redcause::test {
namespace {

std::string print_failure(const std::string& test) {
  return "echo \"" + std::string{trim(failed_test(test))} + "\"; ";
}

constexpr auto await_go = "until [ -e go ]; do sleep 0.02; done; ";

void break_trunk(const Daemon& daemon) {
  daemon.post("/v1/events", commit(1) + commit(2) + trunk_run(1, "") + trunk_run(2, failed_test("test_old")));
}

TEST_CASE("Input, output and exit status pass through, with or without a daemon") {
  const Sandbox box;
  std::optional<Daemon> daemon;
  if (GENERATE(true, false)) daemon.emplace(box);
  box.write("input", std::string{"bytes \xFF\0 and no newline", 23});
  const auto finished = box.run(wrapped("a", "cat; echo aside >&2; exit 7") + " < input");
  CHECK(finished.status == 7);
  CHECK(finished.out == std::string{"bytes \xFF\0 and no newline", 23});
  CHECK(finished.err.starts_with("aside\nredcause: "));
  CHECK(box.run(wrapped("b", "echo 1; echo 2 >&2; echo 3") + " 2>&1").out.starts_with("1\n2\n3\n"));
  CHECK(box.run("(" + wrapped("c", "kill -SEGV $$") + "); echo $?").out == "139\n");
  CHECK(box.run("(" + wrapped("d", "yes") + ") | head -n 1").out == "y\n");
  CHECK(box.run(clean + "redcause run -- ./missing").status == 127);
}

TEST_CASE("Nothing that goes wrong in reporting fails the command") {
  const Sandbox box;
  box.write("bad", "not toml");
  for (const auto* start :
       {"TMPDIR=/missing redcause run", "REDCAUSE_SOCKET= redcause run --config bad", "redcause run",
        "redcause run --repo a/b --commit c --server ftp://x", "redcause run --log missing"}) {
    const auto finished = box.run(clean + start + " -- echo done");
    CAPTURE(start, finished.err);
    CHECK(finished.status == 0);
    CHECK(finished.out == "done\n");
    CHECK_THAT(finished.err, holds("this run is not reported"));
  }
}

TEST_CASE("A hung daemon does not hold up the command, and gets the run once it wakes") {
  const Sandbox box;
  Daemon daemon{box};
  daemon.process().signal(SIGSTOP);
  const auto finished = box.run(wrapped("a", "seq 1000000; " + print_failure("test_late") + "exit 1"));
  daemon.process().signal(SIGCONT);
  CHECK(count_lines(finished.out) == 1'000'001);
  CHECK_THAT(finished.err, holds("still trying in the background"));
  CHECK(daemon.verdict_of("a").at_pointer("/failures/0/line") == 1'000'001);
}

TEST_CASE("A failure is announced while the command runs, across a restart, and judged at its end") {
  const Sandbox box;
  std::optional<Daemon> daemon{box};
  break_trunk(*daemon);
  auto job = box.start(wrapped(
      "a", "echo start; " + print_failure("test_old") + "seq 50; " + await_go + print_failure("test_new") + "exit 1"));
  REQUIRE(eventually([&] { return !daemon->published("failure").empty(); }));
  CHECK(daemon->get("/v1/pr?repo=acme/app&pr=1").json().at_pointer("/counts/pending") == 1);
  daemon->process().signal(SIGKILL);
  daemon.emplace(box);
  box.write("go", "");
  CHECK_THAT(job.wait().err, holds("redcause: verdict: introduced"));
  std::map<std::int64_t, std::string> found;
  const auto verdict = daemon->verdict_of("a");
  for (const auto& one : verdict.at("failures").as_array())
    found[one.at("line").as_int64()] = one.at("verdict").as_string();
  CHECK(found == std::map<std::int64_t, std::string>{{2, "upstream"}, {53, "introduced"}});
  const auto announced = daemon->published("failure");
  CHECK(std::ranges::count_if(announced, [](const auto& one) { return one.at_pointer("/failure/line") == 2; }) == 1);
}

TEST_CASE("A signal reaches the command and cancels the run, and a killed wrapper leaves it lost") {
  const Sandbox box;
  const Daemon daemon{box};
  auto told = box.start(wrapped("told", std::string{"trap \"exit 9\" TERM; echo ready; "} + await_go));
  auto killed = box.start(wrapped("killed", print_failure("test_seen") + await_go));
  REQUIRE(eventually([&] { return !told.out().empty() && !daemon.published("failure").empty(); }));
  told.signal(SIGTERM);
  killed.signal(SIGKILL);
  CHECK(told.wait().status == 9);
  CHECK(ended_run(daemon, "told").at("conclusion") == "cancelled");
  CHECK(daemon.verdict_of("killed").at("lost") == true);
}

TEST_CASE("A line that is unfinished when the wrapper is killed is kept") {
  const Sandbox box;
  const Daemon daemon{box};
  const auto unfinished = "printf \"" + std::string{trim(failed_test("test_hung"))} + "\"; ";
  auto job = box.start(wrapped("a", unfinished + "sleep 0.2; echo ready >&2; " + await_go));
  REQUIRE(eventually([&] { return !job.out().empty() && has(job.err(), "ready"); }));
  job.signal(SIGKILL);
  CHECK_THAT(boost::json::serialize(daemon.verdict_of("a").at("failures")), holds("test_hung"));
}

TEST_CASE("What the command leaves running keeps its output, and does not hold up the wrapper") {
  const Sandbox box;
  const Daemon daemon{box};
  CHECK(box.run(wrapped("a", std::string{"("} + await_go + "echo later) & echo now") + " > out").status == 0);
  box.write("go", "");
  CHECK(eventually([&] { return box.run("cat out").out == "now\nlater\n"; }));
}

TEST_CASE("Steps make one run, in which only the failed one counts") {
  const Sandbox box;
  const Daemon daemon{box};
  break_trunk(daemon);
  // A passing step's failure is believed to be harmless only where the change is far from it.
  REQUIRE(daemon.post("/v1/events", change(1, {{"files", boost::json::array{"README"}}})).status == 200);
  box.run(wrapped("a", print_failure("test_expected") + "printf open", "--step check"));
  CHECK(daemon.get("/v1/run?id=a").json().at("conclusion").is_null());
  box.run(wrapped("a", print_failure("test_old") + "exit 1", "--step unit"));
  const auto verdict = daemon.verdict_of("a");
  CHECK(verdict.at("verdict") == "upstream");
  CHECK(verdict.at_pointer("/failures/0/step") == "unit");
  CHECK(verdict.at("masked") == true);
  box.run(wrapped("last", print_failure("test_old") + "exit 1", "--step unit --last"));
  CHECK(daemon.verdict_of("last").at("masked") == false);

  box.run(wrapped("b", "true", "--step one"));
  box.run(wrapped("b", "true", "--step two --last"));
  CHECK(ended_run(daemon, "b").at("conclusion") == "success");
}

TEST_CASE("A second command that fails does not hide behind an excused one") {
  const Sandbox box;
  const Daemon daemon{box};
  break_trunk(daemon);
  const auto verdict_after = [&](const std::string& id, const std::string& second) {
    box.run(wrapped(id, "seq 100; " + print_failure("test_old") + "exit 1"));
    CHECK(daemon.verdict_of(id).at("verdict") == "upstream");
    box.run(wrapped(id, second));
    return daemon.verdict_of(id);
  };
  CHECK(verdict_after("a", "true").at("verdict") == "upstream");
  CHECK(verdict_after("b", "exit 1").at("verdict") == "unknown");
  const auto both = verdict_after("c", print_failure("test_new") + "exit 1");
  CHECK(both.at("verdict") != "upstream");
  CHECK(both.at("failures").as_array().size() == 2);
}

TEST_CASE("No value of --pr or --attempt keeps the command from running") {
  const Sandbox box;
  const Daemon daemon{box};
  for (const std::string value : {"", "false", "0", "12x", "99999999999999999999"}) {
    const auto finished = box.run(fmt::format(
        "{0} redcause run --repo acme/app --commit c1 --id r{1} --pr '{1}' --attempt '{1}' -- echo ran", clean, value));
    CHECK(finished.status == 0);
    CHECK(finished.out == "ran\n");
    CHECK(has(finished.err, "--pr takes a number") == (value.starts_with('1') || value.starts_with('9')));
    CHECK(ended_run(daemon, "r" + value).at("pr").is_null());
  }
}

TEST_CASE("The job's secrets do not leave it, and output that was not kept excuses nothing") {
  const Sandbox box;
  const Daemon daemon{box};
  break_trunk(daemon);
  auto command = wrapped("a", "echo \"FAILED t.py::test_login - refused $DEPLOY_PASSWORD\"; exit 1");
  const auto finished = box.run(command.insert(clean.size(), "DEPLOY_PASSWORD=correct-horse "));
  CHECK_THAT(finished.out, holds("correct-horse"));
  CHECK(daemon.verdict_of("a").at_pointer("/failures/0/text") == "FAILED t.py::test_login - refused *************");

  const auto limited = box.run("(ulimit -f 8; " + wrapped("b", print_failure("test_old") + "seq 100000; exit 1") +
                               ") 2>&1 | tail -n 20");
  CHECK_THAT(limited.out, holds("\n100000\n"));
  CHECK(daemon.verdict_of("b").at("reason") == "log_cut");
}

}  // namespace
}  // namespace redcause::test
