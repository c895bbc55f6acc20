#include "adapters/experiment/base_cache.hpp"

#include <fstream>

#include "base/codec.hpp"
#include "base/program.hpp"
#include "base/time.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

/// Installed packages and outside services change, and the key cannot see them.
constexpr Time lifetime = day;
constexpr std::size_t max_log_bytes = std::size_t{16} << 20U;

struct CachedRun {
  Time time = 0;
  bool passed = false;
  std::string log;
};
BOOST_DESCRIBE_STRUCT(CachedRun, (), (time, passed, log))

fs::path cache_folder() {
  if (const fs::path named = environment("XDG_CACHE_HOME"); named.is_absolute()) return named / "redcause";
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache/redcause" : fs::path{};
}

/// A shell sets these anew for each command.
bool is_volatile(std::string_view variable) {
  return variable == "_" || variable == "OLDPWD" || variable == "SHLVL";
}

}  // namespace

BaseCache::BaseCache(const std::string& base, const Invocation& command, const std::string& setup)
    : m_folder{cache_folder()}, m_key{hash_of(base, hash_of(setup, hash_of(command.folder.native())))} {
  for (const auto& word : command.words) m_key = hash_of(word, m_key);
  for (const auto& [name, value] : command.variables) {
    if (!is_volatile(name)) m_key = hash_of(name, hash_of(value, m_key));
  }
  std::error_code error;
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::seconds{lifetime};
  for (const auto& entry : fs::directory_iterator{m_folder, error}) {
    if (entry.path().extension() == ".jsonl" && entry.last_write_time(error) < oldest) fs::remove(entry, error);
  }
}

fs::path BaseCache::file_for(Hash variant) const {
  return m_folder.empty() ? fs::path{} : m_folder / (to_hex(hash_of(variant, m_key)) + ".jsonl");
}

std::vector<Trial> BaseCache::load(Hash variant, Matcher& matcher) const {
  std::vector<Trial> trials;
  std::ifstream file{file_for(variant)};
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  for (std::string line; std::getline(file, line);) {
    // A kill may have cut a line short.
    json::error_code error;
    const auto value = json::parse(line, error, {}, options);
    if (error) continue;
    CachedRun run;
    decode(value, run);
    if (now() - run.time < lifetime)
      trials.emplace_back(matcher, ProcessResult{.passed = run.passed, .output = run.log});
  }
  return trials;
}

void BaseCache::add(Hash variant, const Trial& trial) const {
  if (!trial.doubt.empty() || !trial.missing_file.empty() || trial.log.size() > max_log_bytes) return;
  std::error_code error;
  fs::create_directories(m_folder, error);
  fs::permissions(m_folder, fs::perms::owner_all, error);
  if (error) return;
  std::ofstream{file_for(variant), std::ios::app} << '\n' << pack(CachedRun{now(), trial.passed, trial.log});
}

}  // namespace redcause
