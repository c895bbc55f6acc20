#include "scan/match/pattern_file.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "scan/match/pattern_set.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace redcause::test {
namespace {

const std::string valid = "[[pattern]]\nid = 'a.b'\nregex = 'drift in (?P<subject>\\w+)'\n";

std::string as_windows_saves_it(std::string_view text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string{c};
  return saved;
}

Library library_of(const std::string& text) {
  Library library;
  library.add({"ours.toml", text});
  return library;
}

TEST_CASE("a bad pattern file is refused with its name, the line and the cause") {
  struct Case {
    std::string text;
    int line;
    std::string cause;
  };
  const std::vector<Case> cases{
      {"[[pattern]]\nid = 'a.b\n", 2, "string"},
      {"\n[[pattern]]\nid = 'a.b'\n", 2, "regex is missing"},
      {"[[pattern]]\nregex = 'x'\n", 1, "id is missing"},
      {"[[pattern]]\nid = 'a.b'\nregex = 'drift ('\n", 3, "missing )"},
      {"[[pattern]]\nid = 'a.b'\nregex = 'drift(?! ok)'\n", 3, "RE2 has no lookaround"},
      {"[[pattern]]\nid = 'a.b'\nregex = '" + std::string(9000, 'x') + "'\n", 3, "longer than 8192"},
      {valid + "until = '['\n", 4, "until: missing ]"},
      {valid + "below = ['ok', '*']\n", 4, "below"},
      {valid + "knd = 'test'\n", 4, "unknown key \"knd\""},
      {valid + "kind = 'tests'\n", 4, "compile"},
      {valid + "priority = 'high'\n", 4, "must be a whole number"},
      {valid + "lines = -1\n", 4, "between 0 and"},
      {valid + "transient = true\n", 4, "only kind infra"},
      {valid + "message = '{table}'\n", 4, "\"table\", which no regex captures"},
      {valid + "needs = ['file']\n", 4, "\"file\", which no regex captures"},
      {valid + valid, 5, "defined twice"},
      {valid + "[[pattern.sample]]\nsubject = 'x'\n", 4, "log is missing"},
      {"\ndisable = ['nothing.*']\n", 2, "no pattern is called"},
      {"[[patterns]]\nid = 'a.b'\n", 1, "unknown key \"patterns\""},
      {"[[rule]]\nname = 'x'\npattern = '(x'\n", 3, "missing )"},
  };
  for (const auto& [text, line, cause] : cases) {
    for (const auto& saved : {text, as_windows_saves_it(text)}) {
      CHECK_THROWS_AS(library_of(saved), InputError);
      CHECK_THROWS_WITH(library_of(saved), holds("ours.toml:" + std::to_string(line) + ": ") && holds(cause));
    }
  }
}

TEST_CASE("a BOM and CRLF change no pattern or sample") {
  const auto text = "# Ours\n\n" + valid + "[[pattern.sample]]\nlog = '''\nfirst\ndrift in orders\n'''\n";
  const auto plain = library_of(text);
  const auto saved = library_of(as_windows_saves_it(text));
  CHECK(PatternSet{saved.patterns}.text() == PatternSet{plain.patterns}.text());
  CHECK(saved.patterns.at(0).place == "ours.toml:3");
  CHECK(saved.samples.at(0).log == plain.samples.at(0).log);
}

TEST_CASE("a later file replaces and disables patterns") {
  auto library = library_of(valid + "[[pattern]]\nid = 'c.d'\nregex = 'gone'\nsample = { log = 'gone' }\n");
  library.add({"later.toml", "disable = ['c.*']\n[[pattern]]\nid = 'a.b'\nregex = 'new'\n"});
  REQUIRE(library.patterns.size() == 1);
  CHECK(library.patterns[0].regex == "new");
  CHECK(library.samples.empty());
}

TEST_CASE("scan refuses a bad or missing pattern file before it reads a log") {
  const Sandbox sandbox;
  sandbox.write("job.log", "drift in orders\n");
  sandbox.write("rules/good.TOML", as_windows_saves_it(valid));
  sandbox.write("rules/notes.txt", "not a pattern file");
  CHECK_THAT(sandbox.run("redcause scan --patterns rules job.log").out, holds("1 failure") && holds("orders"));

  sandbox.write("rules/bad.toml", valid + "kind = 7\n");
  for (const auto& [path, message] :
       {std::pair{"rules", "rules/bad.toml:4: "}, {"absent.toml", "absent.toml: No such"}}) {
    const auto refused = sandbox.run(std::string{"redcause scan job.log --patterns "} + path);
    CHECK(refused.status == 2);
    CHECK(refused.out.empty());
    CHECK_THAT(refused.err, holds(message));
  }
}

}  // namespace
}  // namespace redcause::test
