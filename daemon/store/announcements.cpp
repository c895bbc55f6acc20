#include "store/announcements.hpp"

namespace redcause {

std::vector<Announcement> announcements(Database& db, std::string_view repo, std::int64_t pr, std::int64_t limit) {
  auto rows = db.query(
      "SELECT r.key, s.data FROM stream s CROSS JOIN runs r ON (r.repo, r.id) = (s.repo, s.data ->> 'run')"
      " WHERE s.type = 'failure' AND s.repo = ? AND r.pr = ? AND r.conclusion IS NULL ORDER BY s.id DESC LIMIT ?",
      repo, pr, limit);
  std::vector<Announcement> all;
  for (Announcement one; rows.next(one.run, one.data);) all.push_back(one);
  return all;
}

}  // namespace redcause
