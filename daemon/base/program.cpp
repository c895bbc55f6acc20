#include "base/program.hpp"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_output_bytes = std::size_t{256} << 20U;

Descriptor memory_file(std::string_view bytes) {
  Descriptor file{::memfd_create("redcause", MFD_CLOEXEC)};
  if (!file || ::pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw std::runtime_error{with_errno("cannot make a file in memory")};
  }
  return file;
}

/// Returns 0, with `errno`, if it cannot start.
pid_t spawn(const std::vector<std::string>& words, const std::array<int, 3>& descriptors) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int target = 0; const int fd : descriptors) ::posix_spawn_file_actions_adddup2(&actions, fd, target++);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  // The daemon's threads block the signals that would stop it. Its own group lets us kill its children too.
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, words.front().c_str(), &actions, &attributes, argument_list(words).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? pid : 0;
}

}  // namespace

std::string environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

std::vector<char*> argument_list(const std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (const auto& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

ProgramResult run_captured(const std::vector<std::string>& words, const ProgramOptions& options) {
  const auto input = memory_file(options.input);
  const auto errors = memory_file({});
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {.err = with_errno("cannot make a pipe")};
  const Descriptor output{ends[0]};
  const pid_t pid = spawn(words, {input.get(), Descriptor{ends[1]}.get(), errors.get()});
  if (pid == 0) return {.err = with_errno("cannot run " + words.front())};

  ProgramResult result;
  const auto deadline = std::chrono::steady_clock::now() + options.patience;
  bool whole = false;
  while (!whole && result.out.size() < max_output_bytes && !options.stop.stop_requested() &&
         (options.patience.count() == 0 || std::chrono::steady_clock::now() < deadline)) {
    pollfd source{output.get(), POLLIN};
    whole = ::poll(&source, 1, 100) > 0 && !read_more(output, result.out, std::size_t{64} << 10U, words.front());
  }
  if (!whole) ::kill(-pid, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
  if (!whole) return {.err = words.front() + " took too long, or printed too much"};
  if (WIFEXITED(status)) result.status = WEXITSTATUS(status);
  ::lseek(errors.get(), 0, SEEK_SET);
  read_more(errors, result.err, 4096, words.front());
  return result;
}

}  // namespace redcause
