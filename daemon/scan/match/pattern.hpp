// One entry of a pattern file. docs/patterns.md describes each field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/failure.hpp"

namespace redcause {

/// What a matching line means. When several patterns match one line, they act in this order.
enum class Role : std::uint8_t {
  secret,
  rule_skip,  ///< Hides a line or a region from `[[rule]]` patterns.
  rule,
  step,
  epilogue,
  mute,
  rerun,
  test_start,
  failure,
  test_pass,
  test_skip,
  test_flaky,
  region,
  recover,
  retries_failed,
  unreadable,
  went_on,
  stopped,
  step_error,
  step_failed,
  step_passed,
  job_failed,
  job_passed,
  job_end,
  stage,
  alarm,
  sign,
  noise,
  fallback,
};
BOOST_DESCRIBE_ENUM(Role, secret, rule_skip, rule, step, epilogue, mute, rerun, test_start, failure, test_pass,
                    test_skip, test_flaky, region, recover, retries_failed, unreadable, went_on, stopped, step_error,
                    step_failed, step_passed, job_failed, job_passed, job_end, stage, alarm, sign, noise, fallback)

struct Pattern {
  std::string id;
  std::string place;  ///< "file:line"
  Role role = Role::failure;
  std::string regex;
  std::string unless;
  bool tagged = false;
  int priority = 0;

  Kind kind = Kind::error;
  Tier tier = Tier::cause;
  bool transient = false;
  bool stops = false;
  std::string subject;
  std::string message;

  std::string above;
  std::string section;
  int before = 0;
  std::vector<std::string> below;
  std::string gather;
  std::string gather_until;
  std::string each;
  std::string until;
  std::string confirm;
  int lines = 0;
  bool owns = false;
  bool yields = false;
  std::vector<std::string> needs;
  std::string point;
  std::vector<Kind> kinds;

  [[nodiscard]] bool is_failure() const { return role == Role::failure || role == Role::fallback; }
};
BOOST_DESCRIBE_STRUCT(Pattern, (),
                      (id, place, role, regex, unless, tagged, priority, kind, tier, transient, stops, subject, message,
                       above, section, before, below, gather, gather_until, each, until, confirm, lines, owns, yields,
                       needs, point, kinds))

/// A piece of log, and what its pattern must make of it.
struct Sample {
  std::string pattern;
  std::string place;
  std::string log;
  bool matches = true;
  int line = 0;
  std::string subject;
  std::string message;
  std::optional<std::vector<std::string>> failures;
};

}  // namespace redcause
