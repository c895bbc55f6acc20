#pragma once

#include "base/latest.hpp"
#include "service/engine/allowance.hpp"
#include "service/engine/writer.hpp"
#include "store/open.hpp"

namespace redcause {

/// A store that this process may write, with the patterns for its logs. Any thread may use it.
class Service {
public:
  /// `on_commit` is called on the writer's thread after each commit. Throws InputError.
  Service(Config config, WriteLock lock, std::function<void()> on_commit = {});

  [[nodiscard]] std::shared_ptr<const Config> config() const { return m_config.load(); }
  [[nodiscard]] std::shared_ptr<const PatternCatalog> patterns() const { return m_patterns.load(); }
  [[nodiscard]] Writer& writer() { return m_writer; }
  [[nodiscard]] Allowances& allowances() { return m_allowances; }
  /// Takes the patterns, repositories and users of a new configuration. If it throws, the old ones stay.
  void reload(Config config);

  /// Stores and judges JSON Lines, all or none, and returns how many there were. Throws InputError, naming the line.
  /// `allow` sees each event's repository, and throws to refuse.
  std::int64_t add_events(std::string_view lines, Trust sender,
                          const std::function<void(const std::string&)>& allow = {});

private:
  WriteLock m_lock;
  Latest<Config> m_config;
  Latest<PatternCatalog> m_patterns;
  Allowances m_allowances;
  std::unique_ptr<Database> m_db;
  Writer m_writer;
};

/// For an event from another user, who must not make the daemon read a file. Throws InputError.
Event parse_sent_event(std::string_view text, Trust sender);

}  // namespace redcause
