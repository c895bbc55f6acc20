#include "service/batch/reclassify.hpp"

#include <random>

#include "batch/widgets.hpp"
#include "service/batch/literal_search.hpp"

namespace redcause::test {
namespace {

constexpr std::string_view secret_pattern =
    "[[pattern]]\nid = 'acme.key'\nrole = 'secret'\nregex = '(acme_[a-z0-9]{10})'\n";

std::string reclassify(const std::string& flags) {
  return "reclassify --db store.db --json " + flags;
}

/// Every row of every table.
Hash contents_of(const Sandbox& box) {
  const auto db = open_for_reading(box / "store.db");
  Hash hash = 0;
  for (const auto& table : db->column<std::string>("SELECT name FROM sqlite_schema WHERE type = 'table'")) {
    for (const auto& column : db->column<std::string>("SELECT name FROM pragma_table_info(?)", table)) {
      for (const auto& value : db->column<std::string>(fmt::format("SELECT quote(\"{}\") FROM {}", column, table))) {
        hash = hash_of(value, hash);
      }
    }
  }
  return hash;
}

}  // namespace

TEST_CASE("Reclassifying equals a fresh import, whatever the change") {
  const Sandbox box;
  import_history(box);
  box.write("noise.toml", "[[pattern]]\nid = 'acme.quiet'\nrole = 'noise'\nregex = 'lever came'\n");
  box.write("loose.toml", "[[pattern]]\nid = 'acme.loose'\nregex = '^\\w+ \\w+ \\w+ \\w+ \\w+$'\n");
  box.write("off.toml", "disable = ['pytest.*']\n");
  box.write("rival.toml", "[[pattern]]\nid = 'acme.rival'\nregex = 'came out wobbly'\nkind = 'lint'\n");
  auto before = verdicts_and_windows(box);
  for (const std::string flags :
       {"--patterns widget.toml", "--patterns widget.toml --patterns noise.toml", "--patterns loose.toml",
        "--patterns off.toml", "--patterns widget.toml --patterns rival.toml",
        "--patterns rival.toml --patterns widget.toml", "--no-builtin", ""}) {
    CAPTURE(flags);
    ok(box, reclassify(flags));
    const auto after = verdicts_and_windows(box);
    CHECK(after != before);
    CHECK(after == fresh_import(box, flags));
    before = after;
  }
}

TEST_CASE("A dry run reports what the real one does, and changes nothing") {
  const Sandbox box;
  import_history(box);
  const auto was = verdict_of(box, "p2").at("verdict");
  const auto before = contents_of(box);
  const auto dry = ok(box, reclassify("--patterns widget.toml --dry-run"));
  CHECK_THAT(ok(box, "reclassify --db store.db --patterns widget.toml --dry-run").out,
             holds("4       0") && holds("acme.widget"));
  CHECK(contents_of(box) == before);
  CHECK(box.run("ls store.db-dry-run*").out.empty());
  CHECK_THAT(dry.err, holds("4 scanned again, 5 that the change cannot affect") && holds("nothing was written"));

  const auto real = ok(box, reclassify("--patterns widget.toml"));
  CHECK(real.out == dry.out);
  auto expected = verdict_of(box, "p2");
  CHECK(expected.at("verdict") == "introduced");
  expected.as_object()["was"] = was;
  CHECK(std::ranges::count(real.rows(), expected) == 1);
  CHECK(verdict_of(box, "p1").at("verdict") == "upstream");

  const auto again = ok(box, reclassify("--patterns widget.toml"));
  CHECK(again.out.empty());
  CHECK_THAT(again.err, holds("0 scanned again") && holds("9 up to date"));
}

TEST_CASE("An interrupted pass shows nothing, and the next goes on from it") {
  const Sandbox box;
  import_history(box);
  const auto before = verdicts_and_windows(box);
  {
    const Config config{.db = box / "store.db", .patterns = {box / "widget.toml"}};
    Service service{config, WriteLock::try_take(config.db).value()};
    Reclassifier reclassifier{service};
    const auto step = [&](std::string_view after) {
      const RunWalk one_run{.deadline = std::chrono::steady_clock::time_point::min()};
      return reclassifier.step({[&] { return service.patterns(); }, one_run, false, 10}, after).at("next").as_string();
    };
    const auto overtaken = step("");
    auto next = step("");
    for (int runs = 1; runs < 7; ++runs) next = step(next);
    CHECK_THROWS_WITH(step(overtaken), holds("another reclassify has started"));
  }
  CHECK(verdicts_and_windows(box) == before);

  SECTION("with the same patterns") {
    CHECK_THAT(ok(box, reclassify("--patterns widget.toml")).err, holds("3 scans came from an interrupted pass"));
    CHECK(verdicts_and_windows(box) == fresh_import(box, "--patterns widget.toml"));
  }
  SECTION("with the old patterns again") {
    CHECK(ok(box, reclassify("")).out.empty());
    CHECK(verdicts_and_windows(box) == before);
  }
}

TEST_CASE("Nothing acts on a reclassify that is half done, and however it goes on it equals a fresh import") {
  const Sandbox box;
  import_history(box);
  const bool forwards = GENERATE(true, false);
  if (!forwards) ok(box, reclassify("--patterns widget.toml"));
  const std::string flags = forwards ? "--patterns widget.toml" : "";
  Config config{.db = box / "store.db"};
  if (forwards) config.patterns = {box / "widget.toml"};
  const auto reader = open_for_reading(config.db);

  // With no time for a slice, each stores one scan or judges one run.
  const auto pass_until = [&](const std::function<bool(Service&)>& stop) {
    Service service{config, WriteLock::try_take(config.db).value()};
    const Slicing slicing{.length = {}, .should_stop = [&] { return stop(service); }};
    Reclassifier{service}.step({[&] { return service.patterns(); }, {}, false, 10, slicing}, "");
  };
  const auto cut_short = [&](int slices) {
    pass_until([&](Service&) { return slices-- == 0; });
    REQUIRE(is_reclassifying(*reader));
  };

  SECTION("the gate waits, and there is no comment") {
    cut_short(GENERATE(1, 6));
    const auto gate = box.run("redcause check --db store.db --repo acme/app --pr 1");
    CHECK(gate.status != 0);
    CHECK_THAT(gate.out, holds("being reclassified"));
    CHECK_THAT(box.run("redcause comment --db store.db --repo acme/app --pr 1").err, holds("being reclassified"));
    const auto dry = ok(box, reclassify("--dry-run " + flags));
    CHECK(ok(box, reclassify(flags)).out == dry.out);
  }
  SECTION("a daemon finishes it unasked") {
    cut_short(GENERATE(2, 7));
    const Daemon daemon{box, flags};
    CHECK(eventually([&] { return daemon.get("/v1/windows?settled=true").status == 200; }));
  }
  SECTION("live events come between all the slices") {
    int pr = 3;
    pass_until([&](Service& service) {
      if (++pr > 16) return false;
      const auto live = change(pr) + pull_run(pr, 3 + pr % 2, wobbly(pr % 3 == 0 ? "gear" : "cog"));
      box.append("events.jsonl", live);
      service.add_events(live, Trust::operator_);
      return false;
    });
  }
  CHECK_FALSE(is_reclassifying(*reader));
  CHECK(verdicts_and_windows(box) == fresh_import(box, flags));
  const auto tallies = [&](const std::string& db) {
    return open_for_reading(box / db)->column<std::string>(
        "SELECT label || opaque || sum(runs) FROM tallies GROUP BY label, opaque HAVING sum(runs) > 0");
  };
  CHECK(tallies("store.db") == tallies("fresh.db"));
}

TEST_CASE("A daemon scans again what another release scanned, once") {
  const Sandbox box;
  import_history(box);
  {
    Database db{box / "store.db", Database::Mode::write};
    db.script("UPDATE logs SET patterns = 7; UPDATE pattern_sets SET hash = 7");
  }
  const auto expected = fresh_import(box, "--patterns widget.toml");
  REQUIRE(verdicts_and_windows(box) != expected);
  const auto reader = open_for_reading(box / "store.db");
  {
    const Daemon daemon{box, "--patterns widget.toml"};
    CHECK(eventually([&] { return read_meta(*reader, "caught_up_with") != 0; }));
  }
  CHECK(verdicts_and_windows(box) == expected);

  const Config other_patterns{.db = box / "store.db"};
  Service service{other_patterns, WriteLock::try_take(other_patterns.db).value()};
  CHECK_FALSE(Reclassifier{service}.catch_up(*reader, {}));
  CHECK(verdicts_and_windows(box) == expected);
}

TEST_CASE("A first rule has only the logs scanned again that may match it") {
  const Sandbox box;
  const std::string end = "##[error]Process completed with exit code 1.\n";
  import_history(box, commit(1) + trunk_run(1, "") + pull_run(1, 1, failed_test("test_a") + end) +
                          pull_run(2, 1, "the flux capacitor has melted\n" + end));
  box.write("rule.toml", "[[rule]]\nname = 'Melted'\npattern = 'capacitor has melted'\n");
  CHECK_THAT(ok(box, reclassify("--patterns rule.toml")).err, holds("1 scanned again, 2 that"));
  CHECK(verdicts_and_windows(box) == fresh_import(box, "--patterns rule.toml"));
}

TEST_CASE("Beside a daemon it goes through the socket") {
  const Sandbox box;
  box.write("events.jsonl", widget_history());
  box.write("widget.toml", widget_pattern);
  box.write("own/none.toml", "");
  const Daemon daemon{box, "--patterns own"};
  REQUIRE(daemon.post("/v1/events", widget_history()).status == 200);
  const auto before = contents_of(box);

  const auto dry = ok(box, reclassify("--dry-run --patterns widget.toml"));
  CHECK(!dry.rows().empty());
  box.write("own/widget.toml", widget_pattern);
  CHECK(ok(box, "reclassify --socket api.sock --json --dry-run").out == dry.out);
  CHECK(contents_of(box) == before);

  json::array listed;
  for (std::string after;;) {
    const auto answer = daemon.post("/v1/reclassify?limit=1&after=" + after, "").json();
    for (const auto& verdict : answer.at("verdicts").as_array()) listed.push_back(verdict);
    if (answer.at("next").is_null()) break;
    after = std::string_view{answer.at("next").as_string()};
  }
  CHECK(std::ranges::equal(listed, dry.rows()));
  CHECK(verdicts_and_windows(box) == fresh_import(box, "--patterns widget.toml"));
  CHECK(std::ranges::count(daemon.published("verdict"), verdict_of(box, "p2")) == 1);

  daemon.post("/v1/events", change(4) + pull_run(4, 6, wobbly("cog")));
  CHECK(daemon.verdict_of("p4").at("failures").at(0).at("pattern") == "acme.widget");

  CHECK(daemon.post("/v1/reclassify?dry_run=yes", "").status == 400);
  CHECK(daemon.post("/v1/reclassify?after=7", "").status == 400);
  CHECK(daemon.post("/v1/reclassify", "[").status == 400);
  box.write("own/bad.toml", "[[pattern]]\nid = 'bad'\nregex = '('\n");
  const auto refused = box.run("redcause " + reclassify(""));
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, holds("bad.toml:3"));
}

TEST_CASE("Logs whose text is gone, whole or in part, keep their failures") {
  const Sandbox box;
  import_history(
      box, commit(1) + trunk_run(1, "") + pull_run(1, 1, failed_test("test_a")) +
               pull_run(2, 1, chatter(6000) + failed_test("test_b")) +
               pull_run(3, 1, failed_test("test_c") + std::string(2 << 20, 'x') + '\n') +
               pull_run(4, 1, "no", {{"junit", R"(<testsuite><testcase name="d"><failure/></testcase></testsuite>)"}}));
  drop_text(box, "p1");
  drop_text(box, "p2", 2);
  const auto before = verdicts_and_windows(box);
  {
    // As after an upgrade: no label is that of the present code.
    Database db{box / "store.db", Database::Mode::write};
    db.script("UPDATE logs SET patterns = 7; UPDATE pattern_sets SET hash = 7");
  }
  CHECK_THAT(ok(box, reclassify("")).err,
             holds("3 scanned again, 0 that") && holds("1 pruned log kept") && holds("1 log too large"));
  CHECK(verdicts_and_windows(box) == before);
  const auto db = open_for_reading(box / "store.db");
  CHECK(db->value<int>("SELECT count(*) FROM logs WHERE scan ->> 'cut' != ''") == 1);
}

TEST_CASE("A failed run that other patterns read does not show a failure to be absent") {
  const Sandbox box;
  const auto both = failed_test("test_old") + failed_test("test_new");
  import_history(box, commit(1) + trunk_run(1, failed_test("test_old")) + change(1) +
                          pull_run(1, 1, both, {{"finished_at", "2026-03-03T00:00:00Z"}}));
  const auto reason = [&] { return verdict_of(box, "p1").at("failures").at(1).at("reason"); };
  REQUIRE(reason() == "base_passed");

  box.write("later.jsonl", change(2) + pull_run(2, 1, failed_test("test_old") + failed_test("test_other")));
  ok(box, "import --db store.db --patterns widget.toml later.jsonl");
  const auto later = [&] { return verdict_of(box, "p2").at("failures").at(1).at("reason"); };
  CHECK(later() != "base_passed");
  const auto dry = ok(box, reclassify("--patterns widget.toml --dry-run"));
  CHECK(ok(box, reclassify("--patterns widget.toml")).out == dry.out);
  CHECK(later() == "base_passed");
  CHECK(reason() == "base_passed");
}

TEST_CASE("Filters choose the runs") {
  const Sandbox box;
  import_history(box);
  const auto looks_at = [&](const std::string& flags, int logs) {
    CHECK_THAT(ok(box, reclassify("--dry-run " + flags)).err, holds(fmt::format(" {} up to date", logs)));
  };
  looks_at("--job 'l*'", 1);
  looks_at("--repo acme/app --since 2026-03-02 --until 2026-03-02", 9);
  looks_at("--since 2026-03-02T04:00:00Z --until 2026-03-02T06:00:00Z", 3);
  looks_at("--since 2026-03-03", 0);
  for (const auto* flags : {"--since yesterday", "--repo acme/ap"})
    CHECK(box.run("redcause " + reclassify(flags)).status == 2);

  ok(box, reclassify("--patterns widget.toml --since 2026-03-02T04:00:00Z"));
  CHECK(verdict_of(box, "t4").at("failures").at(0).at("pattern") == "acme.widget");
  CHECK(verdict_of(box, "t3").at("failures").at(0).at("pattern") != "acme.widget");
  ok(box, reclassify("--patterns widget.toml"));
  CHECK(verdicts_and_windows(box) == fresh_import(box, "--patterns widget.toml"));
}

TEST_CASE("A new secret pattern redacts what is stored") {
  const Sandbox box;
  const auto leak = failed_test("test_a", "denied for acme_k7q2m9x4w8");
  box.write("secret.toml", secret_pattern);
  const Daemon daemon{box};
  daemon.post(
      "/v1/events",
      commit(1) + trunk_run(1, "", {{"log", chatter(6000) + "using acme_k7q2m9x4w8\n"}}) + pull_run(1, 1, leak) +
          pull_run(2, 1, leak) + pull_run(3, 1, leak + chatter(6000)) +
          pull_run(
              4, 1, "no",
              {{"junit",
                R"(<testsuite><testcase name="d"><failure message="acme_k7q2m9x4w8 is no good"/></testcase></testsuite>)"}}));
  drop_text(box, "p2");
  drop_text(box, "p3", 2);
  const auto found = [&] { return ok(box, "search --db store.db --json k7q2m9").rows().at(0).at("runs"); };
  ok(box, reclassify("--patterns secret.toml --dry-run"));
  REQUIRE(found() == 3);

  CHECK_THAT(ok(box, reclassify("--patterns secret.toml")).err, holds("5 logs had a secret redacted"));
  CHECK(found() == 0);
  CHECK_THAT(verdicts_and_windows(box), !holds("k7q2m9") && holds("denied for ****"));
  const auto db = open_for_reading(box / "store.db");
  CHECK(db->column<std::string>("SELECT scan FROM logs WHERE instr(scan, 'k7q2m9') UNION ALL"
                                " SELECT data FROM stream WHERE instr(data, 'k7q2m9')")
            .empty());
  CHECK_THAT(ok(box, reclassify("--patterns secret.toml")).err, !holds("redacted"));
}

TEST_CASE("A log that was growing when a secret pattern came is redacted by the next pass") {
  const Sandbox box;
  box.write("own/none.toml", "");
  const Daemon daemon{box, "--patterns own"};
  box.write("logs/a.json", pull_run(1, 1, "x", {{"log", nullptr}, {"conclusion", nullptr}}));
  box.write("logs/a.log", "using acme_k7q2m9x4w8\n" + failed_test("test_a"));
  REQUIRE(eventually([&] { return !daemon.published("failure").empty(); }));
  box.write("own/secret.toml", secret_pattern);
  ok(box, reclassify(""));
  box.write("logs/a.json", pull_run(1, 1, "x", {{"log", nullptr}}));
  CHECK_THAT(json::serialize(daemon.verdict_of("p1")), !holds("k7q2m9"));
  CHECK_THAT(ok(box, reclassify("")).err, holds("1 log had a secret redacted"));
  CHECK_THAT(ok(box, "search --db store.db using").out, holds("using ****"));
}

TEST_CASE("The index never rules out a literal that is there") {
  std::mt19937 random{7};
  const auto below = [&](std::size_t limit) { return random() % limit; };
  for (int round = 0; round < 60; ++round) {
    const auto alphabet = 2 + below(24);
    const auto lowest = below(230);
    std::string text(4000 + below(9000), ' ');
    for (auto& c : text) c = static_cast<char>(lowest + below(alphabet));
    const auto index = index_grams(text);
    for (std::size_t at = 0; at < text.size(); at += at < 8 || at + 30 > text.size() ? 1 : 1 + below(20)) {
      const auto literal = text.substr(at, 1 + below(12));
      if (!GramQuery{literal}.may_be_in(index) || !GramQuery{lower(literal)}.may_be_in(index)) FAIL(round << ' ' << at);
    }
  }
  CHECK_FALSE(GramQuery{"came out wobbly"}.may_be_in(index_grams(chatter(300))));
}

TEST_CASE("A rare literal is found by decoding only its frame") {
  const Sandbox box;
  const auto log = chatter(20'000) + wobbly("gear");
  import_history(box, pull_run(1, 1, log));
  const auto db = open_for_reading(box / "store.db");
  LiteralSearch absent{{"segmentation fault"}};
  CHECK_FALSE(absent.found_in(*db, 1));
  CHECK(absent.decoded_bytes() == 0);
  LiteralSearch present{{"(?i)OUT WOBBLY"}};
  CHECK(present.found_in(*db, 1));
  CHECK(present.decoded_bytes() < std::ssize(log) / 5);
}

}  // namespace redcause::test
