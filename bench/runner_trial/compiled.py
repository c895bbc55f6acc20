"""The runners of Go, Rust and C++."""

import json

from .runner import Runner, matching

# Compiled once. Each line of a data file is a test: suite, name, action, got, want and a text to print.
GOOGLETEST_MAIN = r"""
#include <gtest/gtest.h>
#include <fstream>
struct Row { std::string suite, name, action, text; int got, want; };
struct Shop : testing::Test {
  explicit Shop(Row row) : row(row) {}
  void TestBody() override {
    if (row.action == "skip") GTEST_SKIP() << "not ready";
    if (row.action == "throw") throw std::runtime_error("no stock for item " + std::to_string(row.got));
    if (row.action == "say") std::cerr << row.text << std::endl;
    else EXPECT_EQ(row.got, row.want);
  }
  Row row;
};
int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  for (int at = 1; at < count; ++at) {
    std::ifstream in(arguments[at]);
    for (Row row; in >> row.suite >> row.name >> row.action >> row.got >> row.want; ) {
      std::getline(in >> std::ws, row.text);
      testing::RegisterTest(row.suite.c_str(), row.name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                            [=]() -> Shop* { return new Shop(row); });
    }
  }
  return RUN_ALL_TESTS();
}
"""


def go_report(report: str) -> list[str]:
    events = map(json.loads, report.splitlines())
    return [event["Test"] for event in events if event["Action"] == "fail" and "Test" in event]


GO = Runner(
    name="go",
    command="go test -vet=off -count=1 -p 1 ./...",
    parallel="PARALLEL=1 go test -vet=off -count=1 -v -parallel 4 ./...",
    path="%(file)s/%(file)s_test.go",
    source='package %(file)s\n\nimport (\n\t"log"\n\t"os"\n\t"testing"\n)\n\nvar say = log.Println\n\n'
    'func start(t *testing.T) {\n\tif os.Getenv("PARALLEL") != "" {\n\t\tt.Parallel()\n\t}\n}\n%(tests)s',
    test="\nfunc Test_%(name)s(t *testing.T) {\n\tstart(t)\n%(body)s}\n",
    check='\tif got := %(got)s; got != %(want)s {\n\t\tt.Errorf("got %%d, want %(want)s", got)\n\t}\n',
    say='\tsay("%(noise)s")\n',
    throw='\tt.Fatal("no stock for item %(got)s")\n',
    skipped='\nfunc Test_%(name)s(t *testing.T) {\n\tt.Skip("not ready")\n}\n',
    report_command="go test -vet=off -json ./... >report.json",
    report="report.json",
    read=go_report,
    fixed_files={"go.mod": "module example.com/shop\n\ngo 1.19\n"},
)

CARGO = Runner(
    name="cargo",
    command="cargo test --offline --lib --no-fail-fast -- --test-threads 1",
    parallel="cargo test --offline --lib --no-fail-fast -- --test-threads 4 --nocapture",
    path="src/%(file)s.rs",
    source="%(tests)s",
    test="#[test]\nfn %(name)s() {\n%(body)s}\n",
    check="    assert_eq!(%(got)s, %(want)s);\n",
    say='    eprintln!("%(noise)s");\n',
    throw='    panic!("no stock for item %(got)s");\n',
    skipped='#[test]\n#[should_panic]\nfn %(name)s() {\n    panic!("not ready");\n}\n',
    report_command="cargo test --offline --lib -- --logfile report.txt",
    report="report.txt",
    read=matching(r"^failed (.*)"),
    fixed_files={
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[profile.dev]\ndebug = false\n',
        "src/lib.rs": "mod billing;\nmod cart;\nmod search;\n",
    },
)

GOOGLETEST = Runner(
    name="googletest",
    command='"$TOOLS/shop_tests" --gtest_shuffle --gtest_output=xml:report.xml *.rows',
    path="%(file)s.rows",
    source="%(tests)s",
    test="%(File)s %(name)s %(body)s\n",
    check="check %(got)s %(want)s -",
    say="say 0 0 %(noise)s ",
    throw="throw %(got)s 0 -",
    skipped="%(File)s %(name)s skip 0 0 -\n",
    fixed_files={"shop_test.cpp": GOOGLETEST_MAIN},
    build_once='c++ shop_test.cpp -lgtest -pthread -o "$TOOLS/shop_tests"',
)

CTEST = Runner(
    name="ctest",
    command="ctest --output-on-failure --repeat until-pass:2 --output-junit report.xml",
    parallel="ctest --output-on-failure --repeat until-pass:2 --output-junit report.xml --parallel 4",
    path="%(file)s/CTestTestfile.cmake",
    source="%(tests)s",
    test='add_test(%(file)s.%(name)s sh -c "%(body)s")\n',
    check="[ %(got)s = %(want)s ] || { echo 'expected %(want)s, got %(got)s'; exit 1; }",
    say="echo '%(noise)s'; ",
    throw="echo 'error: no stock for item %(got)s'; exit 2",
    skipped='add_test(%(file)s.%(name)s sh -c "exit 77")\n'
    "set_tests_properties(%(file)s.%(name)s PROPERTIES SKIP_RETURN_CODE 77)\n",
    fail_once="[ -e %(name)s ] || { touch %(name)s; echo 'error: not warm yet'; exit 1; }; ",
    fixed_files={"CTestTestfile.cmake": "subdirs(cart billing search)\n"},
)

RUNNERS = (GO, CARGO, GOOGLETEST, CTEST)
