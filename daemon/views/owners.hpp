// Who owns a failure, by its repository's CODEOWNERS.
#pragma once

#include <map>
#include <memory>

#include <boost/json/object.hpp>

#include "model/failure.hpp"
#include "model/owners_file.hpp"
#include "store/database.hpp"

namespace redcause {

class OwnerMatcher;

/// Use one no longer than its transaction, and on one thread.
class OwnerFinder {
public:
  explicit OwnerFinder(Database& db) : m_db{db} {}

  /// Reads only the failure's `file` and `subject`.
  std::vector<std::string> of(const std::string& repo, const Failure& failure);

private:
  Database& m_db;
  std::map<std::string, std::shared_ptr<OwnerMatcher>> m_matchers;
};

/// `wanted` may lack its @ and differ in case. "none" asks for what nobody owns, and an empty one for everything.
bool is_owned_by(const std::vector<std::string>& owners, std::string_view wanted);

boost::json::array names_json(const std::vector<std::string>& names);

/// The answer of `GET /v1/owners`, with the owners of these paths.
boost::json::object owners_json(const OwnersFile& file, const std::vector<std::string_view>& paths);

}  // namespace redcause
