// A failure must not hide behind another, nor pass for one.
#include <fmt/core.h>

#include "extract/logs.hpp"

namespace redcause::test {
namespace {

Scan scan_of(const std::string& log) {
  return scan_text(builtin_matcher(), log);
}

std::string go_package(std::string_view name) {
  return fmt::format("--- FAIL: TestOpen (0.00s)\n    open_test.go:8: no door\nFAIL\nFAIL\texample.org/{}\t0.1s\n",
                     name);
}

std::string gradle_task(std::string_view task, std::string_view reason) {
  return fmt::format("* What went wrong:\nExecution failed for task '{}'.\n> {}\n\n* Try:\n", task, reason);
}

std::string maven_goal(std::string_view plugin, std::string_view project, std::string_view reason) {
  return fmt::format("[ERROR] Failed to execute goal org.apache:maven-{}-plugin:3.0:run (x) on project {}: {}\n",
                     plugin, project, reason);
}

}  // namespace

TEST_CASE("A Go test or panic belongs to its package") {
  CHECK(names_in(go_package("shop") + go_package("cart")) ==
        Names{"example.org/shop.TestOpen", "example.org/cart.TestOpen"});
  CHECK(names_in(go_package("shop") + "=== FAIL: shop TestOpen (0.00s)\n    open_test.go:8: no door\n") ==
        Names{"example.org/shop.TestOpen"});

  std::string many;
  for (int i = 0; i < 60; ++i) many += go_package(fmt::format("p{}", i));
  CHECK(failures_in(many).size() == 60);
  CHECK(names_in(many).front() == "example.org/p0.TestOpen");

  const auto panic_in = [](std::string_view function) {
    return only_failure_in(fmt::format("panic: nil map\n\ngoroutine 1 [running]:\nexample.org/shop.{}()\n", function));
  };
  CHECK(panic_in("Open").signature != panic_in("Close").signature);
}

TEST_CASE("A failed package that no cause explains is a failure") {
  const std::string other =
      GENERATE("FAIL\texample.org/cart [setup failed]\n", "FAIL\texample.org/cart [build failed]\n",
               "exit status 2\nFAIL\texample.org/cart\t0.1s\n");
  const auto failures = failures_in(other + go_package("shop"));
  REQUIRE(failures.size() == 2);
  CHECK(failures.front().subject == "example.org/shop.TestOpen");
  CHECK(failures.back().nameless);
}

TEST_CASE("One compile error explains every package that was not built") {
  CHECK(names_in("./tax.go:3:2: undefined: rate\nFAIL\ta.org/tax [build failed]\nFAIL\ta.org/cart [build failed]\n") ==
        Names{"tax.go"});
}

TEST_CASE("Each failed Gradle task is accounted for") {
  const std::string test = "CartTest > adds() FAILED\n    java.io.IOException at Cart.java:8\n\n";
  const auto tests = gradle_task(":shop:test", "There were failing tests. See the report at: file:///r.html");
  const auto script = gradle_task(":web:bundle", "Process 'command 'sh'' finished with non-zero exit value 2");
  CHECK(names_in(test + tests) == Names{"CartTest > adds()"});
  CHECK(scan_of(test + tests).cut.empty());
  CHECK(names_in(test + gradle_task(":api:jar", "Entry a.txt is a duplicate") + work(50) + tests) ==
        Names{"CartTest > adds()", ":api:jar"});
  CHECK(failures_in(test + script + tests).back().nameless);
  CHECK(names_in("src/a.c:1:1: error: no such type\n" + test + script + tests).size() == 2);
  CHECK(only_failure_in(script).nameless);
  CHECK_FALSE(scan_of(work(3) + tests).cut.empty());
}

TEST_CASE("Each failed Maven goal is accounted for") {
  const std::string test = "[ERROR] shop.CartTest.adds -- Time elapsed: 0.1 s <<< ERROR!\njava.io.IOException: shut\n";
  const auto tests = maven_goal("surefire", "shop", "There are test failures.");
  CHECK(names_in(test + tests) == Names{"shop.CartTest.adds"});
  CHECK(failures_in(test + maven_goal("exec", "web", "Command execution failed.") + tests).back().nameless);

  const auto count = maven_goal("checkstyle", "shop", "You have 3 Checkstyle violations.");
  CHECK(only_failure_in(count).nameless);
  CHECK_FALSE(only_failure_in("[ERROR] src/Cart.java:[3,8] (imports) UnusedImports: Unused import.\n"
                              "[INFO] BUILD FAILURE\n" +
                              count)
                  .nameless);
}

TEST_CASE("Jest's coverage verdict is no part of the test before it") {
  CHECK(failures_in("FAIL a.test.js\n  ● adds\n\n    no tax\n\n"
                    "Jest: \"global\" coverage threshold for branches (90%) not met: 88%\n")
            .size() == 2);
}

TEST_CASE("A test that never ends after another has failed cuts the scan") {
  const std::string failed = "[ RUN      ] Ring.Wraps\n[  FAILED  ] Ring.Wraps (0 ms)\n[ RUN      ] Ring.Fills\n";
  CHECK_FALSE(scan_of(failed).cut.empty());
  CHECK(scan_of(failed + "[       OK ] Ring.Fills (0 ms)\n").cut.empty());
  CHECK(scan_of(failed + "Segmentation fault (core dumped)\n").cut.empty());
}

TEST_CASE("A signal is nameless unless something says where it struck") {
  const std::string signal = "Segmentation fault (core dumped)\n";
  CHECK(only_failure_in(signal).nameless);
  CHECK_FALSE(only_failure_in("[ RUN      ] Ring.Wraps\n" + signal).nameless);
  CHECK(std::ranges::none_of(failures_in("free(): invalid pointer\n" + work(9) + signal), &Failure::nameless));
}

TEST_CASE("A fault at a loopback address is not transient") {
  const std::string format = GENERATE("+ curl -f http://{}/up\ncurl: (22) The requested URL returned error: 502\n",
                                      "+ wget -q http://{}/up\nwget: server returned error: HTTP/1.1 503 Busy\n",
                                      "> Could not GET 'http://{}/a.pom'. Received status code 502 from server\n");
  CHECK(only_failure_in(fmt::format(fmt::runtime(format), "files.example.org")).transient);
  for (const auto* host : {"localhost:81", "127.0.1.1", "[::1]:81"}) {
    CHECK_FALSE(only_failure_in(fmt::format(fmt::runtime(format), host)).transient);
  }
}

TEST_CASE("An option to stop early counts anywhere in a step's script") {
  const auto step = [](std::string_view command) {
    return scan_of(fmt::format("##[group]Run cd web\ncd web\n{}\n##[endgroup]\n  1 failing\n", command));
  };
  CHECK(step("npx mocha --bail").stopped_early);
  CHECK_FALSE(step("npx mocha").stopped_early);
}

TEST_CASE("RSpec's pending examples are skipped tests") {
  const auto scan = scan_of(
      "Pending: (Failures listed here are expected)\n\n  1) Basket ships\n     # No reason\n\n"
      "Failures:\n\n  1) Basket adds\n");
  CHECK(scan.digest.skipped == std::vector{test_key("Basket ships")});
}

}  // namespace redcause::test
