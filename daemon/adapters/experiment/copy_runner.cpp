#include "adapters/experiment/copy_runner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/experiment/leaks.hpp"
#include "base/error.hpp"
#include "model/verdict.hpp"

namespace redcause {
namespace {

std::string last_line(std::string_view text) {
  text = trim(text);
  return backticked(text.substr(text.rfind('\n') + 1));
}

}  // namespace

CopyRunner::CopyRunner(const Checkout& checkout, const Difference& difference, std::string setup, Matcher& matcher)
    : m_checkout{checkout}, m_difference{difference}, m_setup{std::move(setup)}, m_matcher{matcher}, m_copy{checkout} {}

void CopyRunner::move_to(const std::string& commit) {
  start_at(commit, false);
}

void CopyRunner::move_to_change() {
  start_at(m_checkout.commit_named("HEAD", "the change"), true);
  m_copy.take_files(m_difference.uncommitted);
}

void CopyRunner::start_at(const std::string& commit, bool holds_change) {
  m_copy.reset(commit);
  // Take the time from a file, since file times run a little behind the system's clock.
  if (m_copied_at == decltype(m_copied_at){}) m_copied_at = last_write_time(m_copy.root() / ".git/HEAD");
  m_holds_change = holds_change;
  m_needs_setup = !m_setup.empty();
  m_traces.clear();
  if (m_setup.empty() && (holds_change || first_dependency_list(m_difference.files).empty())) m_copy.link_packages();
}

Invocation CopyRunner::in_copy(const Invocation& command) const {
  auto invocation = command;
  for (const auto& folder : m_python_folders) {
    auto& path = invocation.variables["PYTHONPATH"];
    path.insert(0, path.empty() ? folder : folder + ':');
  }
  return m_copy.moved_here(std::move(invocation));
}

ProcessResult CopyRunner::run_in_copy(const Invocation& command, Seconds limit) {
  try {
    auto result =
        run_process(in_copy(command), {.limit = limit, .trace = m_holds_change ? nullptr : &m_traces.emplace_back()});
    result.output = m_copy.moved_back(result.output);
    return result;
  } catch (const InputError& error) {
    return {.output = m_copy.moved_back(error.what()) + '\n'};
  }
}

Trial CopyRunner::run(const Invocation& command, Seconds limit) {
  Seconds setup_took{};
  if (m_needs_setup) {
    Trial setup{m_matcher, run_in_copy({{"sh", "-c", m_setup}, command.folder, command.variables}, limit)};
    if (!setup.passed) {
      setup.doubt = fmt::format("did not start, since its `--setup` failed with {}", last_line(setup.log));
      setup.failures.clear();
      return setup;
    }
    m_needs_setup = false;
    setup_took = setup.took;
  }
  Trial trial{m_matcher, run_in_copy(command, limit)};
  trial.took += setup_took;
  if (trial.passed || m_holds_change || !trial.doubt.empty()) return trial;

  trial.missing_file = find_missing_file(m_checkout, m_difference, m_traces.back(), m_copy.root());
  const auto leak = find_leak(m_checkout, m_difference, {m_traces, m_copy.root(), m_copied_at, !m_setup.empty()});
  const auto folder = leak ? python_import_folder(m_checkout, *leak).native() : "";
  if (!folder.empty() && std::ranges::count(m_python_folders, folder) == 0) {
    m_python_folders.push_back(folder);
    m_traces.pop_back();
    return run(command, limit);
  }
  const auto dependencies = m_setup.empty() ? first_dependency_list(m_difference.files) : "";
  trial.leaked = leak.has_value();
  if (leak) {
    trial.doubt = leak->what + "; have the command or `--setup` build and install all that it uses";
  } else if (!dependencies.empty()) {
    trial.doubt = fmt::format("had no packages of its own, although {} differs there; install them with `--setup`",
                              backticked(dependencies));
  }
  return trial;
}

}  // namespace redcause
