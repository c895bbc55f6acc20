// Logs and reports as tools other than the usual ones write them.
#include <fmt/core.h>

#include "extract/logs.hpp"
#include "scan/extract/junit.hpp"
#include "scan/timing/junit_times.hpp"

namespace redcause::test {
namespace {

std::string go_output(std::string_view package, std::string_view test, std::string_view output) {
  return fmt::format(
             R"({{"Time":"2026-03-02T14:15:37Z","Action":"output","Package":"{}","Test":"{}","Output":"{}\n"}})",
             package, test, output) +
         '\n';
}

Scan scan_of_report(std::string_view xml) {
  return scan_junit(builtin_matcher(), parse_report(xml, "report"));
}

}  // namespace

TEST_CASE("Go's events are read by package and by test, also once they are stored") {
  const auto log = go_output("x/a", "TestQuote", "=== RUN   TestQuote") +
                   go_output("x/a", "TestShip", "=== RUN   TestShip") +
                   go_output("x/b", "TestSub/one", "=== RUN   TestSub/one") +
                   go_output("x/a", "TestQuote", R"(    a_test.go:3: has \u003cno\u003e price)") +
                   go_output("x/b", "TestSub/one", "    b_test.go:9: too late") +
                   go_output("x/a", "TestShip", "    a_test.go:4: error: carrier retry") +
                   go_output("x/a", "TestQuote", "--- FAIL: TestQuote (0.05s)") +
                   R"({"Time":"2026-03-02T14:15:37Z","Action":"fail","Package":"x/a","Test":"TestQuote"})" + '\n' +
                   go_output("x/b", "TestSub/one", "--- FAIL: TestSub/one (0.00s)") +
                   go_output("x/b", "TestSub", "--- FAIL: TestSub (0.00s)") +
                   go_output("x/a", "TestShip", "--- PASS: TestShip (0.07s)") +
                   go_output("x/b", "", R"(FAIL\tx/b\t0.1s)") + go_output("x/a", "", R"(FAIL\tx/a\t0.1s)");
  const auto failures = failures_in(log);
  REQUIRE(names_of(failures) == Names{"x/a.TestQuote", "x/b.TestSub/one"});
  CHECK(failures[0].message == "has <no> price");
  CHECK(failures[0].line == 4);
  CHECK(failures[1].message == "too late");

  std::string stored;
  scan_text(builtin_matcher(), log, {.recorder = [&](auto lines) { stored += lines; }});
  CHECK(failures_in(stored) == failures);
}

TEST_CASE("A diagnostic in Cargo's JSON names its file") {
  const auto failure = only_failure_in(
      R"({"reason":"compiler-message","message":{"level":"error","message":"mismatched types","code":{"code":"E0308"},)"
      R"("spans":[{"is_primary":false,"file_name":"src/a.rs"},)"
      R"({"is_primary":true,"file_name":"src/lib.rs","line_start":1,"column_start":27,"label":"expected `i32`"}]}})"
      "\r\n");
  CHECK(failure.subject == "src/lib.rs");
  CHECK(failure.message == "E0308: mismatched types: expected `i32`");
}

TEST_CASE("Each format of report gives its failed, passed and skipped tests and their times") {
  const std::string xml = GENERATE(
      R"(<testsuite failures="1"><testcase classname="Shop.Cart" name="Loads" time="61.5"/>
         <testcase classname="Shop.Cart" name="Ships" status="untested"/>
         <testcase classname="Shop.Cart" name="AddsTax"><failure message="tax is off"/></testcase></testsuite>)",
      R"(<test-run failed="1"><test-suite fullname="Shop.Cart" result="Failed" site="Child">
         <test-case fullname="Shop.Cart.Loads" result="Passed" duration="61.5"/>
         <test-case fullname="Shop.Cart.Ships" result="Skipped"/>
         <test-case fullname="Shop.Cart.AddsTax" result="Failed"><failure><message><![CDATA[tax is off]]></message></failure>
         </test-case></test-suite></test-run>)",
      R"(<test-results failures="1"><test-suite name="Cart" result="Failure"><results>
         <test-case name="Shop.Cart.Loads" result="Success" time="61.5"/><test-case name="Shop.Cart.Ships" result="Ignored"/>
         <test-case name="Shop.Cart.AddsTax" result="Failure"><failure><message>tax is off</message></failure></test-case>
         </results></test-suite></test-results>)",
      R"(<assemblies><assembly failed="1" errors="0"><errors/><collection>
         <test name="Shop.Cart.Loads" type="Shop.Cart" result="Pass" time="61.5"/><test name="Shop.Cart.Ships" result="Skip"/>
         <test name="Shop.Cart.AddsTax" result="Fail"><failure><message>tax is off</message></failure></test>
         </collection></assembly></assemblies>)",
      R"(<TestRun><Results><UnitTestResult testId="1" testName="Loads" outcome="Passed" duration="00:01:01.5000000"/>
         <UnitTestResult testId="2" testName="Ships" outcome="NotExecuted"/>
         <UnitTestResult testId="3" testName="AddsTax" outcome="Failed">
         <Output><ErrorInfo><Message>tax is off</Message></ErrorInfo></Output></UnitTestResult></Results>
         <TestDefinitions><UnitTest id="3"><TestMethod className="Shop.Cart, Shop.Tests"/></UnitTest></TestDefinitions>
         <ResultSummary><Counters failed="1"/></ResultSummary></TestRun>)");
  CAPTURE(xml);
  CHECK(looks_like_junit(xml));
  const auto report = parse_report(xml, "report");
  const auto scan = scan_junit(builtin_matcher(), report);
  REQUIRE(scan.candidates.size() == 1);
  CHECK(scan.candidates[0].failure.text == "Shop.Cart.AddsTax: tax is off");
  CHECK(scan.digest.passed == std::vector{test_key("Loads")});
  CHECK(scan.digest.skipped == std::vector{test_key("Ships")});
  CHECK(scan.cut.empty());
  CHECK(std::ranges::count(time_junit(builtin_matcher(), {&report, 1}, Detail::full).spans, 61'500, &Span::millis) > 0);

  auto counts_more = xml;
  counts_more.replace(
      counts_more.find(has(xml, "failed=") ? R"(d="1")" + std::string{has(xml, "TestRun") ? "/></ResultSummary" : ""}
                                           : R"(s="1")") +
          3,
      1, "3");
  CHECK_THAT(scan_of_report(counts_more).cut, holds("counts 3 failures, and it lists 1"));
}

TEST_CASE("A failure that a report gives to no test is kept") {
  const std::string xml = GENERATE(
      R"(<testsuite name="cart"><error message="the host crashed"/></testsuite>)",
      R"(<test-run><test-suite fullname="Cart" result="Failed" site="TearDown"><failure><message>the host crashed</message>
         </failure><test-case fullname="Cart.Loads" result="Passed"/></test-suite></test-run>)",
      R"(<assemblies><assembly><errors><error type="fatal"><failure><message>the host crashed</message></failure></error>
         </errors></assembly></assemblies>)",
      R"(<TestRun><ResultSummary><RunInfos><RunInfo outcome="Error"><Text>the host crashed</Text></RunInfo></RunInfos>
         </ResultSummary></TestRun>)");
  const auto scan = scan_of_report(xml);
  REQUIRE(scan.candidates.size() == 1);
  CHECK(scan.candidates[0].failure.message == "the host crashed");
}

TEST_CASE("XML that is no report is named, unless a report comes with it") {
  const std::vector reports{parse_report("<coverage/>", "a"), parse_report("<testsuites/>", "b")};
  CHECK_THAT(none_is_known(std::span{reports}.first(1)), holds("<coverage>"));
  CHECK(none_is_known(reports).empty());
}

TEST_CASE("One missing header or module is one failure") {
  const auto errors = [](std::string_view form, const Names& files) {
    std::string log;
    for (const auto& file : files) log += fmt::format(fmt::runtime(form), file) + '\n';
    return log;
  };
  const std::string header = "{}.c:1:10: fatal error: pool.h: No such file or directory";
  const auto failure = only_failure_in(errors(header, {"a", "b", "c", "d", "e", "f"}));
  CHECK(failure.message == "pool.h: No such file or directory (also in b.c, c.c, d.c and 2 more files)");
  CHECK(failure.details == only_failure_in(errors(header, {"e"})).details);

  const std::string module = "src/{}.ts(1,20): error TS2307: Cannot find module './pool' or its type declarations.";
  const auto in_two = only_failure_in(errors(module, {"a", "b"}));
  CHECK(in_two.details == only_failure_in(errors(module, {"b", "a"})).details);
  CHECK(in_two.details != only_failure_in(errors(module, {"a", "b", "c"})).details);
  CHECK(failures_in(errors("{}.c:3:1: error: 'count' undeclared", {"a", "b"})).size() == 2);
}

}  // namespace redcause::test
