#include "store/space.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace redcause {
namespace {

std::int64_t pragma(Database& db, std::string_view sql) {
  return db.value<std::int64_t>(sql).value_or(0);
}

}  // namespace

std::int64_t used_bytes(Database& db) {
  return (pragma(db, "PRAGMA page_count") - pragma(db, "PRAGMA freelist_count")) * pragma(db, "PRAGMA page_size");
}

bool has_free_pages(Database& db) {
  return pragma(db, "PRAGMA freelist_count") > 0;
}

bool release_free_pages(Database& db) {
  const auto before = pragma(db, "PRAGMA page_count");
  db.script("PRAGMA incremental_vacuum(1000)");
  return pragma(db, "PRAGMA page_count") < before;
}

void limit_file_size(Database& db, std::int64_t bytes) {
  const auto pages = bytes / db.value<std::int64_t>("PRAGMA page_size").value() + 1;
  db.script(fmt::format("PRAGMA max_page_count = {}", std::min<std::int64_t>(pages, INT32_MAX)));
}

}  // namespace redcause
