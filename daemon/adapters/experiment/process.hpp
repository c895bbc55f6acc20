// Runs the command of an experiment, and keeps its output.
#pragma once

#include <chrono>
#include <map>

#include "adapters/experiment/file_trace.hpp"

namespace redcause {

using Seconds = std::chrono::duration<double>;

/// Set for every command that is run as an experiment, which must then neither be reported nor start others.
constexpr const char* in_experiment_variable = "REDCAUSE_IN_EXPERIMENT";
/// Set for a command whose failure its caller will experiment on.
constexpr const char* no_experiments_variable = "REDCAUSE_NO_EXPERIMENTS";

constexpr std::size_t max_output_bytes = std::size_t{256} << 20U;

struct Invocation {
  std::vector<std::string> words;
  std::filesystem::path folder;
  std::map<std::string, std::string> variables;

  /// With this process's folder and variables, but for the daemon's token.
  static Invocation here(std::vector<std::string> words);
};

struct ProcessOptions {
  Seconds limit = Seconds::max();
  /// It is the user's own run: its output goes to standard error too, and what it leaves running stays.
  bool foreground = false;
  FileTrace* trace = nullptr;
};

struct ProcessResult {
  bool passed = false;
  bool timed_out = false;
  bool cut = false;  ///< It printed more than is kept.
  Seconds took{};
  std::string output;
};

/// Thrown once a signal has asked us to stop, so that everything is cleared away first.
struct Interrupted {
  int signal = 0;
};

/// From now on SIGINT, SIGTERM and SIGHUP end the command that is running, and make `run_process` throw Interrupted.
void catch_interrupts();
void throw_if_interrupted();

/// Its input is empty. Throws InputError if it cannot start.
ProcessResult run_process(const Invocation& invocation, const ProcessOptions& options);

}  // namespace redcause
