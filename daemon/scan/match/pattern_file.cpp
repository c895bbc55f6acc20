#include "scan/match/pattern_file.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/toml_table.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_regex_bytes = 8192;
constexpr int max_body_lines = 100'000;

using Names = std::set<std::string, std::less<>>;

void check_regex(const TomlTable& table, std::string_view key, const std::string& id, const std::string& text,
                 Names& captures) {
  if (text.empty()) return;
  if (text.size() > max_regex_bytes) {
    table.fail(key, fmt::format("\"{}\": {} is longer than {} bytes", id, key, max_regex_bytes));
  }
  const Regex regex{text};
  if (const auto error = regex.error(); !error.empty()) {
    const bool looks_around = has(text, "(?=") || has(text, "(?!") || has(text, "(?<=") || has(text, "(?<!");
    table.fail(
        key, fmt::format("\"{}\": {}: {}{}", id, key, error,
                         looks_around ? "\n  help: RE2 has no lookaround; match that text too, or use `unless`" : ""));
  }
  for (const auto& [name, group] : regex.names()) captures.insert(name);
}

void check_references(const TomlTable& table, const Pattern& pattern, const Names& captures) {
  const auto check = [&](std::string_view key, std::string_view name) {
    if (!captures.contains(name)) {
      table.fail(key, fmt::format(R"("{}": {} uses "{}", which no regex captures)", pattern.id, key, name));
    }
  };
  for (const auto& [key, text] : {std::pair{"subject", pattern.subject}, {"message", pattern.message}}) {
    for (auto open = text.find('{'); open != std::string::npos; open = text.find('{', open + 1)) {
      check(key, text.substr(open + 1, text.find('}', open) - open - 1));
    }
  }
  for (const auto& name : pattern.needs) check("needs", name);
  if (!pattern.point.empty()) check("point", pattern.point);
}

void read_defaults(Pattern& pattern) {
  const auto kind = pattern.kind;
  pattern.stops = kind != Kind::test && kind != Kind::lint && kind != Kind::compatibility;
  if (pattern.role == Role::fallback) pattern.tier = Tier::symptom;
  // The lines before a test's own report are often the end of another's.
  const bool is_test_report = pattern.owns && kind == Kind::test;
  if (pattern.is_failure() && !is_test_report) pattern.before = 2;
  if (!pattern.above.empty()) pattern.before = 40;
  if (!pattern.until.empty()) {
    pattern.lines = pattern.is_failure() ? 200 : 2000;
  } else if (pattern.is_failure()) {
    pattern.lines = 5;
  }
}

Pattern read_pattern(const TomlTable& table) {
  Pattern pattern{.id = table.required("id"), .place = table.place(), .regex = table.required("regex")};
  table.read("role", pattern.role);
  if (pattern.role == Role::rule || pattern.role == Role::rule_skip) table.fail("role", "write rules as [[rule]]");
  table.read("unless", pattern.unless);
  table.read("tagged", pattern.tagged);
  table.read("priority", pattern.priority);
  table.read("kind", pattern.kind);
  table.read("tier", pattern.tier);
  table.read("transient", pattern.transient);
  table.read("subject", pattern.subject);
  table.read("message", pattern.message);
  table.read("above", pattern.above);
  table.read("section", pattern.section);
  table.read("below", pattern.below);
  table.read("gather", pattern.gather);
  table.read("gather_until", pattern.gather_until);
  table.read("each", pattern.each);
  table.read("until", pattern.until);
  table.read("confirm", pattern.confirm);
  table.read("owns", pattern.owns);
  table.read("yields", pattern.yields);
  table.read("needs", pattern.needs);
  table.read("point", pattern.point);
  table.read("kinds", pattern.kinds);
  read_defaults(pattern);
  table.read("stops", pattern.stops);
  for (const auto& [key, count] : {std::pair{"before", &pattern.before}, {"lines", &pattern.lines}}) {
    table.read(key, *count);
    if (*count < 0 || *count > max_body_lines) {
      table.fail(key, fmt::format("{} must be between 0 and {}", key, max_body_lines));
    }
  }
  if (pattern.transient && pattern.kind != Kind::infra) table.fail("transient", "only kind infra can be transient");

  Names captures{"running"};
  for (const auto& [key, text] : {std::pair{"regex", &pattern.regex},
                                  {"unless", &pattern.unless},
                                  {"above", &pattern.above},
                                  {"section", &pattern.section},
                                  {"gather", &pattern.gather},
                                  {"gather_until", &pattern.gather_until},
                                  {"each", &pattern.each},
                                  {"confirm", &pattern.confirm},
                                  {"until", &pattern.until}}) {
    check_regex(table, key, pattern.id, *text, captures);
  }
  for (const auto& text : pattern.below) check_regex(table, "below", pattern.id, text, captures);
  check_references(table, pattern, captures);
  return pattern;
}

Sample read_sample(const TomlTable& table, const std::string& pattern) {
  Sample sample{.pattern = pattern, .place = table.place(), .log = table.required("log")};
  table.read("matches", sample.matches);
  table.read("line", sample.line);
  table.read("subject", sample.subject);
  table.read("message", sample.message);
  if (table.has("failures")) table.read("failures", sample.failures.emplace());
  table.refuse_other_keys();
  return sample;
}

Pattern read_rule(const TomlTable& table) {
  Pattern rule{.id = table.required("name"),
               .place = table.place(),
               .role = Role::rule,
               .regex = table.required("pattern"),
               .tagged = true};
  Names unused;
  check_regex(table, "pattern", rule.id, rule.regex, unused);
  return rule;
}

/// What PyTorch's classifier hides from its rules. A rule set means the same only if we hide it too.
std::vector<Pattern> rule_skips() {
  return {{.id = "rules.wrapper-line",
           .role = Role::rule_skip,
           .regex = R"(^##\[error\](?:Process completed with exit code \d+\.?$|Executing the custom container )"
                    R"(implementation failed|TypeError: .* \(reading 'jobPod'\))|\[OSDC\] Step (?:script ex|cancel))",
           .tagged = true},
          {.id = "rules.sccache-log",
           .role = Role::rule_skip,
           .regex = "={19} sccache compilation log ={19}",
           .tagged = true,
           .until = "={11} If your build fails, please take a look at the log above",
           .lines = max_body_lines}};
}

}  // namespace

void Library::add(const PatternSource& source) {
  const auto remove = [&](std::string_view glob) {
    std::erase_if(samples, [&](const Sample& sample) { return glob_matches(glob, sample.pattern); });
    return std::erase_if(patterns, [&](const Pattern& pattern) { return glob_matches(glob, pattern.id); });
  };
  const TomlTable file{source.text, source.name};
  std::vector<std::string> disabled;
  file.read("disable", disabled);
  for (const auto& glob : disabled) {
    if (remove(glob) == 0) file.fail("disable", fmt::format("no pattern is called \"{}\"", glob));
  }
  Names ids;
  for (const auto& table : file.tables("pattern")) {
    auto pattern = read_pattern(table);
    if (!ids.insert(pattern.id).second) table.fail("id", fmt::format("\"{}\" is defined twice", pattern.id));
    remove(pattern.id);
    for (const auto& sample : table.tables("sample")) samples.push_back(read_sample(sample, pattern.id));
    table.refuse_other_keys();
    patterns.push_back(std::move(pattern));
  }
  const auto rules = file.tables("rule");
  for (const auto& table : rules) patterns.push_back(read_rule(table));
  if (!rules.empty()) {
    for (auto& skip : rule_skips()) {
      remove(skip.id);
      patterns.push_back(std::move(skip));
    }
  }
  file.refuse_other_keys();
}

std::vector<PatternSource> read_pattern_sources(const std::vector<std::string>& paths) {
  std::vector<PatternSource> sources;
  for (const auto& path : paths) {
    for (const auto& file : files_below(path)) {
      if (file == path || equal_caseless(file.extension().native(), ".toml")) {
        sources.push_back({file.native(), read_file(file)});
      }
    }
  }
  return sources;
}

}  // namespace redcause
