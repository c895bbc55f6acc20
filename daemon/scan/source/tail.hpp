#pragma once

#include <optional>
#include <string>

#include <boost/describe/class.hpp>

#include "base/folder.hpp"

namespace redcause {

/// A place in a file. It is known by the bytes before it, since files regrow and inodes are reused.
struct TailPosition {
  std::int64_t offset = 0;
  Hash before = 0;
  std::int64_t inode = 0;
  bool with_rotated = false;  ///< Also read the file's rotated forms, oldest first. Cleared by the first read.
};
BOOST_DESCRIBE_STRUCT(TailPosition, (), (offset, before, inode, with_rotated))

/// Reads one growing log across rotation and truncation, and across restarts.
///
/// A rotated file (NAME.log.1, NAME.log-DATE) is read to its end before its successors, and so is the copy of a
/// truncated one. Bytes that were truncated away unread, with no such copy, are lost. Errors are InputErrors.
/// Where descriptors run short, the file is closed between reads, and found again as after a restart.
class Tail {
public:
  /// The bytes before `start_offset` belong to an earlier log. Until more are read, truncating them loses nothing.
  Tail(const Folder& folder, std::filesystem::path name, TailPosition from, std::int64_t start_offset = 0);

  /// The next bytes, in `buffer`; empty if there are none for now. Only a `thorough` read notices a rotation.
  std::string_view read(std::string& buffer, bool thorough);
  /// Whether the last read reached the end of its file.
  [[nodiscard]] bool caught_up() const { return m_caught_up; }
  /// Whether bytes that it had yet to read may be gone: deleted, truncated away or compressed.
  [[nodiscard]] bool lost_its_place() const { return m_lost_its_place; }
  /// The place `back` bytes before the next read, if that is in the current file.
  [[nodiscard]] std::optional<TailPosition> position(std::int64_t back = 0) const;

  /// Whether the file under the name still holds this place.
  static bool holds(const Folder& folder, const std::filesystem::path& name, TailPosition position);

private:
  std::string_view read_next(std::string& buffer, bool thorough);
  std::optional<std::string_view> read_on(std::string& buffer);
  bool find_position();
  [[nodiscard]] bool has_compressed_rotation() const;
  bool start_at_oldest();
  bool move_to_successor();
  void start(Descriptor file);
  [[nodiscard]] std::vector<Descriptor> generations() const;

  const Folder& m_folder;
  std::filesystem::path m_name;
  Descriptor m_file;
  TailPosition m_at;
  std::int64_t m_start_offset;
  bool m_mid_line = false;
  bool m_in_hole = false;
  bool m_lost_its_place = false;
  bool m_caught_up = true;
};

}  // namespace redcause
