#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "base/folder.hpp"

namespace redcause {

/// Says which files below a folder may have changed. Where inotify cannot tell, it lists them all now and then.
class FolderWatch {
public:
  /// `appended` is true if the file was only written to, as opposed to made, closed, moved or removed.
  using Sink = std::function<void(const std::filesystem::path& relative, bool appended)>;

  explicit FolderWatch(const Folder& folder);

  /// Readable when `drain` has news; -1 if there is no inotify.
  [[nodiscard]] int descriptor() const { return m_inotify.get(); }
  void drain(const Sink& sink);
  /// Call every second or so. It lists every file at first, and again whenever events may have been missed.
  void poll(const Sink& sink);

private:
  void list(const std::filesystem::path& top, const Sink& sink);
  void watch(const std::filesystem::path& relative);
  void fall_back_on_polling(std::string_view why);

  const Folder& m_folder;
  Descriptor m_inotify;
  std::map<int, std::filesystem::path> m_watches;
  bool m_missed_events = true;
  bool m_warned = false;
  std::chrono::steady_clock::time_point m_next_listing;
};

}  // namespace redcause
