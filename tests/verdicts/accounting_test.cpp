#include <fmt/core.h>

#include "base/text.hpp"
#include "verdicts/history.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

const auto flush = failed_test("test_flush");
const std::string lint = "a.py:1:1: F401 'os' imported but unused\n";

json::object touching(const std::string& file) {
  return {{"files", json::array{file}}};
}

std::string passed(std::string_view test) {
  return fmt::format("tests/{} PASSED\n", test);
}

class Compared : public History {
public:
  /// Trunk passes at c1 and fails at c2, where PR 1 fails too.
  json::value compare(const std::string& green, const std::string& trunk, const std::string& own,
                      const std::string& own_file = "src/report.py",
                      const std::string& trunks_file = "src/io.py") const {
    add(commit(1) + commit(2, touching(trunks_file)) + change(1, touching(own_file)) +
        trunk_run(1, green, {{"conclusion", "success"}}) + trunk_run(2, trunk) + pull_run(1, 2, own));
    return verdict("p1");
  }
};

TEST_CASE_METHOD(Compared, "A new alarming line is a failure of its own, and the comment shows it") {
  const std::string line = GENERATE("schema check failed: 3 tables differ", "the generated client is out of date");
  const auto result = compare("all is well\n", flush, line + '\n' + flush);
  CHECK(result.at("verdict") != "upstream");
  CHECK(result.at_pointer("/failures/1/text") == line.c_str());
  CHECK(result.at_pointer("/failures/1/pattern") == "leftover");
  CHECK(has(redcause("comment --repo acme/app --pr 1").out, line));
}

TEST_CASE_METHOD(Compared, "A line that the witness or a green run prints is not left over") {
  const std::string cold = "cache restore failed after 3 tries\n";
  const bool in_green = GENERATE(false, true);
  const auto result = compare(in_green ? cold : "fine\n", in_green ? flush : cold + flush,
                              "cache restore failed after 5 tries\n" + flush);
  CHECK(result.at("verdict") == "upstream");
}

TEST_CASE_METHOD(Compared, "An unknown runner's tests may differ only by their numbers") {
  const std::string first = "golden image 3 ... FAILED\n";
  const bool one_more = GENERATE(false, true);
  const auto result = compare("", first + flush, first + (one_more ? "golden image 7 ... FAILED\n" : "") + flush);
  CHECK((result.at("verdict") == "upstream") != one_more);
}

TEST_CASE_METHOD(History, "A passing fault does not excuse what a job complains of much later") {
  std::string log = "curl: (6) Could not resolve host: files.example.org\n";
  for (int part = 0; part < 40; ++part) log += fmt::format("  part {} is packed\n", part);
  add_trunk("P");
  add(change(1, touching("src/report.py")) + pull_run(1, 1, log + "  left-pad is not found in the bundle\n"));
  CHECK(verdict("p1").at("verdict") != "flaky");
}

TEST_CASE_METHOD(Compared, "Progress marks and a duration make no line new") {
  const auto [trunks, own] = GENERATE(table<std::string, std::string>({
      {"..the cache lookup failed\n", "the cache lookup failed\n"},
      {"the cache lookup failed\n", ".EF.the cache lookup failed\n"},
      {"the cache lookup failed\n", "the cache lookup failed (1 ms)\n"},
  }));
  CHECK(compare("", trunks + flush, own + flush).at("verdict") == "upstream");
}

TEST_CASE_METHOD(Compared, "Totals must add up, unless the witness counts as many") {
  const auto [trunks_count, own_count, excused] =
      GENERATE(table<int, int, bool>({{1, 1, true}, {1, 2, false}, {3, 3, true}, {3, 4, false}}));
  const auto log = [](int count) { return flush + fmt::format("{} of 9 checks failed\n", count); };
  CHECK((compare("", log(trunks_count), log(own_count)).at("verdict") == "upstream") == excused);
}

TEST_CASE_METHOD(Compared, "A run is masked when it lacks what a green run goes on to") {
  const auto step = [](std::string_view name) { return fmt::format("##[redcause] step: {}\n", name); };
  const auto [green, red, masked] = GENERATE_COPY(table<std::string, std::string, bool>({
      {"", lint, false},
      {"3 passed in 0.1s\n", lint, true},
      {"+ ./lint.sh\n+ ./verify.sh\n", "+ ./lint.sh\n" + lint, true},
      {"+ ./verify.sh\n+ ./lint.sh\n", "+ ./verify.sh\n+ ./lint.sh\n" + lint, false},
      {step("lint") + step("unit"), step("lint") + lint, true},
      {step("lint") + step("Upload coverage"), step("lint") + lint, false},
      {"2 passed in 0.1s\n5 passed in 9s\n", flush + "1 failed, 1 passed in 0.1s\n", true},
      {"7 passed in 0.1s\n", flush + "1 failed, 1 passed in 0.1s\n", true},
      {"7 passed in 0.1s\n", flush + "1 failed, 6 passed in 0.1s\n", false},
      {passed("test_io.py::test_flush") + passed("test_pool.py::test_size"), flush, true},
  }));
  CAPTURE(green, red);
  const auto result = compare(green, red, red);
  CHECK(result.at("verdict") == "upstream");
  CHECK(result.at("masked") == masked);
}

TEST_CASE_METHOD(Compared, "A deleted test does not mask a run") {
  const auto old = passed("test_old.py::test_gone");
  const auto green = passed("test_io.py::test_flush") + old + "2 passed in 0.1s\n";
  const auto without = flush + "1 failed in 0.1s\n";
  const bool by_the_change = GENERATE(false, true);
  const auto result = by_the_change
                          ? compare(green, old + flush + "1 failed, 1 passed in 0.1s\n", without, "tests/test_old.py")
                          : compare(green, without, without, "src/report.py", "tests/test_old.py");
  CHECK(result.at("verdict") == "upstream");
  CHECK(result.at("masked") == false);
}

TEST_CASE_METHOD(History, "A report that lacks a green run's suite masks its run") {
  const auto report = [](std::string_view result, std::string_view more) {
    return json::object{{"junit", fmt::format(R"(<testsuite><testcase classname="Cart" name="adds">{}</testcase>{})"
                                              "</testsuite>",
                                              result, more)}};
  };
  const std::string menu = R"(<testcase classname="Menu" name="opens"/>)";
  const bool stopped = GENERATE(false, true);
  auto red = report(R"(<failure message="total is off"/>)", stopped ? "" : menu);
  red["conclusion"] = "failure";
  add(commit(1) + commit(2) + change(1, touching("src/menu.py")) + trunk_run(1, "", report("", menu)) +
      trunk_run(2, "", red) + pull_run(1, 2, "", red));
  CHECK(verdict("p1").at("verdict") == "upstream");
  CHECK(verdict("p1").at("masked") == stopped);
}

TEST_CASE_METHOD(History, "A ruling covers one failure by its signature, and any values by its identity") {
  const std::string field = GENERATE("signature", "identity");
  const auto answer = [](int status) { return failed_test("test_get", fmt::format("assert {} == 200", status)); };
  add_trunk("P");
  add(pull_run(1, 1, answer(503)) + pull_run(2, 1, answer(401)));
  const std::string name{verdict("p1").at_pointer("/failures/0/" + field).as_string()};
  REQUIRE(
      redcause("rulings flake " + name + " --repo acme/app --by oncall --why known --until 2026-03-31 --yes").status ==
      0);
  CHECK(verdict("p1").at("reason") == "ruled_flake");
  CHECK((verdict("p2").at("reason") == "ruled_flake") == (field == "identity"));
}

TEST_CASE_METHOD(Compared, "A ruling covers its failure's report, and not a new line beside it") {
  const std::string report =
      "===== test session starts =====\ncollected 1 item\n\n===== FAILURES =====\n_____ test_flush _____\n\n"
      "E       OSError: short write\n\ntests/test_io.py:41: OSError\n===== short test summary info =====\n" +
      flush + "===== 1 failed in 0.1s =====\n";
  const std::string more = GENERATE("", "schema check failed: 3 tables differ\n");
  add(commit(1) + change(1, touching("src/report.py")) +
      trunk_run(1, "===== 1 passed in 0.1s =====\n", {{"conclusion", "success"}}) + pull_run(1, 1, more + report));
  const std::string name{verdict("p1").at_pointer("/failures/0/identity").as_string()};
  REQUIRE(redcause("rulings flake " + name + " --repo acme/app --by me --why known --until 2026-03-31 --yes").status ==
          0);
  CHECK(verdict("p1").at("reason") == (more.empty() ? "ruled_flake" : "new_lines"));
}

TEST_CASE_METHOD(History, "A ruling follows its failure to a new signature, until it is withdrawn") {
  const std::string log = "ERROR: the ledger of region north is stale\n";
  const auto ruling = [](const std::string& signature, int hour, bool withdrawn) {
    return fmt::format(R"({{"type":"annotation","repo":"acme/app","id":"r1","kind":"breakage","signature":"{}",)"
                       R"("by":"oncall","why":"known","time":"2026-03-02T0{}:00:00Z",)"
                       R"("expires_at":"2026-03-31T00:00:00Z","withdrawn":{}}})",
                       signature, hour, withdrawn) +
           '\n';
  };
  add_trunk("P");
  add(pull_run(1, 1, log));
  const std::string signature{verdict("p1").at_pointer("/failures/0/identity").as_string()};
  add(ruling(signature, 1, false));
  box.write("ledger.toml", R"toml([[pattern]]
id = "ledger.stale"
regex = 'the ledger of region (?P<subject>\w+) is (?P<message>stale)'
sample = { log = 'the ledger of region east is stale' }
)toml");
  REQUIRE(redcause("reclassify --patterns ledger.toml").status == 0);
  box.write("more.jsonl", pull_run(2, 1, log));
  REQUIRE(redcause("import more.jsonl --patterns ledger.toml").status == 0);
  CHECK(verdict("p2").at_pointer("/failures/0/identity") != signature.c_str());
  CHECK(verdict("p1").at("reason") == "ruled_breakage");
  CHECK(verdict("p2").at("reason") == "ruled_breakage");
  add(ruling(signature, 2, true));
  CHECK(verdict("p2").at("reason") != "ruled_breakage");
}

TEST_CASE_METHOD(Compared, "Another line of a file that the change leaves alone is another assertion") {
  const auto at = [](int line) {
    return fmt::format("--- FAIL: TestCart (0.00s)\n    cart_test.go:{}: got 0\nFAIL\n", line);
  };
  const auto [line, file, proven] = GENERATE(table<int, std::string, bool>({
      {9, "tax/tax.go", true},
      {7, "tax/tax.go", false},
      {7, "cart_test.go", true},
  }));
  CHECK(compare("", at(9), at(line), file).at("proven") == proven);
}

TEST_CASE_METHOD(Compared, "A run is masked if tests could not be loaded, or their program exited") {
  const std::string log =
      GENERATE("ERROR: test_a (unittest.loader._FailedTest.test_a)\nModuleNotFoundError: No module named 'tax'\n",
               "not ok 1 - src/a.test.js\n  ---\n  failureType: 'testCodeFailure'\n  error: 'test failed'\n  ...\n",
               "--- FAIL: TestCart (0.00s)\n    cart_test.go:9: got 0\nFAIL\texample.org/shop\t0.01s\nFAIL\n");
  const auto result = compare("", log, log);
  CHECK(result.at("verdict") == "upstream");
  CHECK(result.at("masked") == true);
}

TEST_CASE_METHOD(Compared, "A script that make goes on to in green runs must have run") {
  const std::string script = GENERATE("python3 smoke.py", "./build/smoke --quick");
  const auto log = "pytest\n" + flush + "make: *** [Makefile:2: test] Error 1\n";
  CHECK(compare("pytest\n" + script + '\n', log, log).at("masked") == true);
}

TEST_CASE_METHOD(Compared, "An unknown verdict says so if trunk fails the test in another way") {
  const auto result = compare("", flush, failed_test("test_flush", "OSError: the disk is gone"), "docs/other.txt");
  CHECK_THAT(std::string{result.at("explanation").as_string()}, !holds("no result"));
}

}  // namespace
}  // namespace redcause::test
