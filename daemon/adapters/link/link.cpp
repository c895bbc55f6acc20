#include "adapters/link/link.hpp"

#include <fmt/core.h>

#include "base/http/remote.hpp"
#include "base/journal.hpp"

namespace redcause::nats {

Response Link::ask_daemon(HttpRequest request) const {
  auto response = call_remote(config.daemon, std::move(request));
  if (response.status == 403) throw Forbidden{"the daemon refuses the link; run both as the same user"};
  if (response.status != 200) throw std::runtime_error{"the daemon answers: " + detail_of(response)};
  return response;
}

void Link::note(const std::string& job, const std::string& problem) {
  const std::lock_guard lock{m_mutex};
  const auto [entry, added] = m_problems.try_emplace(job);
  if (!added && entry->second == problem) return;
  entry->second = problem;
  journal(problem.empty() ? job : fmt::format("not {}: {}", job, problem));
}

std::string Link::problem() const {
  const std::lock_guard lock{m_mutex};
  for (const auto& [job, problem] : m_problems) {
    if (!problem.empty()) return printable(fmt::format("not {}: {}", job, problem));
  }
  return {};
}

}  // namespace redcause::nats
