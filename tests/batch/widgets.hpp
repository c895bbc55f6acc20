// A small history whose failures no built-in pattern knows, and ways to look at a store.
#pragma once

#include <boost/json.hpp>
#include <fmt/core.h>

#include "store/open.hpp"
#include "store/runs.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {

namespace json = boost::json;

constexpr std::string_view widget_pattern = R"([[pattern]]
id = "acme.widget"
regex = '^Widget (?P<name>\w+) came out wobbly'
kind = "test"
subject = "{name}"
)";

/// Ordinary output, enough for `lines` / 2000 frames or more.
inline std::string chatter(int lines) {
  std::string text;
  for (int i = 0; i < lines; ++i)
    text += fmt::format("[{}/{}] Building the object src/module_{}/part.o, as planned\n", i, lines, i % 7);
  return text;
}

/// The line that matters lies too far from the end to be guessed.
inline std::string wobbly(const std::string& widget, int lines = 200) {
  return chatter(lines) + fmt::format("Widget {} came out wobbly\n", widget) + chatter(100) +
         "make: *** [all] Error 2\n";
}

/// The widget "gear" breaks trunk at c3 and c4. PR 1 inherits that, PR 2 breaks "lever", and PR 3 fails a pytest test.
inline std::string widget_history() {
  std::string events;
  for (int i = 1; i <= 6; ++i) {
    events += commit(i) + (i == 3 || i == 4 ? trunk_run(i, wobbly("gear")) : trunk_run(i, "", {{"log", chatter(300)}}));
  }
  return events + change(1) + change(2) + change(3) + pull_run(1, 3, wobbly("gear", 6000)) +
         pull_run(2, 4, wobbly("lever")) + pull_run(3, 6, failed_test("test_flush"), {{"job", "lint"}});
}

/// Runs a command that must succeed.
inline Finished ok(const Sandbox& box, const std::string& arguments) {
  auto finished = box.run("redcause " + arguments);
  INFO(arguments << '\n' << finished.err);
  REQUIRE(finished.status == 0);
  return finished;
}

inline std::string verdicts_and_windows(const Sandbox& box, const std::string& db = "store.db") {
  return ok(box, "verdicts --json --db " + db).out + ok(box, "windows --json --db " + db).out;
}

/// Imports events.jsonl into a new store.
inline std::string fresh_import(const Sandbox& box, const std::string& flags) {
  box.run("rm -f fresh.db*");
  ok(box, "import --db fresh.db events.jsonl " + flags);
  return verdicts_and_windows(box, "fresh.db");
}

inline void import_history(const Sandbox& box, const std::string& events = widget_history()) {
  box.write("events.jsonl", events);
  box.write("widget.toml", widget_pattern);
  ok(box, "import --db store.db events.jsonl");
}

inline json::value verdict_of(const Sandbox& box, std::string_view run) {
  for (auto& row : ok(box, "verdicts --json --db store.db").rows()) {
    if (row.at("run").as_string() == run) return row;
  }
  throw std::runtime_error{"the run has no verdict"};
}

/// Drops a run's stored text from a line on, as pruning does from line 1 and the size limit does from a later one.
inline void drop_text(const Sandbox& box, std::string_view run, int from_line = 1) {
  Database db{box / "store.db", Database::Mode::write};
  db.run("DELETE FROM frames WHERE first_line >= ? AND log = ?", from_line,
         load_run(db, find_run(db, "acme/app", run).value()).value().run.log.value().id);
  REQUIRE(db.changes() > 0);
}

}  // namespace redcause::test
