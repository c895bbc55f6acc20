#include "scan/extract/test_report.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "scan/extract/xml.hpp"

namespace redcause {
namespace {

using Node = pugi::xml_node;
using Case = TestReport::Case;

constexpr std::size_t max_name = 1000;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto one) { return equal_caseless(one, word); });
}

std::string_view value(const Node& node, const char* attribute) {
  return trim(node.attribute(attribute).value());
}

std::int64_t sum(const Node& node, std::initializer_list<const char*> attributes) {
  std::int64_t total = 0;
  for (const auto* name : attributes) total += std::max(node.attribute(name).as_int(), 0);
  return total;
}

/// Text may be split over several CDATA sections.
std::string text_of(const Node& node) {
  std::string text;
  for (const auto& child : node.children()) text += child.value();
  return text;
}

std::string qualified(std::string_view owner, std::string_view name) {
  return printable(owner.empty() || name.starts_with(owner) ? std::string{name} : fmt::format("{}.{}", owner, name),
                   max_name);
}

/// "00:01:02.5" gives "00h01m02.5s".
std::string with_units(std::string_view clock) {
  const auto parts = split(clock, ":");
  return parts.size() == 3 ? fmt::format("{}h{}m{}s", parts[0], parts[1], parts[2]) : "";
}

/// Walks a report once, in any of the formats, and checks each total against what is listed inside its element.
class ReportParser : public pugi::xml_tree_walker {
public:
  explicit ReportParser(std::string_view xml) : m_xml{xml} {}

  bool for_each(Node& node) override {
    if (node.type() != pugi::node_element) return true;
    close_totals(depth());
    const std::string_view tag = node.name();
    if (depth() == 0) m_root = node;
    const std::string_view root = m_root.name();
    if (root == "test-run" || root == "test-results") {
      read_nunit(node, tag);
    } else if (root == "assemblies" || root == "assembly") {
      read_xunit(node, tag);
    } else if (root == "TestRun") {
      read_trx(node, tag);
    } else {
      read_junit(node, tag);
    }
    return true;
  }

  TestReport finish() {
    close_totals(0);
    if (!m_is_a_report) m_report.unknown_root = printable(m_root.name(), 100);
    keep_suites_of_namesakes();
    return std::move(m_report);
  }

private:
  /// An element that counts the failures inside it.
  struct Total {
    int depth;
    LineNumber line;
    std::int64_t counted;
    std::int64_t listed_before;
  };

  void read_junit(const Node& node, std::string_view tag) {
    if (tag == "testsuites" || tag == "testsuite") {
      open_total(node, sum(node, {"failures", "errors"}));
      if (tag == "testsuite") read_junit_suite(node);
    } else if (tag == "testcase") {
      m_is_a_report = true;
      read_junit_case(node);
    } else if ((tag == "error" || tag == "failure") && std::string_view{node.parent().name()} == "testsuite") {
      // Some runners put an error that stopped a whole suite there, and an empty element if there was none.
      if (node.first_child().empty() && value(node, "message").empty()) return;
      add_problem(add_case({}, value(node.parent(), "name")), node, std::string{value(node, "message")}, text_of(node));
    }
  }

  void read_junit_suite(const Node& node) {
    if (!node.child("testsuite").empty() && node.child("testcase").empty()) return;
    auto& suite = m_report.suites.emplace_back(
        TestReport::Suite{.name = node.attribute("name").value(), .time = std::string{value(node, "time")}});
    for (const auto& inner : node.children("testsuite")) suite.inner_times.emplace_back(value(inner, "time"));
  }

  void read_junit_case(const Node& node) {
    auto& test = add_case(value(node, "classname"), value(node, "name"), value(node, "time"));
    test.file = value(node, "file");
    test.suite = value(node.parent(), "name");
    // Playwright names its project there. Others name the host, which keep_suites_of_namesakes then drops.
    m_projects.resize(m_report.cases.size());
    m_projects.back() = value(node.parent(), "hostname");
    const auto status = value(node, "status");
    test.skipped = is_one_of(status, {"notrun", "untested", "disabled", "skipped", "ignored", "pending"}) ||
                   is_one_of(value(node, "result"), {"skipped", "suppressed"}) || !node.child("skipped").empty();
    const bool is_expected_to_fail = value(node.child("skipped"), "type") == "todo";
    for (const auto& child : node.children()) {
      const std::string_view tag = child.name();
      const bool passed_later = tag == "flakyFailure" || tag == "flakyError";
      if (tag != "failure" && tag != "error" && !passed_later) continue;
      const auto trace = child.child("stackTrace");
      add_problem(test, child, std::string{value(child, "message")}, text_of(trace.empty() ? child : trace));
      test.problems.back().passed_later = passed_later;
    }
    if (is_expected_to_fail) test.problems.clear();
    if (test.problems.empty() && !test.skipped && is_one_of(status, {"fail", "failed", "error"})) {
      add_problem(test, node, {}, {});
    }
  }

  void read_nunit(const Node& node, std::string_view tag) {
    if (node == m_root) open_total(node, sum(node, {"failed", "errors", "failures"}));
    const auto result = value(node, "result");
    const bool failed = is_one_of(result, {"Failed", "Failure", "Error", "Cancelled", "NotRunnable"});
    const auto failure = node.child("failure").empty() ? node.child("reason") : node.child("failure");
    // A suite otherwise fails only because a test in it did.
    const bool suite_failed =
        tag == "test-suite" && failed &&
        (value(node, "site") == "TearDown" ||
         (node.child("test-case").empty() && node.child("test-suite").empty() && node.child("results").empty()));
    if (tag != "test-case" && !suite_failed) return;
    const auto name = value(node, node.attribute("fullname").empty() ? "name" : "fullname");
    auto& test = add_case({}, name, value(node, node.attribute("duration").empty() ? "time" : "duration"));
    test.owner = value(node, "classname");
    test.skipped = !is_one_of(result, {"Passed", "Success", "Warning"});
    if (failed) add_problem(test, node, text_of(failure.child("message")), text_of(failure.child("stack-trace")));
  }

  void read_xunit(const Node& node, std::string_view tag) {
    m_is_a_report = true;
    if (tag == "assembly") open_total(node, sum(node, {"failed", "errors"}));
    if (tag != "test" && tag != "error") return;
    const bool is_test = tag == "test";
    auto& test = add_case(is_test ? value(node, "type") : "",
                          value(node, node.attribute("name").empty() ? "type" : "name"), value(node, "time"));
    test.file = value(node, "source-file");
    test.skipped = value(node, "result") != "Pass";
    const auto failure = node.child("failure");
    if (!is_test || value(node, "result") == "Fail") {
      add_problem(test, node, text_of(failure.child("message")), text_of(failure.child("stack-trace")));
    }
  }

  void read_trx(const Node& node, std::string_view tag) {
    if (node == m_root) {
      open_total(node, sum(node.child("ResultSummary").child("Counters"), {"failed", "error", "timeout", "aborted"}));
      for (const auto& test : node.child("TestDefinitions").children()) {
        const auto owner = value(test.child("TestMethod"), "className");
        m_classes.emplace(value(test, "id"), owner.substr(0, owner.find(',')));
      }
    } else if (tag == "RunInfo" && value(node, "outcome") == "Error") {
      // A crash of the test host is told only here. xUnit.net repeats each failed test here too.
      if (auto text = text_of(node.child("Text")); !has(text, "[FAIL]"))
        add_problem(add_case({}, {}), node, std::move(text), {});
    } else if (tag == "UnitTestResult") {
      const auto outcome = value(node, "outcome");
      const bool failed = is_one_of(outcome, {"Failed", "Error", "Timeout", "Aborted"});
      const auto is_failed_row = [&](const Node& row) { return value(row, "outcome") == outcome; };
      if (!node.child("InnerResults").find_child(is_failed_row).empty()) {
        m_listed += failed ? 1 : 0;
        return;
      }
      auto& test =
          add_case(m_classes[value(node, "testId")], value(node, "testName"), with_units(value(node, "duration")));
      test.skipped = !is_one_of(outcome, {"Passed", "Warning"});
      const auto error = node.child("Output").child("ErrorInfo");
      if (failed) add_problem(test, node, text_of(error.child("Message")), text_of(error.child("StackTrace")));
    }
  }

  Case& add_case(std::string_view owner, std::string_view name, std::string_view time = {}) {
    return m_report.cases.emplace_back(
        Case{.name = qualified(owner, name), .owner = std::string{owner}, .time = std::string{time}});
  }

  void add_problem(Case& test, const Node& node, std::string message, std::string details) {
    test.problems.push_back({line_of(node), std::move(message), std::move(details)});
    ++m_listed;
  }

  void open_total(const Node& node, std::int64_t counted) {
    m_is_a_report = true;
    if (counted > 0) m_totals.push_back({depth(), line_of(node), counted, m_listed});
  }

  void close_totals(int from_depth) {
    for (; !m_totals.empty() && m_totals.back().depth >= from_depth; m_totals.pop_back()) {
      const auto& total = m_totals.back();
      const auto listed = m_listed - total.listed_before;
      if (total.counted <= listed || !m_report.unlisted.empty()) continue;
      m_report.unlisted = fmt::format("line {} of a report counts {}, and it lists {}", total.line,
                                      counted(total.counted, "failure"), listed);
    }
  }

  /// A suite's name may change from run to run, so it is kept only where nothing else tells tests apart.
  void keep_suites_of_namesakes() {
    auto& cases = m_report.cases;
    m_projects.resize(cases.size());
    std::unordered_map<std::string_view, std::pair<std::size_t, bool>> firsts;  // And whether another place has it.
    const auto place = [&](std::size_t i) { return std::pair{std::string_view{cases[i].suite}, m_projects[i]}; };
    for (std::size_t i = 0; i < cases.size(); ++i) {
      auto& [first, shared] = firsts.try_emplace(cases[i].name, i, false).first->second;
      shared = shared || place(first) != place(i);
    }
    const auto is_other = [&](std::string_view project) { return !project.empty() && project != m_projects.front(); };
    const bool has_projects = std::ranges::any_of(m_projects, is_other);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      auto& test = cases[i];
      const bool shared = firsts[test.name].second;
      if (shared && has_projects) test.suite.append(" ").append(m_projects[i]);
      if (!shared && !test.owner.empty() && test.owner != "test" && test.owner != test.name) test.suite.clear();
    }
  }

  LineNumber line_of(const Node& node) {
    const auto offset = std::clamp(static_cast<std::size_t>(node.offset_debug()), m_offset, m_xml.size());
    m_line += count_lines(m_xml.substr(m_offset, offset - m_offset));
    m_offset = offset;
    return m_line;
  }

  std::string_view m_xml;
  std::size_t m_offset = 0;
  LineNumber m_line = 1;
  Node m_root;
  bool m_is_a_report = false;
  std::vector<Total> m_totals;
  std::int64_t m_listed = 0;
  std::vector<std::string_view> m_projects;                // For each case.
  std::map<std::string_view, std::string_view> m_classes;  // By the ids of TRX.
  TestReport m_report;
};

}  // namespace

bool looks_like_junit(std::string_view start) {
  static constexpr std::array<std::string_view, 6> roots{"<testsuite", "<test-run",   "<test-results",
                                                         "<TestRun",   "<assemblies", "<assembly "};
  start = trim(without_bom(start)).substr(0, 4096);
  const bool has_prologue = start.starts_with("<?xml") || start.starts_with("<!--");
  return std::ranges::any_of(roots,
                             [&](auto root) { return has_prologue ? has(start, root) : start.starts_with(root); });
}

TestReport parse_report(std::string_view xml, std::string_view name) {
  auto document = parse_xml(xml, name, "test report");
  ReportParser parser{xml};
  document.traverse(parser);
  return parser.finish();
}

}  // namespace redcause
