#pragma once

#include <boost/json/array.hpp>

#include "verdict/stored_run.hpp"
#include "views/flake_records.hpp"

namespace redcause {

struct FlakeQuery {
  std::string repo;  ///< Empty for all.
  int cap = 0;       ///< Of each repository's quarantine.
  Time span = default_flake_span;
  std::string owner;
  std::vector<FlakeState> states;  ///< Empty for all.
  bool by_time = false;
  std::int64_t after = 0;
  std::int64_t limit = 0;
};

struct FlakePage {
  boost::json::array flakes;
  std::int64_t next = 0;
};

/// The flakes of the `span` before each repository's latest failure, those that cost most runs, or time, first.
FlakePage flakes_json(Database& db, const FlakeQuery& query);
/// The tests that are in quarantine now, and those that wait for a place.
boost::json::object quarantine_json(Database& db, const FlakeQuery& query);

/// Gives each failure of a run's explanation its `flake`.
void add_flake_records(Database& db, const StoredRun& run, int cap, boost::json::object& explanation);
/// The record of the flake that a failure belongs to, or null.
boost::json::value flake_record_of(Database& db, const std::string& repo, Hash identity, int cap);

/// Throws NotFound, with the names that may have been meant.
void refuse_unknown_test(Database& db, const std::string& repo, const std::string& test);
/// Throws InputError if this `quarantine` ruling would not put its test inside.
void refuse_needless_quarantine(Database& db, const Ruling& ruling, int cap);

/// An occurrence's label, or "recovered" for a test that passed on a rerun inside its run.
inline std::string_view result_named(std::string_view label) {
  return label.empty() ? "recovered" : label;
}

/// How often a failure was seen on each day of the `span` up to `until`, by verdict. Days with none are left out.
boost::json::array days_json(Database& db, Hash identity, Time until, Time span);

}  // namespace redcause
