#include "adapters/forge/repo.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/cli/terminal.hpp"
#include "base/journal.hpp"

namespace redcause::bot {

Repo::Repo(const Config& whole, const RepoConfig& own, Mode how, std::unique_ptr<Forge> host, Budget& requests,
           DaemonClient& client, StateFile& file)
    : settings{whole},
      config{own},
      mode{how},
      forge{std::move(host)},
      budget{requests},
      daemon{client},
      state{file, lower(own.name)},
      written{file, lower(own.name) + (how.dry_run ? " rehearsed" : " written")},
      m_history_until{written.find<Time>("start").value_or(now() - whole.fresh)} {
  written.save("start", m_history_until);
}

void Repo::forget_stale_answers() {
  if (now() < m_asked_at + hour) return;
  m_project = forge->project();
  m_asked_at = now();
  m_required.clear();
  written.save("start", m_history_until);  // Records that are not saved again expire.
}

const Project& Repo::project() {
  forget_stale_answers();
  return *m_project;
}

const std::vector<std::string>& Repo::required_jobs(const std::string& branch) {
  forget_stale_answers();
  if (!m_required.contains(branch)) {
    auto names = forge->required_jobs(branch);
    // If the forge requires our status, that status must cover the jobs that it does not list, so drop the list. The
    // forge enforces the listed ones itself.
    if (std::ranges::count(names, config.status) > 0) names.clear();
    std::erase_if(names, [&](const auto& job) { return ignores(job); });
    m_required[branch] = std::move(names);
  }
  return m_required[branch];
}

const std::string& Repo::own_login() {
  if (m_login.empty()) m_login = forge->own_login();
  return m_login;
}

const std::string& Repo::name() {
  return equal_caseless(project().name, config.name) ? project().name : config.name;
}

std::vector<std::string> Repo::trunks() {
  auto all = config.trunks;
  std::erase(all, project().default_branch);
  all.insert(all.begin(), project().default_branch);
  return all;
}

bool Repo::is_trunk(const std::string& branch) {
  return std::ranges::count(trunks(), branch) > 0;
}

bool Repo::ignores(const std::string& job) const {
  return job == config.status ||
         std::ranges::any_of(config.ignore_jobs, [&](const auto& glob) { return glob_matches(glob, job); });
}

Again Repo::watch(Time time, double patience) const {
  const auto wait = std::min(static_cast<Time>(static_cast<double>(now() - time) * patience), 6 * hour);
  return {Rank::watch, now() + std::max(wait, settings.poll)};
}

void Repo::stand_by() {
  m_history_until = std::max(m_history_until, now() - settings.fresh);
  state.transaction([&] {
    written.forget_all_but("reruns");
    written.save("start", m_history_until);
    state.drop(Rank::publish);
  });
}

bool Repo::skips_write(std::string_view what, std::string_view text) const {
  if (!lease.is_held()) throw std::runtime_error{"the lease has run out"};
  if (!mode.dry_run) return false;
  print(fmt::format("{} {}: would {}\n", rfc3339(now()), config.name, printable(what)));
  for (const auto line : split(text, "\n")) print("    " + printable(line, 4000) + '\n');
  flush_output();
  return true;
}

std::int64_t Repo::record_trouble(const std::string& what, const std::string& error) {
  const auto tries = state.load<Trouble>(Trouble::key(what)).tries + 1;
  state.save(Trouble::key(what), Trouble{what, error, tries, now()});
  return tries;
}

bool Repo::try_part(const std::string& what, const std::function<void()>& work) {
  constexpr std::int64_t max_tries = 3;
  const auto gives_up = [&](const std::exception& error, bool is_final) {
    const auto tries = record_trouble(what, error.what());
    const auto last_try = is_final || mode.one_pull ? 1 : max_tries;
    if (tries == last_try) note(fmt::format("going on without {}: {}", what, error.what()));
    return tries >= last_try;
  };
  try {
    work();
    state.forget(Trouble::key(what));
    return true;
  } catch (const Refused& refusal) {
    if (refusal.status == 401 || !gives_up(refusal, refusal.status < 500)) throw;
  } catch (const NoAnswer& error) {
    if (!gives_up(error, false)) throw;
  }
  return false;
}

void Repo::note(std::string_view message) const {
  journal(fmt::format("{}: {}", config.name, message));
}

}  // namespace redcause::bot
