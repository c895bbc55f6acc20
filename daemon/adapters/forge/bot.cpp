#include "adapters/forge/bot.hpp"

#include <thread>

#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"

namespace redcause::bot {
namespace {

using Kind = Task::Kind;

constexpr State::Choice urgent{.worst = Rank::publish};
constexpr State::Choice deferrable{.best = Rank::watch};
constexpr State::Choice history{.best = Rank::old_list};
/// The longest pause that `catch_up` waits for.
constexpr Time short_pause = 90;
constexpr std::int64_t quick_tries = 3;

State::Choice affordable(const Repo& repo, bool publishing) {
  return {.worst = repo.budget.has_spare() ? Rank::old : Rank::publish, .publishing = publishing};
}

Outcome perform(Repo& repo, const Task& task) {
  const auto number = leading_number(task.key);
  switch (task.kind) {
    case Kind::poll: return poll(repo);
    case Kind::period: return read_period(repo, task);
    case Kind::trunk: return read_trunk(repo, task);
    case Kind::commit: return read_commit(repo, task.key);
    case Kind::pull_hint: notice(repo, repo.forge->pull(number)); break;
    case Kind::pull: return read_pull(repo, task);
    case Kind::head_hint:
      for (const auto pr : repo.state.load<HeadRecord>(HeadRecord::key(task.key)).all_pulls())
        repo.state.add({Kind::checks, std::to_string(pr), task.rank});
      break;
    case Kind::checks: return read_checks(repo, number);
    case Kind::pipeline: return read_pipeline(repo, task.key);
    case Kind::replies:
      if (const auto again = publish(repo, number, true))
        repo.state.add({Kind::publish, task.key, again->rank, again->due});
      break;
    case Kind::publish: return publish(repo, number);
    case Kind::alerts: return send_alerts(repo);
    case Kind::owners: return read_owners(repo);
    case Kind::tickets: return keep_tickets(repo);
  }
  return std::nullopt;
}

}  // namespace

Connection connection_to(const Config& config, const ForgeConfig& forge) {
  return {forge.url, forge.requests_per_hour, HttpClient{config.timeout}};
}

std::unique_ptr<Forge> adapter(Connection& connection, const ForgeConfig& forge, const std::string& repo) {
  const auto make = forge.kind == ForgeKind::github ? github : forge.kind == ForgeKind::gitlab ? gitlab : gitea;
  return make(connection, forge, repo);
}

Bot::Bot(const Config& config, Mode mode) : m_file{config.state}, m_daemon{config} {
  for (const auto& forge : config.forges) {
    auto& site = m_sites.emplace_back(Site{connection_to(config, forge), {m_file, forge.url}});
    auto& budget = site.connection.budget = site.state.load<Budget>("budget");
    if (budget.own.limit != forge.requests_per_hour) budget.own = {};
    for (const auto& own : forge.repos) {
      auto& repo = site.repos.emplace_back(config, own, mode, adapter(site.connection, forge, own.name), budget,
                                           m_daemon, m_file);
      repo.state.make_due(Kind::pipeline);
      // No list shows an old pipeline that was run again while no bot was watching.
      repo.state.make_due(Kind::checks);
      repo.state.finish({Kind::poll}, Again{Rank::failure, 0});
    }
  }
}

void Bot::take(const std::vector<Hint>& hints) {
  if (hints.empty()) return;
  m_file.transaction([&] {
    for_each_repo([&](Repo& repo) {
      for (const auto& [name, task] : hints) {
        if (!equal_caseless(name, repo.config.name)) continue;
        if (task.kind == Kind::pipeline) repo.listed.erase(task.key);
        repo.state.add(task);
      }
    });
  });
}

void Bot::publish_all() {
  for_each_repo(publish_open_pulls);
}

bool Bot::may_write(Repo& repo) {
  if (repo.mode.dry_run) return true;
  auto& lease = repo.lease;
  auto& notes = m_notes[&repo];
  // A bot that cannot reach the forge lets its lease expire, so that another hub's bot takes over.
  if (!notes.cannot_poll) lease.refresh(m_daemon, repo.config.name);
  if (lease.has_rival() && now() >= notes.stood_by_at + minute) {
    if (std::exchange(notes.stood_by_at, now()) == 0) repo.note("another hub's bot has the lease; standing by");
    repo.stand_by();
  }
  if (std::exchange(notes.waits_for_lease, !lease.is_held()) && lease.is_held()) {
    repo.note("this bot has the lease");
    notes.stood_by_at = 0;
    publish_open_pulls(repo);
  }
  return lease.is_held();
}

void Bot::run(Site& site, Repo& repo, const Task& task) {
  const auto name = fmt::format("{}{}{}", name_of(task.kind), task.key.empty() ? "" : " ", task.key);
  try {
    repo.state.finish(task, perform(repo, task));
    repo.state.forget(Trouble::key(name));
    if (task.kind == Kind::poll) m_notes[&repo].cannot_poll = false;
  } catch (const DaemonAway&) {
    m_trusted = false;
    throw;
  } catch (const StoreError&) {
    throw;
  } catch (const Throttled& wait) {
    repo.note(fmt::format("rate limit at {}", wait.what()));
  } catch (const std::exception& error) {
    repo.note(fmt::format("{}: {}", name, error.what()));
    repo.record_trouble(name, error.what());
    if (task.kind == Kind::poll) m_notes[&repo].cannot_poll = true;
    // Any job can make the daemon name a PR that does not exist.
    const auto* refusal = dynamic_cast<const Refused*>(&error);
    const bool hopeless = task.kind == Kind::publish && refusal != nullptr && refusal->is_gone() && task.tries > 0 &&
                          !repo.state.find<PullRecord>(PullRecord::key(leading_number(task.key)));
    hopeless ? repo.state.finish(task, std::nullopt) : repo.state.retry_later(task);
  }
  site.state.save("budget", repo.budget);
}

void Bot::report_progress(Repo& repo) {
  constexpr Time interval = 10;
  auto& told_at = m_notes[&repo].progress_reported_at;
  if (!repo.state.next(history)) {
    if (std::exchange(told_at, 0) != 0) repo.note("history is filled in");
  } else if (now() >= told_at + interval) {
    told_at = now();
    const auto days = repo.state.count({.best = Rank::old_list, .worst = Rank::old_list});
    repo.note(fmt::format("filling in history: {} to read, and {} more to list",
                          counted(repo.state.count(history) - days, "item"), counted(days, "period")));
  }
}

std::optional<Task> Bot::choose(Repo& repo, bool publishing) {
  if (repo.budget.ready_at(false) > now()) return std::nullopt;
  auto task = repo.state.next({.worst = Rank::publish, .publishing = publishing});
  if (!task && repo.budget.has_spare()) {
    // Watching running jobs could use up every spare request, so history gets every other turn.
    auto& turn = m_notes[&repo].history_has_turn;
    turn = !turn;
    if (turn) task = repo.state.next(history);
    if (!task) task = repo.state.next(deferrable);
  }
  return task;
}

bool Bot::step(bool publishing) {
  if (!m_trusted) m_daemon.check_trust();
  m_trusted = true;
  if (now() > m_tidied_at + day) {
    m_file.forget_old_records();
    m_tidied_at = now();
  }
  bool worked = false;
  for (auto& site : m_sites) {
    for (auto& repo : site.repos) {
      const auto task = choose(repo, may_write(repo) && publishing);
      if (!task) continue;
      run(site, repo, *task);
      if (task->rank >= history.best) report_progress(repo);
      worked = true;
    }
  }
  return worked;
}

Time Bot::next_time() {
  auto time = now() + hour;
  for_each_repo([&](Repo& repo) {
    if (repo.lease.is_needed()) time = std::min(time, now() + 1);
    const State::Choice allowed{.worst = urgent.worst, .publishing = repo.lease.is_held()};
    for (const bool can_wait : {false, true}) {
      if (const auto due = repo.state.next_time(can_wait ? deferrable : allowed))
        time = std::min(time, std::max(*due, repo.budget.ready_at(can_wait)));
    }
  });
  return time;
}

void Bot::drain(bool publishing) {
  for (const auto start = now();;) {
    while (step(publishing)) {
    }
    bool waits = false;
    for_each_repo([&](Repo& repo) {
      waits = waits || (publishing && !repo.lease.is_held() && now() < start + short_pause);
      const auto ready_at = repo.budget.ready_at(false);
      const bool paused = ready_at > now() && repo.state.next({.publishing = publishing});
      const bool may_retry = repo.state.has_failed(affordable(repo, publishing), quick_tries);
      waits = waits || ((paused || may_retry) && ready_at <= now() + short_pause &&
                        repo.budget.failures_in_a_row <= 2 * quick_tries);
    });
    if (!waits || now() > start + 10 * minute) return;
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
  }
}

bool Bot::catch_up() {
  // Reading everything first saves editing each comment as the evidence comes in.
  drain(false);
  publish_all();
  drain(true);
  bool whole = true;
  for_each_repo([&](Repo& repo) {
    if (const auto left = repo.state.count(history); left > 0)
      repo.note(fmt::format("{} of history left for later", counted(left, "item")));
    if (!repo.state.next(urgent) && !repo.state.has_failed(urgent)) return;
    repo.note("could not catch up");
    whole = false;
  });
  return whole;
}

}  // namespace redcause::bot
