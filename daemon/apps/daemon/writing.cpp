#include "apps/daemon/writing.hpp"

#include <fmt/core.h>

#include "adapters/clone/clones.hpp"
#include "adapters/jenkins/home.hpp"
#include "service/upkeep/upkeep.hpp"

namespace redcause {
namespace {

WriteLock lock_store(const std::string& path, const std::string& socket) {
  auto lock = WriteLock::try_take(path, socket);
  if (!lock) throw StoreError{fmt::format("{}: another redcause is writing this store", path)};
  // Starting is retried while the store is unwritable, so fail here, before the costly compiling of patterns.
  keep_readable(*open_for_writing(path, *lock));
  return std::move(*lock);
}

}  // namespace

Writing::Writing(const Config& config, const std::string& socket, std::function<void()> on_commit)
    : service{config, lock_store(config.db, socket), std::move(on_commit)},
      follower{service},
      jenkins{jenkins::follow_home(service)},
      clones{follow_clones(service)},
      upkeep{start_upkeep(service)} {
  service.writer().write([](Engine& engine) { keep_readable(engine.db()); });
}

}  // namespace redcause
