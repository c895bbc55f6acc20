#include "scan/extract/test_results.hpp"

#include <algorithm>

namespace redcause {
namespace {

constexpr std::size_t max_tests_recorded = 500'000;

}  // namespace

void TestResults::start(const CompiledPattern& compiled, const Line& line) {
  m_started_by = &compiled;
  m_start_text = compiled.view(line);
  m_start_line = line.number;
}

Reading TestResults::start_line() const {
  return {*m_started_by, {m_start_line, m_start_text, m_start_text}, {{}, 0}};
}

std::string TestResults::running() const {
  return is_running() ? start_line().subject() : "";
}

std::string TestResults::running_at(LineNumber line) const {
  const auto lines = is_running() ? m_started_by->pattern.lines : 0;
  return lines > 0 && line - m_start_line > lines ? "" : running();
}

LineNumber TestResults::awaited_since() const {
  return is_running() && !start_line().value("awaited").empty() ? m_start_line : 0;
}

LineNumber TestResults::running_since(std::string_view tool) const {
  return m_started_by != nullptr && tool_of(m_started_by->pattern.id) == tool ? m_start_line : 0;
}

void TestResults::announce_rerun(std::string_view test) {
  if (test.empty()) {
    m_rerunning_all = true;
  } else if (m_to_rerun.size() < max_tests_recorded) {
    m_to_rerun.insert(test_key(test));
  }
}

void TestResults::failed(std::string_view test, bool will_rerun) {
  const auto key = test_key(test);
  m_failed.insert(key);
  if (!will_rerun) m_to_rerun.erase(key);
}

// A namesake may pass in another package, or the same test under another interpreter, and neither is a rerun.
bool TestResults::passed(std::string_view test) {
  const auto key = test_key(test);
  const bool had_failed = m_failed.contains(key);
  m_rerunning_all = m_rerunning_all && had_failed;
  return had_failed && (m_to_rerun.erase(key) > 0 || m_rerunning_all);
}

void TestResults::record(Role result, std::string_view tool, std::string_view test, Digest& digest) {
  auto& tests = result == Role::test_skip ? digest.skipped : digest.passed;
  if (test.empty() || tests.size() >= max_tests_recorded) return;
  tests.push_back(test_key(test));
  const auto key = hash_of(tool);
  if (result != Role::test_skip && std::ranges::find(digest.listing, key) == digest.listing.end()) {
    digest.listing.push_back(key);
  }
}

bool same_test(std::string_view a, std::string_view b) {
  const auto first = name_parts(a);
  const auto second = name_parts(b);
  const auto shared = std::min(std::ssize(first), std::ssize(second));
  return shared > 0 && std::equal(first.end() - shared, first.end(), second.end() - shared);
}

}  // namespace redcause
