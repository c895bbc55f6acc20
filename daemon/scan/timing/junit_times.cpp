#include "scan/timing/junit_times.hpp"

#include <algorithm>

#include <pugixml.hpp>

#include "scan/extract/junit.hpp"
#include "scan/timing/duration.hpp"

namespace redcause {
namespace {

std::optional<Millis> time_of(const pugi::xml_node& node) {
  return parse_duration(trim(node.attribute("time").value()));
}

/// A suite's time includes that of the suites in it, which are entered themselves.
std::optional<Millis> own_time(const pugi::xml_node& node) {
  auto took = time_of(node);
  if (!took || (!node.child("testsuite").empty() && node.child("testcase").empty())) return std::nullopt;
  for (const auto& inner : node.children("testsuite")) *took -= time_of(inner).value_or(0);
  return std::max<Millis>(*took, 0);
}

class TimeReader : public pugi::xml_tree_walker {
public:
  TimeReader(Matcher& matcher, Ledger& ledger) : m_matcher{matcher}, m_ledger{ledger} {}

  bool for_each(pugi::xml_node& node) override {
    const std::string_view tag = node.name();
    const auto took = own_time(node);
    if (!took) return true;
    if (tag == "testsuite") m_ledger.add(Level::suite, safe_to_cut(node.attribute("name").value()), *took, 0);
    if (tag == "testcase") {
      m_ledger.add_test("junit", Ledger::Basis::printed,
                        {safe_to_cut(junit_test_name(node)), safe_to_cut(node.attribute("classname").value())}, *took,
                        0);
    }
    return true;
  }

private:
  /// Names are redacted together at the end, but a secret that is cut by then would not be recognised.
  std::string safe_to_cut(std::string_view name) {
    return std::string{trim(name.size() > Ledger::max_name_bytes ? redacted(m_matcher, name) : name)};
  }

  Matcher& m_matcher;
  Ledger& m_ledger;
};

}  // namespace

Timing time_junit(Matcher& matcher, std::span<const std::string> reports, Detail detail) {
  Ledger ledger{detail};
  TimeReader reader{matcher, ledger};
  for (const auto& xml : reports) {
    pugi::xml_document document;
    document.load_buffer(xml.data(), xml.size());
    document.traverse(reader);
  }
  Timing timing;
  ledger.close(timing);

  std::string names;
  for (const auto& span : timing.spans) names += "- " + span.name + '\n';
  names = redacted(matcher, names);
  auto span = timing.spans.begin();
  for (const auto line : split(names, "\n")) (span++)->name = line.substr(2);
  return timing;
}

}  // namespace redcause
