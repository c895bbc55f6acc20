#include "adapters/wrapper/uploader.hpp"

#include <csignal>
#include <random>
#include <thread>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "adapters/wrapper/masker.hpp"
#include "base/codec.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/http/remote.hpp"
#include "model/event_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t chunk_bytes = std::int64_t{2} << 20U;
constexpr auto longest_wait = 2s;
constexpr auto request_patience = 20s;
constexpr auto heartbeat = 15s;
/// How long to keep trying once the command has ended, if the daemon has answered before and if it has not.
constexpr auto long_patience = 120s;
constexpr auto short_patience = 10s;

bool is_readable(const Descriptor& file, Clock::duration wait) {
  pollfd source{file.get(), POLLIN};
  return ::poll(&source, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count())) > 0;
}

/// The work of the uploading process.
class Upload {
public:
  Upload(std::string address, Spool& spool, Descriptor link)
      : m_address{std::move(address)}, m_spool{spool}, m_link{std::move(link)} {}

  void run(const Given& given) try {
    const auto started = now();
    m_identity = identify(given, m_part);
    m_identity.run.started_at = started;
    m_step = std::exchange(m_identity.run.step, {});
    for (auto pause = 0ms; !m_done;) {
      listen(pause);
      try {
        pause = send_next();
      } catch (const InputError&) {
        throw;
      } catch (const std::exception& error) {
        if (m_ended && !m_reached) reply({{"warning", error.what()}});
        if (m_ended && Clock::now() - std::max(m_answered, *m_ended) > (m_reached ? long_patience : short_patience))
          return;
        pause = m_ended ? 250ms : 1s;
      }
    }
  } catch (const std::exception& error) {
    reply({{"warning", std::string{"this run is not reported: "} + error.what()}});
  }

private:
  /// Waits, unless the command ends meanwhile.
  void listen(Clock::duration wait) {
    if (m_ended) {
      std::this_thread::sleep_for(wait);
      return;
    }
    if (!is_readable(m_link, wait)) return;
    Uploader::Ending ending{.finished_at = now()};
    auto& run = m_identity.run;
    run.lost = ::recv(m_link.get(), &ending, sizeof ending, MSG_WAITALL) != sizeof ending;
    // A job that hangs is killed in the middle of the line that names the test.
    if (run.lost) m_spool.end_outputs();
    if (!run.lost) take_experiments();
    run.conclusion = ending.conclusion;
    if (run.ended()) run.finished_at = ending.finished_at;
    if (run.failed()) run.step = m_step;
    run.cut_short = ending.cut_short;
    m_cut = ending.cut;
    m_ended = Clock::now();
    m_answered = {};
    m_size = status_of(m_spool.file()).st_size;
  }

  /// Experiments are too long for the query that ends the run, so they are sent before it in a report of their own.
  void take_experiments() {
    std::string text;
    while (read_more(m_link, text, std::size_t{64} << 10U, "the experiments")) continue;
    if (text.empty()) return;
    auto report = m_identity.run;
    report.experiments = unpack<Experiments>(text);
    for (auto& result : report.experiments->results) m_masker.mask(result.doubt);
    m_identity.facts.emplace_back(std::move(report));
  }

  /// Returns how long to wait before the next.
  std::chrono::milliseconds send_next() {
    // Each request to another host costs a connection, so more is left to gather.
    const auto idle = has(m_address, "://") ? 500ms : 100ms;
    if (!m_ended) m_size = status_of(m_spool.file()).st_size;
    auto bytes = read_chunk();
    const bool last = m_ended && (bytes.empty() || m_offset + std::ssize(bytes) >= m_size);
    if (bytes.empty() && !last && m_reached && Clock::now() - m_answered < heartbeat) return idle;
    send_facts();
    const auto answer = call({.path = "/v1/log",
                              .query = {{"event", json::serialize(event_json(m_identity.run))},
                                        {"part", m_part},
                                        {"offset", std::to_string(m_offset)},
                                        {"step", m_step.empty() ? "0" : "1"},
                                        {"done", last ? "1" : "0"},
                                        {"cut", m_cut ? "1" : "0"}},
                              .body = std::move(bytes)});
    m_answered = Clock::now();
    m_offset = answer.at("offset").as_int64();
    m_done = answer.at("done").as_bool();
    const auto left = m_size - m_offset;
    // Only a failure has a verdict that is worth waiting for a long log to be read.
    if (m_done || (m_ended && !m_identity.run.failed() && left > chunk_bytes)) {
      reply({{"verdict", answer.at("verdict")}, {"warning", m_identity.warning}});
    }
    return m_ended || left >= chunk_bytes ? 0ms : idle;
  }

  /// Whole lines where there are any, since a secret that is split cannot be found.
  [[nodiscard]] std::string read_chunk() const {
    std::string bytes(static_cast<std::size_t>(std::clamp<std::int64_t>(m_size - m_offset, 0, chunk_bytes)), '\0');
    const auto count = ::pread(m_spool.file().get(), bytes.data(), bytes.size(), m_offset);
    if (count < 0) throw InputError{with_errno("cannot read the log")};
    bytes.resize(static_cast<std::size_t>(count));
    const auto whole = bytes.find_last_of("\r\n") + 1;
    if ((!m_ended || m_offset + count < m_size) && (whole > 0 || count < chunk_bytes)) bytes.resize(whole);
    m_masker.mask(bytes);
    return bytes;
  }

  void send_facts() {
    if (m_identity.facts.empty()) return;
    std::string lines;
    for (const auto& fact : m_identity.facts) lines += json::serialize(event_json(fact)) + '\n';
    call({.path = "/v1/events", .body = std::move(lines)});
    m_identity.facts.clear();
  }

  /// Throws InputError if trying again cannot help.
  json::value call(HttpRequest request) {
    request.method = "POST";
    auto response = call_remote(m_address, std::move(request), request_patience);
    m_reached = true;
    if (response.status == 200) return std::move(response.json);
    const bool passing =
        response.status >= 500 || response.status == 408 || response.status == 409 || response.status == 429;
    if (passing) throw std::runtime_error{detail_of(response)};
    throw InputError{detail_of(response)};
  }

  /// Only the first counts.
  void reply(const json::object& object) {
    if (m_link) write_all(m_link.get(), json::serialize(object));
    m_link = Descriptor{};
  }

  std::string m_address;
  Spool& m_spool;
  Descriptor m_link;
  std::string m_part = to_hex(hash_of(std::random_device{}(), std::random_device{}()));
  Masker m_masker;
  Identity m_identity;
  std::string m_step;
  std::int64_t m_offset = 0;
  std::int64_t m_size = 0;
  Clock::time_point m_answered;
  std::optional<Clock::time_point> m_ended;
  bool m_reached = false;
  bool m_cut = false;
  bool m_done = false;
};

/// Leaves the job's group, and holds nothing open that the job's caller may be waiting on.
void detach(int first_kept, int second_kept) {
  ::setsid();
  ::setpriority(PRIO_PROCESS, 0, 10);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const int nothing = ::open("/dev/null", O_RDWR);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) nothing >= 0 ? ::dup2(nothing, fd) : ::close(fd);
  const auto [low, high] = std::minmax(first_kept, second_kept);
  for (int fd = STDERR_FILENO + 1; fd < high; ++fd) {
    if (fd != low) ::close(fd);
  }
  ::closefrom(high + 1);
}

}  // namespace

Uploader::Uploader(const std::string& address, const Given& given, Spool& spool) {
  if (spool.file().get() <= STDERR_FILENO) throw std::runtime_error{"a standard stream is closed"};
  std::array ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  m_link = Descriptor{ends[0]};
  Descriptor theirs{ends[1]};
  const pid_t pid = m_link ? ::fork() : -1;
  if (pid < 0) throw std::runtime_error{with_errno("cannot start a process")};
  if (pid > 0) return;
  detach(spool.file().get(), theirs.get());
  Upload{address, spool, std::move(theirs)}.run(given);
  ::_exit(0);
}

json::object Uploader::finish(Ending ending, const std::optional<Experiments>& experiments) {
  const auto packed = experiments ? pack(*experiments) : "";
  ::send(m_link.get(), &ending, sizeof ending, MSG_NOSIGNAL);
  ::send(m_link.get(), packed.data(), packed.size(), MSG_NOSIGNAL);
  ::shutdown(m_link.get(), SHUT_WR);
  std::string text;
  std::array<char, 16384> bytes{};
  for (const auto deadline = Clock::now() + longest_wait; Clock::now() < deadline;) {
    if (!is_readable(m_link, std::max(deadline - Clock::now(), Clock::duration{}))) continue;
    const auto count = ::recv(m_link.get(), bytes.data(), bytes.size(), 0);
    if (count <= 0) break;
    text.append(bytes.data(), static_cast<std::size_t>(count));
  }
  json::error_code error;
  auto answer = json::parse(text, error);
  if (answer.is_object()) return std::move(answer.get_object());
  return {{"warning", "the daemon has yet to take the end of this run; still trying in the background"}};
}

}  // namespace redcause
