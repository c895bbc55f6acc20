#include "scan/extract/steps.hpp"

#include <algorithm>
#include <utility>

namespace redcause {
namespace {

/// What a job prints after its end marker is short. More than this shows that the marker was only quoted.
constexpr LineNumber max_lines_after_job = 40;
/// For the patterns that look above a line of the tail.
constexpr LineNumber lines_above_tail = 100;

}  // namespace

void Steps::begin(std::string name, bool epilogue, LookBack behind) {
  close(behind, false);
  m_current.name = std::move(name);
  m_epilogue = epilogue;
  m_after_failure = false;
}

void Steps::fail(LookBack behind) {
  const bool echoes_failure = m_after_failure && !m_has_cause;
  if (echoes_failure) m_annotated = 0;
  close(behind, !m_epilogue && !echoes_failure);
  if (m_failed.empty() && m_latest) m_failed.push_back(*m_latest);
  m_after_failure = true;
}

int Steps::blamed() const {
  if (m_after_failure && !m_has_cause && !m_failed.empty()) return m_failed.back().step;
  return m_epilogue && m_latest ? m_latest->step : m_current.step;
}

void Steps::pass(LookBack behind) {
  if (!m_failed.empty() && m_failed.back().step == m_current.step - 1 && behind.last() < m_current.first) {
    m_failed.pop_back();
  }
  m_annotated = 0;
  close(behind, false);
  m_after_failure = !m_failed.empty();
}

void Steps::end_job(Outcome outcome, LookBack behind) {
  if (outcome == Outcome::failed) {
    fail(behind);
  } else {
    const bool had_cause = m_has_cause && outcome == Outcome::passed;
    close(behind, false);
    if (had_cause && m_latest && m_before_end.size() < max_failed_steps) m_before_end.push_back(*m_latest);
  }
  m_outcome = outcome != Outcome::unstated ? outcome : m_failed.empty() ? Outcome::passed : Outcome::failed;
  m_job_ended = behind.last() + 1;
}

void Steps::finish(LookBack behind) {
  if (behind.last() - m_job_ended > max_lines_after_job || m_has_cause) m_outcome = Outcome::unstated;
  const bool unfinished = m_outcome == Outcome::unstated && m_has_cause && !m_epilogue;
  const bool marked = !m_failed.empty();
  if (m_outcome != Outcome::unstated) m_epilogue = true;
  close(behind, unfinished);
  if (m_outcome == Outcome::unstated && marked) m_outcome = Outcome::failed;
  if (m_failed.empty()) m_failed.push_back(m_latest.value_or(Tail{.last = behind.last()}));
  // Unless the job really passed, an earlier success marker was only quoted and must not hide the failures before it.
  if (m_outcome == Outcome::passed) return;
  for (auto& tail : m_before_end) {
    if (tail.step < m_failed.back().step && std::ranges::count(m_failed, tail.step, &Tail::step) == 0)
      m_failed.push_back(std::move(tail));
  }
  std::ranges::sort(m_failed, {}, &Tail::step);
}

void Steps::forget_text() {
  if (m_latest) std::string{}.swap(m_latest->text);
  for (auto* tails : {&m_failed, &m_before_end}) {
    for (auto& tail : *tails) std::string{}.swap(tail.text);
  }
}

bool Steps::may_have_failed(int step) const {
  return step == m_current.step || (m_latest && m_latest->step == step) ||
         std::ranges::find(m_failed, step, &Tail::step) != m_failed.end();
}

void Steps::close(LookBack behind, bool failed) {
  const auto last = behind.last();
  failed = failed || (!m_epilogue && m_annotated > 0 && last - m_annotated <= 2);
  auto closed = std::exchange(m_current, Tail{.step = m_current.step + 1, .first = last + 2});
  if (failed || (!m_epilogue && last >= closed.first)) {
    closed.last = last;
    closed.text =
        behind.nearest(std::clamp(last - closed.first + 1, LineNumber{0}, Tail::max_lines) + lines_above_tail);
    if (failed && m_failed.size() < max_failed_steps) m_failed.push_back(closed);
    m_latest = std::move(closed);
  }
  m_has_cause = false;
  m_annotated = 0;
}

}  // namespace redcause
