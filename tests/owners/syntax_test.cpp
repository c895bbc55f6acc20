#include <random>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "support/catch.hpp"
#include "views/codeowners/matcher.hpp"

namespace redcause::test {
namespace {

using enum ForgeKind;

std::string owners(ForgeKind forge, std::string_view text, std::string_view path) {
  return join(OwnerMatcher{read_owner_rules(forge, text)}.owners_of(path), " ");
}

/// Paths stand between commas.
void check_pattern(ForgeKind forge, const std::string& pattern, std::string_view inside, std::string_view outside) {
  for (const auto& [paths, expected] : {std::pair{inside, "@a"}, std::pair{outside, ""}}) {
    for (const auto path : split(paths, ",")) {
      CAPTURE(pattern, path);
      CHECK(owners(forge, pattern + " @a", path) == expected);
    }
  }
}

TEST_CASE("GitHub's patterns are those of .gitignore, with its exceptions") {
  check_pattern(github, "*", "a,b/c,.hidden/d", "");
  check_pattern(github, "*.js", "a.js,b/c.js,d.js/e", "a.jsx,a.JS");
  check_pattern(github, "/build/logs/", "build/logs/a,build/logs/a/b", "x/build/logs/a,build/logs");
  check_pattern(github, "docs/*", "docs/a.md", "docs/a/b.md,x/docs/a.md");
  check_pattern(github, "apps/", "apps/a,x/apps/y/z", "apps,myapps/a");
  check_pattern(github, "docs/api", "docs/api,docs/api/a", "x/docs/api,docs/apis");
  check_pattern(github, "**/logs", "logs/a,deep/er/logs/a", "blogs/a");
  check_pattern(github, "/a/**/b?.c", "a/b1.c,a/x/y/b2.c", "a/b.c,x/a/b1.c");
  check_pattern(github, "lib/**", "lib/a,lib/a/b", "lib,x/lib/a");
  check_pattern(github, "/my\\ notes/", "my notes/a", "my/a");
  check_pattern(github, "/app/\\[id\\]/", "app/[id]/page.js", "app/i/page.js");
}

TEST_CASE("On GitHub the last line that matches holds, even with no owner") {
  const auto* text = "* @all # not @this\n/apps/ @acme/web\tdev@example.com\n/apps/own\n";
  CHECK(owners(github, text, "README") == "@all");
  CHECK(owners(github, text, "apps/a") == "@acme/web dev@example.com");
  CHECK(owners(github, text, "apps/own/a").empty());
}

TEST_CASE("GitLab's patterns match at any depth, and name a folder only with a slash") {
  check_pattern(gitlab, "*", "a,b/c,.hidden/d", "");
  check_pattern(gitlab, "docs/api", "docs/api,x/docs/api", "docs/api/a");
  check_pattern(gitlab, "/docs/", "docs/a,docs/a/b", "x/docs/a");
  check_pattern(gitlab, "/docs/**", "docs/a", "docs/a/b");
  check_pattern(gitlab, "/docs/**/*.md", "docs/a.md,docs/a/b.md", "docs/a.txt");
  check_pattern(gitlab, "lib/pool.[ch]", "lib/pool.c,lib/pool.h", "lib/pool.o");
  check_pattern(gitlab, "\\#notes", "#notes", "notes");
  check_pattern(gitlab, "my\\ notes/", "a/my notes/b", "notes/b");
}

TEST_CASE("On GitLab each section has its own last line, default owners and exclusions") {
  const auto* text = R"(* @all
[Docs][2] @acme/docs/writers @@maintainer
docs/
docs/api.md @api # and @helper
!docs/old/
^[Data base] @dba
*.sql
[docs]
*.md @late
)";
  CHECK(owners(gitlab, text, "src/a.c") == "@all");
  CHECK(owners(gitlab, text, "docs/a.sql") == "@@maintainer @acme/docs/writers @all @dba");
  CHECK(owners(gitlab, text, "docs/api.md") == "@all @late");
  CHECK(owners(gitlab, text, "docs/old/a.md") == "@all");
  CHECK(owners(gitlab, "a @one # and @two", "a") == "@one @two");
  CHECK(bad_owner_lines(gitlab, text).empty());
}

TEST_CASE("On Gitea every regular expression that matches counts") {
  const auto* text = ".*\\\\.go @go # @no\nweb/.* @acme/web plain\n!web/.* @rest\n";
  CHECK(owners(gitea, text, "web/a.go") == "@acme/web @go @plain");
  CHECK(owners(gitea, text, "x/web/ago") == "@rest");
}

TEST_CASE("A bad line is named, and changes nothing") {
  const auto [forge, line, why] = GENERATE(table<ForgeKind, std::string, std::string>({
      {github, "!a.c @b", "no negation"},
      {github, "*.[ch] @b", "no ranges"},
      {github, "\\#a @b", "no escape"},
      {github, "a.c @b storage", "\"storage\" is no user"},
      {github, "a.c @b/c/d", "\"@b/c/d\" is no user"},
      {gitlab, "a.c storage", "\"storage\" is no user"},
      {gitlab, "[Docs @b", "a section starts with"},
      {gitlab, "! @b", "no pattern"},
      {gitea, "(a.c @b", "missing )"},
      {gitea, "!(b @b", "missing )"},
      {gitea, "a.c", "no owner"},
      {github, std::string(5000, 'a') + " @b", "over 4096 bytes"},
  }));
  const auto text = "\xEF\xBB\xBF# Ours\r\n\r\na.c @a\r\n" + line + "\r\n";
  const auto bad = bad_owner_lines(forge, text);
  REQUIRE(bad.size() == 1);
  CHECK_THAT(bad[0].message("CODEOWNERS"), holds("CODEOWNERS:4: ") && holds(why) && holds(line.substr(0, 20)));
  CHECK(owners(forge, text, "a.c") == "@a");
}

TEST_CASE("The index finds just the regular expressions that RE2 matches") {
  const auto pieces =
      split(R"(ab abab / a b . .* ? * + {2} {0,1} | ( ) (a|b) (ab)? [ab] [^/] [a\]] \. \w \x61 (?i) é)", " ");
  const auto path_pieces = split("ab abab a b /a . A é ]", " ");
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  const auto draw = [&](const std::vector<std::string_view>& from) {
    std::string text = "ab";
    for (auto count = random() % 5; count > 0; --count) text += from[random() % from.size()];
    return text;
  };
  std::vector<OwnerRule> rules;
  std::vector<std::unique_ptr<RE2>> regexes;
  for (std::size_t i = 0; i < 600; ++i) {
    rules.push_back({.section = i, .regex = '^' + draw(pieces) + '$', .owners = {fmt::format("@{:03}", i)}});
    regexes.push_back(std::make_unique<RE2>(rules.back().regex, RE2::Quiet));
  }
  OwnerMatcher matcher{rules};
  for (int round = 0; round < 150; ++round) {
    const auto path = draw(path_pieces);
    std::vector<std::string> expected;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (regexes[i]->ok() && RE2::PartialMatch(path, *regexes[i])) expected.push_back(rules[i].owners.front());
    }
    CAPTURE(path);
    REQUIRE(matcher.owners_of(path) == expected);
  }
}

}  // namespace
}  // namespace redcause::test
