#include "scan/extract/findings.hpp"

#include <algorithm>

#include "scan/extract/identity.hpp"
#include "scan/extract/signature.hpp"

namespace redcause {
namespace {

/// Only those near a step's end can explain it, so older ones make way.
constexpr std::ptrdiff_t max_wrappers_per_step = 40;
constexpr std::size_t max_weak = 1000;
constexpr std::size_t max_open = 32;
constexpr std::size_t max_announced = 200;
constexpr int max_symptoms_announced = 20;

}  // namespace

Findings::Findings(const Trace& trace, std::function<void(const Finding&)> on_closed)
    : m_trace{trace}, m_on_closed{std::move(on_closed)} {}

void Findings::add(Reading reading, int step) {
  // A package's result line qualifies the names of the tests above it, so it must be kept as long as they are.
  const bool lasts = reading.pattern().tier == Tier::cause ||
                     (!reading.value("unit_above").empty() && m_all.size() - m_weak.size() < max_causes);
  if (m_open.size() >= max_open) close(m_open.front());
  const bool uncertain = reading.stream() && !reading.has_what_it_needs();
  const auto place =
      m_all.insert(m_all.end(), Finding{.reading = std::move(reading), .step = step, .was_uncertain = uncertain});
  m_open.push_back(place);
  if (lasts) return;

  m_weak.push_back(place);
  const auto tier = place->reading.pattern().tier;
  const auto is_peer = [&](Iterator weak) { return weak->step == step && weak->reading.pattern().tier == tier; };
  const bool crowded =
      std::ranges::count_if(m_weak, is_peer) > (tier == Tier::symptom ? max_symptoms_per_step : max_wrappers_per_step);
  if (crowded || m_weak.size() > max_weak) {
    // A failed test counts from anywhere in its step, so it is the last to go.
    auto oldest = std::ranges::find_if(
        m_weak, [&](Iterator weak) { return is_peer(weak) && weak->reading.pattern().kind != Kind::test; });
    if (oldest == m_weak.end()) oldest = std::ranges::find_if(m_weak, is_peer);
    const auto victim = crowded ? *oldest : m_weak.front();
    if (victim->reading.pattern().tier == Tier::symptom) m_crowded_out[victim->step] = victim->reading.line();
    if (m_trace) m_trace(victim->reading.line(), victim->reading.pattern().id, "dropped: many later errors followed");
    erase(victim);
  }
}

void Findings::offer(const Line& line) {
  // The newest first, so that one that ends here is seen by those around it.
  for (auto i = m_open.size(); i-- > 0;) {
    if (!m_open[i]->reading.take(line)) close(m_open[i]);
  }
}

void Findings::close_all() {
  while (!m_open.empty()) close(m_open.back());
}

void Findings::close(Iterator place) {
  std::erase(m_open, place);
  place->open = false;
  const auto& reading = place->reading;
  if (!reading.has_what_it_needs()) {
    if (m_trace) m_trace(reading.line(), reading.pattern().id, "dropped: the lines around it lack what it needs");
    erase(place);
    return;
  }
  if (m_trace) m_trace(reading.line(), reading.pattern().id, trace_matched);
  if (reading.pattern().yields) {
    place->yielded = std::any_of(std::next(place), m_all.end(), [&](const Finding& inner) {
      return inner.reading.line() > reading.line() && inner.reading.pattern().tier == Tier::cause &&
             inner.reading.has_what_it_needs() && encloses(reading.stream(), inner.reading.stream());
    });
  }
  m_on_closed(*place);
}

Findings::Iterator Findings::erase(Iterator place) {
  if (place->open) std::erase(m_open, place);
  if (place->reading.pattern().tier != Tier::cause) std::erase(m_weak, place);
  return m_all.erase(place);
}

const Pattern* Findings::owner(const SharedStream& stream) const {
  for (const auto place : m_open) {
    if (place->reading.pattern().owns && encloses(place->reading.stream(), stream)) return &place->reading.pattern();
  }
  return nullptr;
}

std::vector<Findings::Finding> Findings::drop(LineNumber since, const Filter& filter, std::string_view why) {
  auto place = m_all.end();
  while (place != m_all.begin() && std::prev(place)->reading.line() >= since) --place;
  std::vector<Finding> dropped;
  while (place != m_all.end()) {
    if (!filter(*place)) {
      ++place;
      continue;
    }
    if (m_trace) {
      if (place->open) m_trace(place->reading.line(), place->reading.pattern().id, trace_matched);
      m_trace(place->reading.line(), place->reading.pattern().id, why);
    }
    dropped.push_back(std::move(*place));
    place = erase(place);
  }
  return dropped;
}

void Findings::restore(std::vector<Finding> dropped) {
  std::list<Finding> restored;
  for (auto& finding : dropped) {
    const auto& pattern = finding.reading.pattern();
    const bool test_symptom = pattern.tier == Tier::symptom && pattern.kind == Kind::test;
    if ((pattern.tier != Tier::cause && !test_symptom) || !finding.reading.has_what_it_needs()) continue;
    finding.open = false;
    const auto place = restored.insert(restored.end(), std::move(finding));
    if (test_symptom) m_weak.push_back(place);
  }
  m_all.merge(restored, [](const Finding& a, const Finding& b) { return a.reading.line() < b.reading.line(); });
}

LineNumber Findings::crowded_out(int step) const {
  const auto found = m_crowded_out.find(step);
  return found == m_crowded_out.end() ? 0 : found->second;
}

std::vector<Failure> Findings::announce() {
  std::vector<Failure> news;
  for (auto& finding : m_all) {
    const auto& pattern = finding.reading.pattern();
    if (finding.announced || m_announced.size() >= max_announced) continue;
    if (pattern.tier == Tier::wrapper || !finding.reading.has_what_it_needs()) continue;
    finding.announced = !finding.open || pattern.each.empty();
    if (pattern.tier == Tier::symptom && ++m_symptoms_announced > max_symptoms_announced) continue;
    for (auto& failure : finding.reading.failures()) {
      const bool named_test = failure.kind == Kind::test && !failure.subject.empty();
      const auto key = named_test ? test_key(failure.subject) : failure.signature;
      if (m_announced.insert(hash_of(failure.stream, key)).second) {
        shorten(failure);
        identify(failure, failure.excerpt.text);
        news.push_back(std::move(failure));
      }
    }
  }
  return news;
}

}  // namespace redcause
