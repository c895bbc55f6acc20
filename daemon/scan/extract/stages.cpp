#include "scan/extract/stages.hpp"

#include <iterator>
#include <utility>

#include "scan/extract/signature.hpp"
#include "scan/extract/totals.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_stages = 100;
constexpr std::size_t max_hashes = 10'000;
constexpr std::size_t max_name = 150;
/// A runner may count its failures again at the end of their report.
constexpr LineNumber same_report = 200;

/// Work that checks nothing. A job that skips it has still tested the change.
bool is_a_chore(std::string_view name) {
  thread_local const Regex chore{
      R"((?i)upload|artifact|cache|codecov|coveralls|deploy|publish|notify|slack|clean|teardown|checkout|setup|install|)"
      R"(login|report\b|summary|^(?:echo|printf|cat|ls|cp|mv|rm|mkdir|tar|zip|exit|git|df|du|prepare_\w+|get_sources)\b)"};
  thread_local const Regex check{
      R"((?i)\b(?:py|c)?tests?\b(?:[^-_/ ]| [^r]|$)|\b(?:check|verify|lint|mvn|gradlew?)\b)"};
  return chore.matches(name) && (has(name, "upload") || !check.matches(name));
}

}  // namespace

void Stages::begin_step(std::string_view name, bool epilogue, LineNumber line) {
  m_in_epilogue = epilogue;
  if (!name.empty()) add_work(Stage::Is::step, line, std::string{name});
}

void Stages::reach(const Reading& marker, std::string_view text, std::string_view stream, bool after_a_failure) {
  if (marker.pattern().kind == Kind::test) {
    pass_test({}, marker.line(), after_a_failure);
  } else if (auto name = marker.subject(); name.empty()) {
    add_totals(text, marker.line());
  } else {
    add_work(Stage::Is::command, marker.line(), stream.empty() ? std::move(name) : std::string{stream} + ": " + name);
  }
}

void Stages::pass_test(std::string_view test, LineNumber line, bool after_a_failure) {
  m_reach.went_on = m_reach.went_on || after_a_failure;
  if (test.empty() || m_in_epilogue) return;
  if (m_stages.empty() || m_stages.back().is != Stage::Is::test) add({.is = Stage::Is::test});
  m_stages.back().line = line;
  m_stages.back().name = test;
}

void Stages::add_work(Stage::Is is, LineNumber line, std::string name) {
  if (m_in_epilogue || is_a_chore(name)) return;
  const auto hash = hash_of(masked(name), hash_of(name_of(is)));
  if (m_hashes.size() < max_hashes) m_hashes.insert(hash);
  add({.is = is, .line = line, .hash = hash, .name = std::move(name)});
}

void Stages::add_totals(std::string_view text, LineNumber line) {
  const auto totals = m_in_epilogue ? std::nullopt : totals_in(text);
  if (!totals || totals->tests == 0) return;
  const auto last = std::exchange(m_last_totals, line);
  m_reach.tests += totals->tests;
  if (last > 0 && line - last <= (totals->only_failures ? same_report : 1)) return;
  ++m_reach.totals;
  add({.is = Stage::Is::totals, .line = line, .tests = totals->tests});
}

void Stages::add(Stage stage) {
  if (m_stages.size() == max_stages) m_stages.pop_front();
  m_stages.push_back(std::move(stage));
}

void Stages::finish(Scan& scan) {
  for (auto& stage : m_stages) {
    if (stage.is == Stage::Is::test) stage.hash = test_key(stage.name);
    stage.name = printable(stage.name, max_name);
  }
  if (m_reach.tests > 0) scan.digest.printed.push_back(test_count_hash(m_reach.tests));
  scan.reach = std::move(m_reach);
  std::ranges::move(m_stages, std::back_inserter(scan.reach.stages));
  scan.digest.printed.insert(scan.digest.printed.end(), m_hashes.begin(), m_hashes.end());
}

}  // namespace redcause
