#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "adapters/link/leases.hpp"
#include "base/codec.hpp"
#include "base/journal.hpp"
#include "store/fleet/role.hpp"

namespace redcause::nats {
namespace {

using namespace std::chrono_literals;

/// Starts a job again whenever it throws: soon at first, and then slowly enough for a thousand hosts to do so.
void keep_going(Link& link, std::string job, std::function<void(const std::string&)> work) {
  std::thread{[&link, job = std::move(job), work = std::move(work)] {
    for (Clock::duration pause{};; std::this_thread::sleep_for(pause)) {
      const auto start = Clock::now();
      try {
        work(job);
      } catch (const std::exception& error) {
        link.note(job, error.what());
      }
      pause = Clock::now() - start > 10s ? 100ms : std::clamp<Clock::duration>(pause * 2, 100ms, 2s);
    }
  }}.detach();
}

/// Tells the daemon how the link is, and keeps the leases that its bot asks for.
class Reporter {
public:
  explicit Reporter(Link& link) : m_link{link}, m_leases{link} {}

  /// Gives the daemon's role, or nothing if it is away. Throws Forbidden.
  std::optional<FleetRole> report() try {
    const auto start = Clock::now();
    LinkReport report{
        .wanted_millis = m_link.config.lease.count() / 2 + 1000, .right = m_link.right, .repos = m_link.config.repos};
    claim_leases(report);
    for (auto& lease : report.leases) lease.millis -= (Clock::now() - start) / 1ms;
    report.problem = m_link.problem();
    if (const std::int64_t behind = m_link.facts_behind; behind >= 0) report.behind = behind;
    const auto answer = m_link.ask_daemon({.method = "POST", .path = "/v1/fleet/link", .body = pack(report)}).json;
    decode(answer.at("wanted"), m_wanted = {});
    m_link.note("reporting to the daemon", "");
    return enum_named<FleetRole>(answer.at("role").as_string());
  } catch (const Forbidden&) {
    throw;
  } catch (const std::exception& error) {
    m_link.note("reporting to the daemon", error.what());
    return std::nullopt;
  }

private:
  void claim_leases(LinkReport& report) try {
    std::string problem;
    for (const auto& repo : m_wanted) {
      const auto is_taken = [&](const std::string& glob) { return glob_matches(lower(glob), repo); };
      if (std::ranges::any_of(m_link.config.repos, is_taken)) {
        report.leases.push_back(m_leases.claim(repo));
      } else {
        problem = fmt::format("the bot asks for {}, which is not in this hub's repos", repo);
      }
    }
    m_link.note("keeping leases", problem);
  } catch (const std::exception& error) {
    m_link.note("keeping leases", error.what());
  }

  Link& m_link;
  Leases m_leases;
  std::vector<std::string> m_wanted;
};

Trust right_of(const Config& config, FleetRole role) {
  if (role == FleetRole::none) throw InputError{"the daemon is in no fleet: give its configuration a [fleet] table"};
  if (role == FleetRole::host) return config.right.value_or(Trust::job);
  // With a lower right, the other hubs would rank this hub's facts differently than it does itself.
  if (config.right.value_or(Trust::operator_) != Trust::operator_) throw InputError{R"(a hub's right is "operator")"};
  return Trust::operator_;
}

void start_jobs(Link& link, FleetRole role) {
  link.right = right_of(link.config, role);
  for (const auto channel : channels) {
    keep_going(link, fmt::format("sending {}", name_of(channel)), std::bind_front(send, std::ref(link), channel));
    if (role != FleetRole::hub) continue;
    keep_going(link, fmt::format("receiving {}", name_of(channel)), std::bind_front(receive, std::ref(link), channel));
  }
}

}  // namespace

void serve(Config config) {
  for (const int number : {SIGTERM, SIGINT}) std::signal(number, [](int) { std::_Exit(0); });
  Link link{std::move(config)};
  Reporter reporter{link};
  ::sd_notify(0, "READY=1");
  std::optional<FleetRole> role;
  while (!(role = reporter.report())) std::this_thread::sleep_for(200ms);
  start_jobs(link, *role);
  try {
    while (reporter.report().value_or(*role) == *role) {
      std::this_thread::sleep_for(std::min<Clock::duration>(link.config.lease / 8, 2s));
    }
    journal("the daemon's role has changed, so the link must start again");
  } catch (const Forbidden& error) {
    journal(error.what());
  }
  // The jobs are still using what is on this stack.
  std::_Exit(3);
}

}  // namespace redcause::nats
