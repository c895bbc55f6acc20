#include "base/folder_watch.hpp"

#include <array>
#include <cstring>

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/counters.hpp"
#include "base/journal.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

/// Writes from other machines raise no events on these.
bool is_remote(const fs::path& path) {
  struct statfs status{};
  if (::statfs(path.c_str(), &status) != 0) return false;
  const auto type = static_cast<std::uint32_t>(status.f_type);
  return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC || type == CEPH_SUPER_MAGIC ||
         type == FUSE_SUPER_MAGIC || type == V9FS_MAGIC;
}

}  // namespace

FolderWatch::FolderWatch(const Folder& folder)
    : m_folder{folder}, m_inotify{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)} {}

void FolderWatch::drain(const Sink& sink) {
  alignas(inotify_event) std::array<char, std::size_t{64} << 10U> bytes;
  const auto size = ::read(m_inotify.get(), bytes.data(), bytes.size());
  for (std::int64_t offset = 0; offset < size;) {
    const auto* start = bytes.data() + offset;
    const auto* event = reinterpret_cast<const inotify_event*>(start);
    offset += static_cast<std::int64_t>(sizeof(inotify_event) + event->len);
    if ((event->mask & IN_Q_OVERFLOW) != 0) m_missed_events = true;
    const auto found = m_watches.find(event->wd);
    if (found == m_watches.end()) continue;
    if (event->len == 0) {
      // The folder itself may be made anew, and nothing above it is watched.
      m_missed_events = m_missed_events || found->second.empty();
      if ((event->mask & IN_IGNORED) != 0) m_watches.erase(found);
    } else if ((event->mask & IN_ISDIR) == 0) {
      sink(found->second / event->name, event->mask == IN_MODIFY);
    } else if ((event->mask & (IN_CREATE | IN_MOVED_TO | IN_ATTRIB)) != 0) {
      list(found->second / event->name, sink);
    }
  }
}

void FolderWatch::poll(const Sink& sink) {
  const auto start = std::chrono::steady_clock::now();
  if (!m_missed_events || start < m_next_listing) return;
  m_missed_events = false;
  list({}, sink);
  // Listing a large folder must take only a small share of the time.
  m_next_listing = start + 100 * (std::chrono::steady_clock::now() - start);
}

void FolderWatch::list(const fs::path& top, const Sink& sink) {
  for (std::vector folders{top}; !folders.empty();) {
    const auto folder = std::move(folders.back());
    folders.pop_back();
    // Files may appear at any moment, so the watch comes before the listing.
    watch(folder);
    std::error_code error;
    for (fs::directory_iterator entry{m_folder.path() / folder, error}; !error && entry != fs::directory_iterator{};
         entry.increment(error)) {
      std::error_code gone;
      auto relative = folder / entry->path().filename();
      if (!entry->is_symlink(gone) && entry->is_directory(gone)) {
        folders.push_back(std::move(relative));
      } else {
        sink(relative, false);
      }
    }
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
      fall_back_on_polling(fmt::format("{}: {}", (m_folder.path() / folder).native(), error.message()));
    }
  }
}

void FolderWatch::watch(const fs::path& relative) {
  constexpr std::uint32_t events =
      IN_MODIFY | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_MOVE_SELF;
  const auto path = relative.empty() ? m_folder.path() : m_folder.path() / relative;
  const int watch = ::inotify_add_watch(m_inotify.get(), path.c_str(), events | IN_ONLYDIR | IN_DONT_FOLLOW);
  if (watch >= 0) {
    m_watches[watch] = relative;
    if (is_remote(path)) fall_back_on_polling(path.native() + " is on a network file system");
  } else if (errno == ENOSPC || !m_inotify) {
    fall_back_on_polling("an inotify limit is reached; raise fs.inotify.max_user_watches and max_user_instances");
  } else if (errno != ENOENT || relative.empty()) {
    fall_back_on_polling(with_errno(path.native()));
  }
}

void FolderWatch::fall_back_on_polling(std::string_view why) {
  m_missed_events = true;
  if (std::exchange(m_warned, true)) return;
  ++counters.polled_folders;
  journal(fmt::format("polling {}: {}", m_folder.path().native(), why));
}

}  // namespace redcause
