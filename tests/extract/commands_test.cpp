#include <boost/json.hpp>

#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace redcause::test {
namespace {

constexpr auto failed_log =
    "+ make check\n"
    "src/ring.c:2:1: error: expected ';'\n"
    "FAILED tests/test_io.py::test_flush - OSError: short write\n"
    "make: *** [Makefile:4: check] Error 1\n"
    "##[error]Process completed with exit code 2.\n";

boost::json::array failures_from(const Sandbox& box, const std::string& command) {
  const auto result = box.run(command);
  CAPTURE(command, result.err);
  REQUIRE(result.status == 0);
  REQUIRE(result.rows().size() == 1);
  return result.rows().front().at("failures").as_array();
}

}  // namespace

TEST_CASE("Every built-in sample holds, and no pattern is slow") {
  const auto result = Sandbox{}.run("redcause patterns check");
  CHECK_THAT(result.out, holds(" 0 wrong, 0 slow"));
  CHECK(result.status == 0);
}

TEST_CASE("A log gives the same failures in every form") {
  const Sandbox box;
  box.write("job/a.log", failed_log);
  const auto plain = failures_from(box, "redcause scan --json job/a.log");
  REQUIRE(plain.size() == 2);
  const std::string command = GENERATE(
      "redcause scan --json job", "redcause scan --json - <job/a.log", "gzip job/a.log && redcause scan --json job",
      "gzip <job/a.log | redcause scan --json -", "zstd -q job/a.log -o a.zst && redcause scan --json a.zst",
      "mkdir build && cp job/a.log 0_build.txt && cp job/a.log build/1_Make.txt && "
      "zip -qr run.zip 0_build.txt build && redcause scan --json run.zip",
      R"(sed 's/$/\r/' job/a.log | redcause scan --json -)",
      R"((printf '\357\273\277'; cat job/a.log) | redcause scan --json -)",
      "iconv -t UTF-16 job/a.log | redcause scan --json -", "tar -cf - job | redcause scan --json -",
      "tar -cjf a.tar.bz2 job && redcause scan --json a.tar.bz2", "bzip2 <job/a.log | redcause scan --json -",
      "head -c -1 job/a.log | redcause scan --json -");
  CHECK(failures_from(box, command) == plain);
}

TEST_CASE("What cannot be read is refused with its cause") {
  const Sandbox box;
  box.write("a.log", failed_log);
  const auto [command, cause] =
      GENERATE(table<std::string, std::string>({{"iconv -t UTF-16LE a.log", "byte order mark"},
                                                {"iconv -t UTF-32 a.log", "UTF-32"},
                                                {"echo %PDF-1.7", "a PDF"}}));
  const auto result = box.run(command + " | redcause scan -");
  CHECK(result.status == 2);
  CHECK_THAT(result.err, holds(cause));
}

TEST_CASE("Any bytes are a log, and a broken one does not stop the others") {
  const Sandbox box;
  box.write("empty.log", "");
  box.write("bytes.log", std::string{"\0\xff\xfe\0\n", 5} + failed_log);
  const auto result =
      box.run("seq 90000 | gzip | head -c 3000 >cut.gz; redcause scan --json cut.gz missing.log empty.log bytes.log");
  CHECK(result.status == 2);
  CHECK_THAT(result.err, holds("cut.gz") && holds("missing.log"));
  const auto rows = result.rows();
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].as_object().contains("error"));
  CHECK(rows[2].at("failures").as_array().empty());
  CHECK(rows[3].at("failures").as_array().size() == 2);
}

TEST_CASE("A baseline and a JUnit report change what scan reports") {
  const Sandbox box;
  box.write("red.log", failed_log);
  box.write("green.log", "src/ring.c:9:1: error: expected ';'\n");
  box.write("report.xml",
            R"(<testsuite><testcase classname="a" name="b"><failure message="no"/></testcase></testsuite>)");
  const auto failures = failures_from(box, "redcause scan --json --baseline green.log --junit report.xml red.log");
  REQUIRE(failures.size() == 2);
  CHECK(failures[0].at("subject") == "tests/test_io.py::test_flush");
  CHECK(failures[1].at("subject") == "a.b");
  CHECK(failures_from(box, "redcause scan --json report.xml").size() == 1);
}

TEST_CASE("Users override and disable patterns, and mark noise") {
  const Sandbox box;
  box.write("a.log", failed_log);
  const auto [patterns, first] = GENERATE(table<std::string, std::string>({
      {R"(disable = ["gcc.*", "generic.*"])", "pytest.summary"},
      {"[[pattern]]\nid = 'ours.ring'\nrole = 'noise'\nregex = '^src/ring'", "pytest.summary"},
      {"[[pattern]]\nid = 'gcc.error'\nregex = 'never printed'", "pytest.summary"},
      {"[[pattern]]\nid = 'ours.ring'\nkind = 'compile'\npriority = 9\nregex = '^src/ring'", "ours.ring"},
  }));
  box.write("ours.toml", patterns);
  CHECK(failures_from(box, "redcause scan --json --patterns ours.toml a.log").at(0).at("pattern").as_string() == first);
}

TEST_CASE("In a rule set the earliest rule wins, at its last line") {
  const Sandbox box;
  box.write("ruleset.toml", R"(
    [[rule]]
    name = 'Case'
    pattern = '^broke: (\w+) in (\w+)?\.(\w+) after'
    [[rule]]
    name = 'Annotation'
    pattern = '^##\[error\].*')");
  const auto scan = [&](const std::string& log) {
    box.write("a.log", log);
    return failures_from(box, "redcause scan --json --no-builtin --patterns ruleset.toml a.log");
  };
  const auto found = scan(
      "broke: fill in a.Queue after 1s\n"
      "2026-03-02T10:00:00.0000000Z \x1b[31mbroke\x1b[0m: drain in .Queue after 2s\n"
      "=================== sccache compilation log ===================\n"
      "broke: cache in a.Log after 3s\n"
      "=========== If your build fails, please take a look at the log above for possible reasons ===========\n"
      "##[error]late\n");
  REQUIRE(found.size() == 1);
  CHECK(found[0].at("line") == 2);
  CHECK(found[0].at("pattern") == "Case");
  CHECK(found[0].at("subject") == "drain Queue");
  CHECK(scan("broke: drain in .Queue after 9s\n").at(0).at("signature") == found[0].at("signature"));
  CHECK(scan("##[error]late\n").at(0).at("subject") == "##[error]late");
}

TEST_CASE("patterns why says what became of a line") {
  const Sandbox box;
  box.write("a.log", std::string{"+ cc probe.c\nprobe.c:1:1: error: no zstd\n+ true\n"} + failed_log);
  CHECK_THAT(box.run("redcause patterns why a.log 2").out, holds("shell.ignored-failure on line 3"));
  CHECK_THAT(box.run("redcause patterns why a.log 5").out, holds("gcc.error") && holds("failure 1 of 2"));
  CHECK_THAT(box.run("redcause patterns why a.log 7").out, holds("It is a wrapper"));
  CHECK(box.run("redcause patterns why a.log 99").status == 2);
}

TEST_CASE("patterns rank and why show the features and the score") {
  const Sandbox box;
  box.write("a.log", "ring.c:2:1: error: no type\nlist.c:9:1: error: no member\n");
  box.write("green.log", "ring.c:2:1: error: no type\n");
  CHECK_THAT(box.run("redcause patterns why a.log 2").out, holds("score") && holds("broken_code"));
  CHECK_THAT(box.run("redcause patterns rank a.log").out, holds("2 failures from line 1") && holds("named_cause"));
  const auto ranked = boost::json::parse(box.run("redcause patterns rank --json --baseline green.log a.log").out);
  CHECK(ranked.at_pointer("/groups/0/first/subject") == "list.c");
  CHECK(ranked.at_pointer("/groups/1/features/absent_from_green") == 0.0);
  CHECK(box.run("redcause patterns rank absent.log").status == 2);
}

TEST_CASE("patterns check names wrong samples and slow patterns") {
  const Sandbox box;
  box.write("ours.toml", "[[pattern]]\nid = 'ours.digits'\nregex = '^\\w+$'\nsample = { log = 'two words' }\n");
  const auto result = box.run("redcause patterns check --no-builtin --patterns ours.toml");
  CHECK(result.status == 1);
  CHECK_THAT(result.out, holds("ours.toml:4") && holds("does not match") && holds("is slow"));
  CHECK_THAT(box.run("redcause patterns list --patterns ours.toml").out, holds("ours.digits") && holds("gcc.error"));
}

}  // namespace redcause::test
