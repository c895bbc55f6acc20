#pragma once

#include <boost/json/value.hpp>

#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {

/// A store that the real program fills and reads.
class History {
public:
  void add(const std::string& events) const {
    box.write("events.jsonl", events);
    const auto imported = redcause("import events.jsonl");
    CAPTURE(imported.err);
    REQUIRE(imported.status == 0);
  }

  /// Commits from c1 on, each with a run as its letter says: P passed, F failed with `log`, - none.
  void add_trunk(std::string_view results, const std::string& log = {}) const {
    std::string events;
    for (int number = 1; const char result : results) {
      events += commit(number) + (result == '-' ? "" : trunk_run(number, result == 'F' ? log : ""));
      ++number;
    }
    add(events);
  }

  Finished redcause(const std::string& arguments) const { return box.run("redcause " + arguments + " --db store.db"); }
  boost::json::value verdict(const std::string& run) const { return redcause("explain --json " + run).rows().at(0); }

  /// "verdict reason action"
  std::string judged(const std::string& run) const {
    const auto found = verdict(run);
    const auto text = [&](const char* name) { return std::string{found.at(name).as_string()}; };
    return text("verdict") + ' ' + text("reason") + ' ' + text("action");
  }

  Sandbox box;
};

}  // namespace redcause::test
