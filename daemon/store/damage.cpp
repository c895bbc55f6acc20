#include "store/damage.hpp"

#include <mutex>
#include <set>

#include "store/database.hpp"
#include "store/disk.hpp"

namespace redcause {
namespace {

constexpr std::int64_t max_checked_bytes = std::int64_t{512} << 20U;

struct DamagedStores {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
};

DamagedStores& damaged_stores() {
  static DamagedStores stores;
  return stores;
}

}  // namespace

void note_damage(const std::filesystem::path& store) {
  auto& [mutex, paths] = damaged_stores();
  const std::lock_guard lock{mutex};
  paths.insert(store);
}

bool is_damaged(const std::filesystem::path& store) {
  auto& [mutex, paths] = damaged_stores();
  const std::lock_guard lock{mutex};
  return paths.contains(store);
}

void look_for_damage(const std::filesystem::path& store) try {
  if (is_damaged(store) || size_on_disk(store) > max_checked_bytes) return;
  // A connection that is in use may still have the page in its cache.
  Database db{store, Database::Mode::read};
  if (db.value<std::string>("PRAGMA quick_check(1)") != "ok") note_damage(store);
} catch (const std::exception&) {
  if (!is_damaged(store)) throw;
}

}  // namespace redcause
