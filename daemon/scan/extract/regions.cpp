#include "scan/extract/regions.hpp"

#include <utility>

namespace redcause {
namespace {

/// Later regions are not tracked, so their failures cannot be set aside.
constexpr std::size_t max_regions = 50'000;

Hash source_of(const Reading& marker) {
  return hash_of(tool_of(marker.pattern().id), hash_of(marker.stream() ? marker.stream()->name() : ""));
}

}  // namespace

void Regions::mark(const Reading& marker) {
  if (!marker.value("over").empty()) {
    take(marker);
    return;
  }
  const auto subject = marker.subject();
  const auto name = subject.empty() ? 0 : hash_of(subject, source_of(marker));
  auto& open = m_open[source_of(marker)];
  if (open == name) return;
  if (open != 0) m_by_name[open].back().last = marker.line() - 1;
  open = m_count < max_regions ? name : 0;
  if (open == 0) return;
  m_by_name[name].push_back({.first = marker.line()});
  ++m_count;
}

std::vector<Regions::Lines> Regions::take(const Reading& marker) {
  const auto name = hash_of(marker.subject(), source_of(marker));
  auto found = m_by_name.extract(name);
  if (!found) return {};
  auto& regions = found.mapped();
  if (auto& open = m_open[source_of(marker)]; open == name) {
    regions.back().last = marker.line();
    open = 0;
  }
  m_count -= regions.size();
  return std::move(regions);
}

void Regions::clear() {
  *this = {};
}

}  // namespace redcause
