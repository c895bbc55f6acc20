#include "service/upkeep/leftovers.hpp"

#include "store/live_logs.hpp"
#include "store/retention/days.hpp"
#include "store/retention/unused.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t rows_per_step = 500;
constexpr int newest_receipts = 4096;

template <class Key, class Remove>
void remove_each(Writer& writer, const std::vector<Key>& keys, const std::stop_token& stop, Remove remove) {
  for (std::span rest{keys}; !rest.empty() && !stop.stop_requested();) {
    const auto some = rest.first(std::min(rest.size(), rows_per_step));
    rest = rest.subspan(some.size());
    const auto task = [&](Engine& engine) {
      for (const auto& key : some) remove(engine.db(), key);
      lower_cutoffs(engine.db());
    };
    // The engine caches which lists and pattern sets the store has.
    writer.write_alone(task, [](Engine& engine, const Engine::Changes&) {
      engine.reset_caches();
      return true;
    });
  }
}

/// Old growing logs that nothing is left to end, and ended ones whose files went unnoticed, as in a polled folder.
std::vector<NamedLiveLog> unfollowed_logs(Database& db, const Config& config, LogId last_log) {
  auto watched = config.watch;
  std::error_code error;
  for (auto& path : watched) path = fs::weakly_canonical(path, error) / "";
  const auto is_followed = [&](const std::string& name) {
    if (name.starts_with(jenkins_log_prefix)) return !config.jenkins_home.empty();
    return !name.starts_with('/') ||
           std::ranges::any_of(watched, [&](const auto& top) { return name.starts_with(top); });
  };
  const auto is_gone = [&](const std::string& path) { return !fs::exists(path, error) && !error; };
  std::vector<NamedLiveLog> found;
  for (const auto& one : live_logs_up_to(db, last_log)) {
    const auto& [name, row] = one;
    if (row.log != 0 ? !is_followed(name)
                     : name.starts_with('/') && is_gone(name + ".log") && is_gone(name + ".json")) {
      found.push_back(one);
    }
  }
  // Uploads leave a receipt, which matters for only a few minutes.
  std::ranges::move(old_upload_receipts(db, newest_receipts), std::back_inserter(found));
  return found;
}

void forget_unless_changed(Database& db, const NamedLiveLog& seen) {
  const auto& [name, row] = seen;
  if (load_live_log(db, name).checkpoint == row.checkpoint) delete_log(db, end_live_log(db, name, {}));
}

}  // namespace

void prune_leftovers(Service& service, Database& reader, LogId last_log, const std::stop_token& stop) {
  auto& writer = service.writer();
  remove_each(writer, unfollowed_logs(reader, *service.config(), last_log), stop, forget_unless_changed);

  writer.write([](Engine& engine) { start_noting_reuse(engine.db()); });
  const auto leftovers = find_unused_rows(reader, last_log, stop);
  remove_each(writer, leftovers.logs, stop, delete_log);
  remove_each(writer, leftovers.hash_lists, stop, delete_hash_list_unless_reused);
  remove_each(writer, leftovers.pattern_sets, stop, delete_pattern_set_unless_reused);
  writer.write([](Engine& engine) { stop_noting_reuse(engine.db()); });
}

}  // namespace redcause
