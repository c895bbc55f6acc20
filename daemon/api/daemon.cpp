#include "api/daemon.hpp"

#include <csignal>

#include <fmt/core.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "api/access.hpp"
#include "api/routes.hpp"
#include "api/server.hpp"
#include "api/sockets.hpp"
#include "clone/clones.hpp"
#include "jenkins/home.hpp"
#include "model/error.hpp"
#include "model/journal.hpp"

namespace redcause {
namespace {

/// The sockets that systemd passed, and those of the configuration that it did not.
class Listeners {
public:
  explicit Listeners(const Config& config) : m_sockets{inherited_listeners()} {
    const auto has_kind = [&](bool unix_socket) {
      return std::ranges::any_of(m_sockets,
                                 [&](const auto& one) { return address_of(one).starts_with('/') == unix_socket; });
    };
    if (!config.listen.empty() && !has_kind(false)) m_sockets.push_back(listen_on_port(config.listen));
    if (!has_kind(true)) m_own_path = address_of(m_sockets.emplace_back(listen_on_path(config.socket)));
    std::ranges::transform(m_sockets, std::back_inserter(m_addresses), address_of);
    std::ranges::sort(m_addresses);
  }
  Listeners(const Listeners&) = delete;
  Listeners& operator=(const Listeners&) = delete;
  ~Listeners() { ::unlink(m_own_path.c_str()); }

  /// The Unix socket's is the first.
  [[nodiscard]] const std::vector<std::string>& addresses() const { return m_addresses; }
  std::vector<Descriptor> take() { return std::move(m_sockets); }

private:
  std::vector<Descriptor> m_sockets;
  std::vector<std::string> m_addresses;
  std::string m_own_path;
};

WriteLock lock_store(const std::string& path, const std::string& socket) {
  auto lock = WriteLock::try_take(path, socket);
  if (!lock) throw StoreError{fmt::format("{}: another redcause is writing this store", path)};
  return std::move(*lock);
}

class Daemon {
public:
  Daemon(const Config& config, const std::function<Config()>& configure)
      : m_listeners{config},
        m_access{std::make_shared<const Access>(config, m_listeners.addresses())},
        m_server{m_listeners.take(),
                 {.identify = std::bind_front(&Daemon::identify, this),
                  .answer = std::bind_front(&Daemon::answer, this),
                  .stream = std::bind_front(&Daemon::stream, this)}},
        m_service{config, lock_store(config.db, m_listeners.addresses().front()), [this] { m_server.stream_grew(); }},
        m_follower{m_service} {
    m_server.on_signal(SIGHUP, [this, &configure] { reload(configure); });
    for (const int number : {SIGTERM, SIGINT}) m_server.on_signal(number, [this] { m_server.stop(); });
    if (std::uint64_t limit = 0; ::sd_watchdog_enabled(0, &limit) > 0) {
      m_server.every(std::chrono::microseconds{limit / 3}, [this] {
        if (!m_service.writer().is_stuck()) ::sd_notify(0, "WATCHDOG=1");
      });
    }
  }

  void run() {
    journal("listening on " + join(m_listeners.addresses(), " and "));
    ::sd_notify(0, "READY=1");
    m_server.run();
    ::sd_notify(0, "STOPPING=1");
  }

private:
  /// Each of the server's threads has its own connection.
  [[nodiscard]] Database& reader() const {
    thread_local const auto db = open_for_reading(m_service.config()->db);
    return *db;
  }

  void identify(Request& request, std::optional<uid_t> user) const {
    m_access->identify(request, user);
    admit(request);
  }

  Response answer(const Request& request) try {
    const auto config = m_service.config();
    Context context{reader(), *config, &m_service, &m_follower};
    auto response = redcause::answer(request, context);
    if (response.status >= 500) journal(fmt::format("{}: {}", request.path, detail_of(response)));
    return response;
  } catch (const std::exception& error) {
    return problem(503, error.what());
  }

  std::vector<StreamEvent> stream(std::optional<std::int64_t>& after) const {
    const Transaction snapshot{reader()};
    if (!after) after = last_stream_id(reader());
    return stream_after(reader(), *after);
  }

  void reload(const std::function<Config()>& configure) {
    const auto time = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds{1};
    ::sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", time).c_str());
    try {
      const auto config = configure();
      auto access = std::make_shared<const Access>(config, m_listeners.addresses());
      m_service.reload(config);
      m_access = std::move(access);
      journal("reloaded the patterns");
    } catch (const std::exception& error) {
      journal(fmt::format("{}; the previous patterns remain active", error.what()));
    }
    ::sd_notify(0, "READY=1");
  }

  Listeners m_listeners;
  std::shared_ptr<const Access> m_access;  // Only for the server's own thread.
  Server m_server;
  Service m_service;
  Follower m_follower;
  std::jthread m_jenkins = jenkins::follow_home(m_service);
  std::jthread m_clones = follow_clones(m_service);
};

}  // namespace

void serve(const std::function<Config()>& configure) {
  // Each followed log takes a descriptor.
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // These wait until the server is there to take them.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGTERM, SIGINT, SIGPIPE}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const auto config = configure();
  for (const auto& path : config.watch) Folder{path};
  Daemon{config, configure}.run();
}

}  // namespace redcause
