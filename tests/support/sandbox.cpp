#include "support/sandbox.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.hpp"
#include "base/text.hpp"

namespace redcause::test {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, std::string_view text, std::ios::openmode mode) {
  create_directories(path.parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary | mode);
  file << text << std::flush;
}

std::string contents(const fs::path& path) {
  return exists(path) ? read_file(path, std::size_t{1} << 30U) : "";
}

}  // namespace

std::vector<boost::json::value> Finished::rows() const {
  std::vector<boost::json::value> all;
  for (const auto line : split(out, "\n")) all.push_back(boost::json::parse(line));
  return all;
}

Process::Process(const fs::path& folder, const std::string& command) {
  static std::atomic<int> count;
  const auto name = fmt::format("{}/.process{}", folder.native(), ++count);
  m_out = name + ".out";
  m_err = name + ".err";
  auto script = fmt::format("cd '{}'; PATH='{}':$PATH; exec </dev/null >'{}' 2>'{}'\n{}", folder.native(),
                            REDCAUSE_BUILD_DIR, m_out.native(), m_err.native(), command);
  std::string shell = "bash";
  std::string flag = "-c";
  std::array arguments{shell.data(), flag.data(), script.data(), static_cast<char*>(nullptr)};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&m_pid, "bash", nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::runtime_error{"cannot start bash"};
}

Process::~Process() {
  if (m_pid == 0) return;
  ::kill(-m_pid, SIGKILL);
  ::waitpid(m_pid, nullptr, 0);
}

void Process::signal(int number) const {
  if (m_pid != 0) ::kill(m_pid, number);
}

std::string Process::out() const {
  return contents(m_out);
}

std::string Process::err() const {
  return contents(m_err);
}

Finished Process::wait() {
  int status = 0;
  ::waitpid(std::exchange(m_pid, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out(), err()};
}

Sandbox::Sandbox() {
  auto name = (fs::temp_directory_path() / "redcause-XXXXXX").native();
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error{with_errno(name)};
  m_folder = name;
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  remove_all(m_folder, ignored);
}

void Sandbox::write(const std::string& name, std::string_view text) const {
  write_file(m_folder / name, text, std::ios::trunc);
}

void Sandbox::append(const std::string& name, std::string_view text) const {
  write_file(m_folder / name, text, std::ios::app);
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

}  // namespace redcause::test
