#include "apps/daemon/daemon.hpp"

#include <csignal>

#include <fmt/core.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "apps/daemon/writing.hpp"
#include "base/error.hpp"
#include "base/http/server.hpp"
#include "base/http/sockets.hpp"
#include "base/journal.hpp"
#include "base/latest.hpp"
#include "model/event_json.hpp"
#include "service/api/access.hpp"
#include "service/api/link_key.hpp"
#include "service/api/routes.hpp"
#include "service/follow/poller.hpp"
#include "store/stream.hpp"
#include "store/unwritable.hpp"

namespace redcause {
namespace {

constexpr std::chrono::seconds longest_stop{20};

std::vector<Descriptor> inherited_listeners() {
  std::vector<Descriptor> listeners;
  const int count = ::sd_listen_fds(1);
  for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + count; ++fd) {
    if (::sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
      throw InputError{"the socket unit must use ListenStream and Accept=no"};
    listeners.emplace_back(fd);
  }
  return listeners;
}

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

/// Runs `start`, but exits at once on SIGTERM or SIGINT. Starting may judge every stored run again, and that is one
/// transaction, so it is safe to abandon.
void start_unless_stopped(std::function<void()> start) {
  auto started = std::async(std::launch::async, std::move(start));
  while (started.wait_for(std::chrono::milliseconds{100}) != std::future_status::ready) {
    ::sd_notify(0, "EXTEND_TIMEOUT_USEC=60000000");  // The first start after an upgrade reads every stored log.
    sigset_t pending;
    ::sigpending(&pending);
    if (sigismember(&pending, SIGTERM) == 0 && sigismember(&pending, SIGINT) == 0) continue;
    journal("stopped while starting");
    std::_Exit(0);
  }
  started.get();
}

class Daemon {
public:
  Daemon(const Config& config, const std::function<Config()>& configure)
      : m_listeners{config},
        m_access{std::make_shared<const Access>(config, m_listeners.addresses())},
        m_server{m_listeners.take(), max_event_bytes, std::bind_front(&Daemon::admission_for, this)},
        m_config{std::make_shared<const Config>(config)} {
    start_unless_stopped([this] { start(); });
    prepare_link_secret(config);
    m_server.on_signal(SIGHUP, [this, &configure] { reload(configure); });
    for (const int number : {SIGTERM, SIGINT}) m_server.on_signal(number, [this] { stop(); });
    if (std::uint64_t limit = 0; ::sd_watchdog_enabled(0, &limit) > 0) {
      m_server.every(std::chrono::microseconds{limit / 3}, [this] {
        if (auto* writing = m_writing.load(); writing == nullptr || !writing->service.writer().is_stuck())
          ::sd_notify(0, "WATCHDOG=1");
      });
    }
  }

  void run() {
    journal("listening on " + join(m_listeners.addresses(), " and "));
    ::sd_notify(0, "READY=1");
    m_server.run();
  }

private:
  /// A store that takes no writes is served for reading until it does.
  void start() try { start_writing(); } catch (const Unwritable& error) {
    if (!can_read()) throw;
    journal(fmt::format("{}; answering only reads for now", error.what()));
    m_fault = error.what();
    m_retrying = start_polling([this, complaints = Complaints{}](const std::stop_token&) mutable {
      if (m_writing == nullptr && complaints.attempt("still answering only reads", [&] { start_writing(); })) {
        journal("the store can be written again");
      }
      return false;
    });
  }

  void start_writing() {
    m_writing = &m_owned.emplace(*m_config.load(), m_listeners.addresses().front(), [this] { m_server.stream_grew(); });
  }

  [[nodiscard]] bool can_read() const try { return reader() != nullptr; } catch (const std::exception&) {
    return false;
  }

  void stop() {
    ::sd_notify(0, "STOPPING=1");
    m_server.stop();
    // A long `reclassify` or a hung disk must not hold this up. All that was acknowledged is on disk.
    std::thread{[] {
      std::this_thread::sleep_for(longest_stop);
      journal("stopped without finishing its work");
      std::_Exit(0);
    }}.detach();
  }

  /// Each of the server's threads keeps a connection, once there is a writer. One that was opened on a read-only disk
  /// would keep the whole process from writing.
  [[nodiscard]] std::shared_ptr<Database> reader() const {
    thread_local std::shared_ptr<Database> kept;
    if (kept) return kept;
    const bool keep = m_writing != nullptr;
    std::shared_ptr db = open_for_reading(m_config.load()->db);
    if (keep) kept = db;
    return db;
  }

  Server::Admission admission_for(const HttpRequest& head, std::optional<uid_t> user) {
    Request request{head};
    m_access->identify(request, user);
    admit(request);
    Server::Admission admission{.sender = request.rights.holder, .is_trusted = is_trusted(request.sender)};
    if (request.method == "GET" && request.path == "/v1/stream") {
      admission.events = std::bind_front(&Daemon::events, this, std::move(request));
    } else {
      admission.answer = [this, sender = request.sender, rights = std::move(request.rights)](HttpRequest whole) {
        return answer({std::move(whole), sender, rights});
      };
    }
    return admission;
  }

  Response answer(const Request& request) try {
    auto* writing = m_writing.load();
    const auto config = writing != nullptr ? writing->service.config() : m_config.load();
    const auto db = reader();
    auto context = writing != nullptr ? Context{*db,
                                                *config,
                                                &writing->service,
                                                &writing->follower,
                                                {},
                                                &writing->membership,
                                                &writing->reclassifier}
                                      : Context{.db = *db, .config = *config, .fault = m_fault};
    auto response = redcause::answer(request, context);
    // The writer tells of a full disk once, however many requests it fails.
    const bool told =
        response.status == 503 && (writing == nullptr || !writing->service.writer().status().fault.empty());
    // A load balancer asks about health again and again.
    if (response.status >= 500 && !told && request.path != "/healthz")
      journal(fmt::format("{}: {}", request.path, detail_of(response)));
    return response;
  } catch (const std::exception& error) {
    return problem(503, error.what());
  }

  std::vector<Server::Event> events(const Request& request, std::optional<std::int64_t>& after) const {
    const auto db = reader();
    const Transaction snapshot{*db};
    if (!after) after = last_stream_id(*db);
    const auto repo = request.text("repo");
    std::vector<Server::Event> visible;
    for (auto& event : stream_after(*db, *after)) {
      after = event.id;
      if (event.repo.empty() || ((repo.empty() || event.repo == repo) && request.rights.covers(event.repo)))
        visible.push_back({event.id, std::move(event.type), std::move(event.data)});
    }
    return visible;
  }

  void reload(const std::function<Config()>& configure) {
    const auto time = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds{1};
    ::sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", time).c_str());
    try {
      const auto config = configure();
      auto access = std::make_shared<const Access>(config, m_listeners.addresses());
      prepare_link_secret(config);
      if (auto* writing = m_writing.load()) {
        writing->service.reload(config);
      } else {
        m_config.store(std::make_shared<const Config>(config));
      }
      m_access = std::move(access);
      m_server.stream_grew();  // Each stream then checks its rights again.
      journal("reloaded the patterns");
    } catch (const std::exception& error) {
      journal(fmt::format("{}; the previous patterns remain active", error.what()));
    }
    ::sd_notify(0, "READY=1");
  }

  Listeners m_listeners;
  std::shared_ptr<const Access> m_access;  // Only for the server's own thread.
  Server m_server;
  Latest<Config> m_config;  // To start writing with.
  std::string m_fault;      // Why that failed at first.
  std::optional<Writing> m_owned;
  std::atomic<Writing*> m_writing = nullptr;
  std::jthread m_retrying;
};

}  // namespace

void serve(const std::function<Config()>& configure) {
  // Each followed log takes a descriptor.
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // The first three are blocked until the server can handle them. SIGPIPE and SIGXFSZ stay blocked, so that a write
  // fails instead of killing the process.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGTERM, SIGINT, SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const auto config = configure();
  for (const auto& path : config.watch) Folder{path};
  Daemon{config, configure}.run();
  journal("stopped");
}

}  // namespace redcause
