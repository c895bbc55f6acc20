#include "adapters/forge/explain/scratch_daemon.hpp"

#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/forge/daemon_client.hpp"
#include "base/file.hpp"
#include "base/program.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

bool answers(const std::string& socket) try {
  DaemonClient{Config{.daemon = socket}}.check_trust();
  return true;
} catch (const DaemonAway&) {
  return false;
}

}  // namespace

ScratchDaemon::ScratchDaemon() {
  std::string name = absolute(std::filesystem::temp_directory_path()) / "redcause-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error{with_errno("cannot make " + name)};
  m_folder = name;
  try {
    start();
  } catch (...) {
    stop();
    throw;
  }
}

ScratchDaemon::~ScratchDaemon() {
  stop();
}

void ScratchDaemon::start() {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("redcause");
  if (::access(program.c_str(), X_OK) != 0) throw std::runtime_error{with_errno("cannot run " + program)};
  // An empty configuration keeps it from following what the host's own daemon does.
  const auto settings = m_folder / "settings";
  const auto journal = m_folder / "journal";
  const Descriptor empty{::open(settings.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  const Descriptor output{::open(journal.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  const std::vector<std::string> words{program,    "serve", "--config", settings, "--db", m_folder / "store",
                                       "--socket", socket()};
  const auto arguments = argument_list(words);
  const std::array<char*, 1> no_variables{};
  m_pid = ::fork();
  if (m_pid < 0) throw std::runtime_error{with_errno("cannot start a process")};
  if (m_pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(output.get(), STDERR_FILENO);
    if (::chdir(m_folder.c_str()) == 0) ::execve(program.c_str(), arguments.data(), no_variables.data());
    ::_exit(127);
  }
  while (!answers(socket())) {
    if (::waitpid(m_pid, nullptr, WNOHANG) != 0) {
      m_pid = 0;
      throw std::runtime_error{"redcause did not start: " + printable(trim(read_file(journal)))};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

void ScratchDaemon::stop() noexcept {
  if (m_pid > 0) {
    ::kill(m_pid, SIGKILL);
    ::waitpid(m_pid, nullptr, 0);
  }
  std::error_code error;
  std::filesystem::remove_all(m_folder, error);
}

}  // namespace redcause::bot
