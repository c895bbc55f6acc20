#include "service/engine/service.hpp"

#include <fmt/core.h>

#include "base/counters.hpp"
#include "model/event_json.hpp"
#include "service/engine/event_lines.hpp"
#include "service/engine/kept_scans.hpp"
#include "service/engine/redact_fact.hpp"
#include "service/engine/rights.hpp"
#include "service/engine/upgrade.hpp"

namespace redcause {

Service::Service(Config config, WriteLock lock, std::function<void()> on_commit)
    : m_lock{std::move(lock)},
      m_config{std::make_shared<const Config>(config)},
      m_patterns{std::make_shared<const PatternCatalog>(config)},
      m_db{open_upgraded(config, m_lock)},
      m_writer{*m_db, std::move(config.judge), std::move(on_commit)} {
  redact_messages(patterns()->for_repo(""));
}

void Service::reload(Config config) {
  m_patterns.store(std::make_shared<const PatternCatalog>(config));
  redact_messages(patterns()->for_repo(""));
  auto next = *this->config();
  next.patterns = std::move(config.patterns);
  next.builtin_patterns = config.builtin_patterns;
  next.retention = config.retention;
  next.repos = std::move(config.repos);
  next.trusted_users = std::move(config.trusted_users);
  next.link_key_file = std::move(config.link_key_file);
  next.job_mib_per_day = config.job_mib_per_day;
  m_config.store(std::make_shared<const Config>(std::move(next)));
}

std::int64_t Service::add_events(std::string_view lines, Trust sender,
                                 const std::function<void(const std::string&)>& allow) {
  constexpr std::size_t max_job_events = 1000;
  thread_local Matchers matchers;
  const auto catalog = patterns();
  std::vector<PreparedEvent> events;
  for_each_event_line(lines, 1, [&](std::string_view line, LineNumber number) {
    at_line("events", number, [&] {
      if (!is_trusted(sender) && events.size() == max_job_events) {
        throw InputError{fmt::format("a job may send at most {} events at a time", max_job_events)};
      }
      take_kept_scans(line, sender, events.emplace_back(prepare(parse_sent_event(line, sender), *catalog, matchers)));
    });
    if (allow) std::visit([&](const auto& fact) { allow(fact.repo); }, events.back().fact);
  });
  m_writer.write([&](Engine& engine) {
    for (const auto& event : events) {
      if (!is_trusted(sender)) refuse_rewriting(engine.db(), event);
      engine.add(event);
    }
  });
  counters.events += std::ssize(events);
  return std::ssize(events);
}

Event parse_sent_event(std::string_view text, Trust sender) {
  auto event = parse_event(text, sender);
  if (!event.log_file.empty() || !event.junit_files.empty()) {
    throw InputError{R"(only `redcause import` takes "log_file" and "junit_file"; send the text as "log" or "junit")"};
  }
  return event;
}

}  // namespace redcause
