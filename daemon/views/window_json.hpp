#pragma once

#include <map>

#include <boost/json/object.hpp>

#include "store/windows.hpp"
#include "views/owners.hpp"

namespace redcause {

/// An RFC 3339 time, or null for 0.
boost::json::value time_or_null(Time time);

/// The window that explains an upstream failure, as it stands now.
std::optional<Window> window_behind(Database& db, std::string_view repo, const JudgedFailure& judged);

/// Windows as docs/api.md describes them. Use one no longer than its transaction.
class WindowWriter {
public:
  explicit WindowWriter(Database& db) : m_db{db}, m_owners{db} {}

  const boost::json::object& json(const Window& window);
  /// The window that explains an upstream failure, or null. Many verdicts repeat it, so it names only a few jobs.
  boost::json::value behind(std::string_view repo, const JudgedFailure& judged);
  std::vector<std::string> owners_of(const Window& window);

private:
  const Failure& failure_of(const Window& window);

  Database& m_db;
  OwnerFinder m_owners;
  std::map<std::pair<Hash, Position>, boost::json::object> m_written, m_brief;
  std::map<RunKey, std::map<Hash, Failure>> m_failures;
};

}  // namespace redcause
