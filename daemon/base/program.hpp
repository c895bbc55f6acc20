#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

namespace redcause {

/// Empty if it is not set.
std::string environment(const std::string& name);

/// What `execvp` takes. It lasts as long as the words do.
std::vector<char*> argument_list(const std::vector<std::string>& words);

struct ProgramOptions {
  std::string_view input;
  std::chrono::seconds patience{};  ///< It is killed after this, unless that is zero,
  std::stop_token stop;             ///< or when this is asked to stop.
};

struct ProgramResult {
  int status = -1;
  std::string out;
  std::string err;
};

/// Runs a program from the PATH, with no shell. If it cannot start or finish, the status is -1 and `err` says why.
ProgramResult run_captured(const std::vector<std::string>& words, const ProgramOptions& options = {});

}  // namespace redcause
