// The server's thread takes webhooks and signals, another follows the daemon's stream, and a third runs the bot.
#include <condition_variable>
#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "adapters/forge/bot.hpp"
#include "base/error.hpp"
#include "base/http/server.hpp"
#include "base/http/sockets.hpp"
#include "base/journal.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t max_payload_bytes = std::size_t{25} << 20U;
constexpr Time daemon_pause = 2;

/// Hints on their way to the bot. Those that a crash loses are made good by the next poll.
class Inbox {
public:
  void put(Hint hint) {
    constexpr std::size_t max_hints = 100'000;
    const std::lock_guard lock{m_mutex};
    if (m_hints.size() == max_hints) m_hints = {Hint{}};
    m_hints.push_back(std::move(hint));
    m_changed.notify_all();
  }

  /// Waits until there are some, or until the time.
  std::vector<Hint> take(Time until, const std::stop_token& stop) {
    std::unique_lock lock{m_mutex};
    // `now` reads a coarser clock, which turns a moment later.
    const auto deadline = std::chrono::system_clock::from_time_t(until) + std::chrono::milliseconds{20};
    m_changed.wait_until(lock, stop, deadline, [&] { return !m_hints.empty(); });
    return std::exchange(m_hints, {});
  }

private:
  std::mutex m_mutex;
  std::condition_variable_any m_changed;
  std::vector<Hint> m_hints;
};

void pause(const std::stop_token& stop) {
  Inbox{}.take(now() + daemon_pause, stop);
}

void work(Bot& bot, Inbox& inbox, const std::stop_token& stop) {
  std::string complaint;
  for (Time until = 0; !stop.stop_requested();) {
    const auto hints = inbox.take(until, stop);
    bot.take(hints);
    if (std::ranges::count(hints, "", &Hint::repo) > 0) bot.publish_all();
    try {
      until = stop.stop_requested() || bot.step(true) ? 0 : bot.next_time();
      if (!std::exchange(complaint, {}).empty()) journal("the daemon is back");
    } catch (const DaemonAway& error) {
      if (std::exchange(complaint, error.what()) != error.what()) journal(complaint + "; waiting for it");
      pause(stop);
    }
  }
}

void follow(const Config& config, Inbox& inbox, const std::stop_token& stop) {
  DaemonClient daemon{config};
  const auto changed = [&](const std::string& repo, std::int64_t pr) {
    inbox.put({repo, {Task::Kind::publish, std::to_string(pr), Rank::publish}});
  };
  for (; !stop.stop_requested(); pause(stop)) {
    try {
      daemon.follow(changed, stop);
    } catch (const DaemonAway&) {  // NOLINT(bugprone-empty-catch): the bot's own thread says so
    }
  }
}

Response answer(const Config& config, Inbox& inbox, const HttpRequest& request) try {
  if (request.method == "GET") return {.json = {{"status", "ok"}}};
  std::exception_ptr refusal = std::make_exception_ptr(NotFound{"no forge with a webhook secret is at this path"});
  for (const auto& forge : config.forges) {
    if (forge.webhook_secret.empty() || !request.path.ends_with(fmt::format("/{}", name_of(forge.kind)))) continue;
    try {
      if (auto hint = read_webhook(forge, request); hint && !hint->repo.empty()) inbox.put(std::move(*hint));
      return {.status = 202, .json = {{"status", "accepted"}}};
    } catch (const Forbidden&) {
      refusal = std::current_exception();  // It may be from another server of the same kind.
    }
  }
  std::rethrow_exception(refusal);
} catch (const std::exception& error) {
  journal(fmt::format("refused a webhook: {}", error.what()));
  return problem_for(error);
}

}  // namespace

void serve(const Config& config, Mode mode) {
  // These wait until the server is there to take them.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  Bot bot{config, mode};
  Inbox inbox;
  std::vector<Descriptor> listeners;
  if (!config.listen.empty())
    journal("taking webhooks on " + address_of(listeners.emplace_back(listen_on_port(config.listen))));
  const auto admit = [&](const HttpRequest& head, std::optional<uid_t> /*user*/) {
    if (head.method != "POST" && (head.method != "GET" || head.path != "/healthz"))
      throw NotFound{"webhooks are posted to /github, /gitlab or /gitea"};
    return Server::Admission{.answer = [&](const HttpRequest& request) { return answer(config, inbox, request); }};
  };
  Server server{std::move(listeners), max_payload_bytes, admit};
  for (const int number : {SIGTERM, SIGINT}) server.on_signal(number, [&] { server.stop(); });

  std::exception_ptr failure;
  {
    const std::jthread follower{[&](const std::stop_token& stop) { follow(config, inbox, stop); }};
    const std::jthread worker{[&](const std::stop_token& stop) {
      try {
        work(bot, inbox, stop);
      } catch (...) {
        failure = std::current_exception();
        server.stop();
      }
    }};
    ::sd_notify(0, "READY=1");
    server.run();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace redcause::bot
