#include "store/backup.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/journal.hpp"
#include "base/time.hpp"
#include "store/disk.hpp"
#include "store/fleet/outbox.hpp"
#include "store/open.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::array side_files{"-wal", "-shm", "-journal"};

void sync(const fs::path& path) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file || ::fsync(file.get()) != 0) throw StoreError{with_errno("cannot write " + path.native())};
}

/// A checked copy of a store, beside the place that it is meant for. It is removed unless it has been put there.
class Copy {
public:
  Copy(const fs::path& store, const fs::path& place) : m_place{absolute(place)} {
    if (!is_regular_file(store)) throw InputError{store.native() + ": there is no store here"};
    // An older format stays as it is, so that the release which wrote it can read the copy.
    Database source{store, Database::Mode::read};
    if (format_of(source) == 0) throw InputError{store.native() + ": not a redcause store"};
    m_file.path = m_place.native() + ".unfinished-XXXXXX";
    if (!Descriptor{::mkstemp(m_file.path.data())}) {
      m_file.path.clear();
      throw InputError{with_errno("cannot write " + place.native())};
    }
    try {
      // Unlike a copy of the pages, this leaves out the free ones.
      source.run("VACUUM INTO ?", m_file.path);
    } catch (const StoreError& error) {
      throw StoreError{fmt::format("cannot write {} from {}", place.native(), error.what())};
    }
    const auto finding = Database{path(), Database::Mode::read}.value<std::string>("PRAGMA integrity_check(1)");
    if (finding != "ok") throw StoreError{fmt::format("{}: is damaged: {}", store.native(), finding.value_or(""))};
  }

  [[nodiscard]] const std::string& path() const { return m_file.path; }

  void put_in_place() {
    sync(path());
    fs::rename(path(), m_place);
    sync(m_place.parent_path());
  }

private:
  struct Temporary {
    std::string path;

    ~Temporary() { ::unlink(path.c_str()); }
  };

  fs::path m_place;
  Temporary m_file;
};

/// If root restores a store, the file must belong to the folder's owner, or the service could not write it.
void give_to_folder_owner(const fs::path& file) {
  struct stat folder{};
  if (::geteuid() != 0 || ::stat(file.parent_path().c_str(), &folder) != 0) return;
  if (::lchown(file.c_str(), folder.st_uid, folder.st_gid) != 0) throw StoreError{with_errno(file.native())};
}

/// Carries the outbox over to the restored store, since it may hold acknowledged facts that no hub has yet.
void keep_unsent_facts(const fs::path& replaced, Database& restored) try {
  Database old{replaced, Database::Mode::read};
  if (format_of(old) != format_of(restored) || read_meta(old, "fleet_role") == 0) return;
  Transaction transaction{restored};
  copy_outbox(old, restored);
  transaction.commit();
} catch (const std::exception& error) {
  journal(fmt::format("cannot look for facts that a fleet has yet to get: {}", error.what()));
}

}  // namespace

void back_up(const fs::path& store, const fs::path& to, bool replace) {
  if (is_directory(to) || !to.has_filename())
    throw InputError{fmt::format("\"{}\": name a file for the backup", to.native())};
  const auto target = weakly_canonical(absolute(to)).native();
  const auto own = weakly_canonical(absolute(store)).native();
  const auto is_target = [&](const char* side) { return target == own + side; };
  if (is_target("") || is_target("-lock") || std::ranges::any_of(side_files, is_target)) {
    throw InputError{to.native() + ": this file is a part of the store itself"};
  }
  if (exists(to) && !is_regular_file(to)) throw InputError{to.native() + ": not a regular file"};
  if (exists(to) && !replace) throw InputError{to.native() + ": exists already; --force replaces it"};
  if (size_on_disk(target + "-wal") > 0) {
    throw InputError{to.native() + ": is a store that is in use; `redcause restore` replaces one"};
  }
  Copy{store, target}.put_in_place();
}

fs::path restore(const fs::path& backup, const fs::path& store) {
  const auto place = weakly_canonical(absolute(store));
  const auto lock = WriteLock::try_take(place);
  if (!lock) throw StoreError{store.native() + ": is in use; stop the daemon first"};
  give_to_folder_owner(place.native() + "-lock");
  Copy copy{backup, place};
  {
    Database db{copy.path(), Database::Mode::write};
    // Readers of the stream hold ids that the backup has not reached, and must not take new events for those.
    db.run("INSERT INTO stream VALUES (?, 'reset', '', '{}')", std::max(last_stream_id(db) + 1, now() * 1000));
    erase_stream(db);
    if (exists(place)) keep_unsent_facts(place, db);
  }
  give_to_folder_owner(copy.path());

  // A write-ahead log that stayed would be replayed into the backup, and damage it.
  const auto aside = place.native() + format_time(now(), ".replaced-%Y%m%d-%H%M%S");
  if (fs::exists(aside)) throw StoreError{aside + ": exists already"};
  const bool replaces = exists(place);
  if (replaces) fs::rename(place, aside);
  for (const auto* side : side_files) {
    if (fs::exists(place.native() + side)) fs::rename(place.native() + side, aside + side);
  }
  copy.put_in_place();
  return replaces ? aside : "";
}

}  // namespace redcause
