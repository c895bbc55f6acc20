#include "service/api/owner_routes.hpp"

#include "store/facts.hpp"
#include "store/owners.hpp"
#include "views/owners.hpp"

namespace redcause {

Response get_owners(const Request& request, Context& context) {
  const auto known = repositories(context.db);
  const auto repo = known.size() == 1 && request.text("repo").empty() ? known.front() : request.required_text("repo");
  const auto paths = request.text("paths");
  return {.json =
              owners_json(load_owners_file(context.db, repo).value_or(OwnersFile{.repo = repo}), split(paths, "\n"))};
}

}  // namespace redcause
