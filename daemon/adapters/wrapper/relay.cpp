#include "adapters/wrapper/relay.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/journal.hpp"
#include "base/program.hpp"

namespace redcause {
namespace {

constexpr int pipe_bytes = 1 << 20;
constexpr std::size_t read_bytes = std::size_t{128} << 10U;
constexpr std::array passed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else.
volatile std::sig_atomic_t child = 0;
volatile std::sig_atomic_t interrupted = 0;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

/// A handler, so that it also works while we wait for a slow reader of the output.
void pass_signal(int number, siginfo_t* about, void* /*context*/) {
  const int error = errno;
  if (number == SIGHUP || number == SIGINT || number == SIGTERM) interrupted = 1;
  // A terminal's keys signal the whole group, so the command has that one already.
  const bool from_keys = about->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  if (child > 0 && !from_keys) ::kill(child, number);
  errno = error;
}

void pass_signals() {
  for (const int number : passed_signals) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = pass_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
}

/// Carries what the command writes to one of our own outputs.
class Channel {
public:
  explicit Channel(int output) : m_output{output} {
    std::array ends{-1, -1};
    // Programs colour and buffer their output differently unless they see a terminal.
    if (termios mode{}; ::tcgetattr(output, &mode) == 0) {
      winsize size{};
      ::ioctl(output, TIOCGWINSZ, &size);
      mode.c_oflag &= ~static_cast<tcflag_t>(OPOST);
      ::openpty(ends.data(), &ends[1], nullptr, &mode, &size);
    } else if (::pipe(ends.data()) == 0) {
      ::fcntl(ends[0], F_SETPIPE_SZ, pipe_bytes);
    }
    m_ours = Descriptor{ends[0]};
    m_theirs = Descriptor{ends[1]};
    if (!m_ours) throw std::runtime_error{with_errno("cannot make a pipe")};
    for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int ours() const { return m_ours.get(); }
  [[nodiscard]] int theirs() const { return m_theirs.get(); }
  void close_theirs() { m_theirs = Descriptor{}; }

  /// Passes on one read's worth, and returns its size.
  std::int64_t pump(Spool* spool) {
    const auto count = m_ours ? ::read(m_ours.get(), m_buffer.data(), m_buffer.size()) : 0;
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    const std::string_view bytes{m_buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
    // If our reader has gone, closing the pipe tells the command so.
    if (bytes.empty() || !write_all(m_output, bytes)) m_ours = Descriptor{};
    if (spool != nullptr) spool->add_output(m_output == STDOUT_FILENO ? 0 : 1, bytes);
    return std::ssize(bytes);
  }

  /// For when the command has ended: something that it left running may never stop writing.
  void drain(Spool& spool) {
    for (std::int64_t left = pipe_bytes, count = 1; left >= 0 && count > 0; left -= count) count = pump(&spool);
  }

private:
  int m_output;
  Descriptor m_ours, m_theirs;
  std::string m_buffer = std::string(read_bytes, '\0');
};

/// One channel if both outputs lead to the same place, which keeps their order.
std::vector<Channel> open_channels() {
  struct stat out{};
  struct stat err{};
  if (::fstat(STDOUT_FILENO, &out) != 0 || ::fstat(STDERR_FILENO, &err) != 0)
    throw std::runtime_error{"an output is closed"};
  std::vector<Channel> channels;
  channels.emplace_back(STDOUT_FILENO);
  if (out.st_dev != err.st_dev || out.st_ino != err.st_ino) channels.emplace_back(STDERR_FILENO);
  return channels;
}

/// Returns whether `also` became readable.
bool wait_and_pump(std::vector<Channel>& channels, Spool* spool, int also) {
  std::array<pollfd, 3> sources{{{also, POLLIN}, {-1}, {-1}}};
  for (std::size_t i = 0; i < channels.size(); ++i) sources.at(i + 1) = {channels[i].ours(), POLLIN};
  ::poll(sources.data(), sources.size(), -1);
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (sources.at(i + 1).revents != 0) channels[i].pump(spool);
  }
  return sources[0].revents != 0;
}

/// A server that the command left running would otherwise die of SIGPIPE.
void keep_relaying_in_background(std::vector<Channel>& channels, const Spool& spool) {
  const auto any_open = [&] {
    return std::ranges::any_of(channels, [](const Channel& one) { return one.ours() >= 0; });
  };
  if (!any_open() || ::fork() != 0) return;
  ::close(spool.file().get());
  while (any_open()) wait_and_pump(channels, nullptr, -1);
  ::_exit(0);
}

}  // namespace

void become(const std::vector<std::string>& command) {
  ::execvp(command.front().c_str(), argument_list(command).data());
  const int status = errno == ENOENT ? 127 : 126;
  journal(with_errno("cannot run " + command.front()));
  ::_exit(status);
}

Exit relay(const std::vector<std::string>& command, Spool& spool) {
  auto channels = open_channels();
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  const Descriptor news{::signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (!news) throw std::runtime_error{with_errno("cannot watch for the command's end")};
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));

  // Signals wait until there is a command to pass them to.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::fork();
  if (pid <= 0) ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) throw std::runtime_error{with_errno("cannot start a process")};
  if (pid == 0) {
    // SIGKILL is the one signal that cannot be passed on by hand.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(channels.front().theirs(), STDOUT_FILENO);
    ::dup2(channels.back().theirs(), STDERR_FILENO);
    become(command);
  }
  child = pid;
  pass_signals();
  sigaddset(&held, SIGPIPE);
  ::pthread_sigmask(SIG_SETMASK, &held, nullptr);
  for (auto& channel : channels) channel.close_theirs();

  int status = 0;
  for (bool ended = false; !ended;) {
    if (!wait_and_pump(channels, &spool, news.get())) continue;
    signalfd_siginfo which{};
    ended = ::read(news.get(), &which, sizeof which) > 0 && ::waitpid(pid, &status, WNOHANG) == pid;
  }
  child = 0;
  for (auto& channel : channels) channel.drain(spool);
  spool.end_outputs();
  keep_relaying_in_background(channels, spool);
  return {status, interrupted != 0};
}

void exit_like(Exit exit) {
  if (!WIFSIGNALED(exit.status)) ::_exit(WEXITSTATUS(exit.status));
  const int number = WTERMSIG(exit.status);
  // Dump no core of our own, since it would overwrite the command's.
  ::prctl(PR_SET_DUMPABLE, 0);
  static_cast<void>(std::signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  static_cast<void>(std::raise(number));
  ::_exit(128 + number);
}

}  // namespace redcause
