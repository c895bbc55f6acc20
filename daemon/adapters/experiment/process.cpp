#include "adapters/experiment/process.hpp"

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <future>
#include <optional>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/program.hpp"

namespace redcause {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a command has to clear up after it is told to stop.
constexpr Seconds grace{2};

volatile std::sig_atomic_t interrupt = 0;

struct Pipe {
  Pipe() {
    std::array ends{-1, -1};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error{with_errno("cannot make a pipe")};
    reader = Descriptor{ends[0]};
    writer = Descriptor{ends[1]};
    ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  }

  Descriptor reader, writer;
};

/// The child leads a session of its own, so that all that it starts can be stopped with it.
/// It is forked by the thread `parent`, which alone is traced, and is killed when that ends.
pid_t start(const Invocation& invocation, const Pipe& output, const Pipe& failure, FileTrace* trace,
            std::jthread& parent) {
  std::vector<std::string> settings;
  settings.reserve(invocation.variables.size());
  for (const auto& [name, value] : invocation.variables) settings.emplace_back(name).append("=").append(value);
  auto variables = argument_list(settings);
  const auto arguments = argument_list(invocation.words);
  const auto nothing = open_input("/dev/null");
  pid_t pid = -1;
  const auto fork_child = [&] {
    if (trace != nullptr) trace->trace_this_thread();
    pid = ::fork();
    if (pid != 0) return;
    ::setsid();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    ::dup2(nothing.get(), STDIN_FILENO);
    ::dup2(output.writer.get(), STDOUT_FILENO);
    ::dup2(output.writer.get(), STDERR_FILENO);
    environ = variables.data();
    if (::chdir(invocation.folder.c_str()) == 0) ::execvp(arguments.front(), arguments.data());
    const int error = errno;
    ::_exit(::write(failure.writer.get(), &error, sizeof error) > 0 ? 127 : 126);
  };
  std::promise<void> forked;
  const auto ready = forked.get_future();
  parent = std::jthread{[&fork_child, forked = std::move(forked)](const std::stop_token& stop) mutable {
    fork_child();
    forked.set_value();
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait(lock, stop, [] { return false; });
  }};
  ready.wait();
  if (pid < 0) throw std::runtime_error{"cannot start a process"};
  return pid;
}

/// Returns how much it read, which is 0 at the end and negative if there is nothing for now.
ssize_t read_output(const Descriptor& pipe, bool echo, ProcessResult& to) {
  std::array<char, 65536> bytes;
  const auto count = ::read(pipe.get(), bytes.data(), bytes.size());
  if (count <= 0) return count;
  const auto size = static_cast<std::size_t>(count);
  if (echo) std::fwrite(bytes.data(), 1, size, stderr);
  to.cut = to.cut || to.output.size() + size > max_output_bytes;
  if (!to.cut) to.output.append(bytes.data(), size);
  return count;
}

}  // namespace

Invocation Invocation::here(std::vector<std::string> words) {
  Invocation invocation{std::move(words), std::filesystem::current_path()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting{*entry};
    if (const auto equals = setting.find('='); equals != std::string_view::npos) {
      invocation.variables.emplace(setting.substr(0, equals), setting.substr(equals + 1));
    }
  }
  invocation.variables.erase("REDCAUSE_TOKEN");
  return invocation;
}

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action = {};
    action.sa_handler = [](int caught) { interrupt = caught; };
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (interrupt != 0) throw Interrupted{interrupt};
}

ProcessResult run_process(const Invocation& invocation, const ProcessOptions& options) {
  throw_if_interrupted();
  Pipe output;
  Pipe failure;
  const auto started = Clock::now();
  std::jthread parent;
  const pid_t pid = start(invocation, output, failure, options.trace, parent);
  output.writer = {};
  failure.writer = {};
  const Descriptor ended{static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))};

  ProcessResult result;
  std::optional<Seconds> told_to_stop;
  int status = 0;
  while (::waitpid(pid, &status, WNOHANG) != pid) {
    const Seconds elapsed = Clock::now() - started;
    if (!told_to_stop && (interrupt != 0 || elapsed > options.limit)) {
      told_to_stop = elapsed;
      ::kill(-pid, interrupt != 0 ? interrupt : SIGTERM);
    }
    if (told_to_stop && elapsed > *told_to_stop + grace) ::kill(-pid, SIGKILL);
    std::array<pollfd, 3> sources{{{output.reader.get(), POLLIN},
                                   {options.trace != nullptr ? options.trace->listener() : -1, POLLIN},
                                   {ended.get(), POLLIN}}};
    ::poll(sources.data(), sources.size(), 100);
    if (sources[0].revents != 0 && read_output(output.reader, options.foreground, result) == 0) output.reader = {};
    if ((sources[1].revents & POLLIN) != 0) options.trace->take();
  }
  result.took = Clock::now() - started;
  if (told_to_stop || !options.foreground) ::kill(-pid, SIGKILL);
  // What it left running may never stop writing, so this takes only what a pipe can hold.
  for (int reads = 0; reads < 16 && read_output(output.reader, options.foreground, result) > 0;) ++reads;
  throw_if_interrupted();
  if (int error = 0; ::read(failure.reader.get(), &error, sizeof error) > 0) {
    errno = error;
    throw InputError{with_errno("cannot run " + invocation.words.front())};
  }
  result.timed_out = told_to_stop.has_value();
  result.passed = status == 0 && !result.timed_out;
  return result;
}

}  // namespace redcause
