#include "store/in_memory.hpp"

#include "embedded_migrations.hpp"

namespace redcause {

std::unique_ptr<Database> open_in_memory() {
  auto db = std::make_unique<Database>(std::filesystem::path{}, Database::Mode::write);
  for (const auto& migration : embedded_migrations()) db->script(std::string{migration.bytes});
  return db;
}

}  // namespace redcause
