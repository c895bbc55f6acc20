#include "scan/source/tail.hpp"

#include <algorithm>
#include <array>

#include <sys/resource.h>
#include <unistd.h>

#include "base/error.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t fingerprint_bytes = 256;
constexpr std::size_t read_bytes = std::size_t{64} << 10U;

std::size_t overlap_at(std::int64_t offset) {
  return std::min(static_cast<std::size_t>(offset), fingerprint_bytes);
}

Hash fingerprint(std::string_view before) {
  return before.empty() ? 0 : hash_of(before.substr(before.size() - std::min(before.size(), fingerprint_bytes)));
}

std::string_view read_at(const Descriptor& file, std::int64_t offset, char* to, std::size_t size) {
  const auto count = ::pread(file.get(), to, size, offset);
  if (count < 0) throw InputError{with_errno("cannot read the log")};
  return {to, static_cast<std::size_t>(count)};
}

Hash fingerprint_at(const Descriptor& file, std::int64_t offset) {
  std::array<char, fingerprint_bytes> bytes{};
  const auto overlap = overlap_at(offset);
  return fingerprint(read_at(file, offset - static_cast<std::int64_t>(overlap), bytes.data(), overlap));
}

std::int64_t inode_of(const Descriptor& file) {
  return static_cast<std::int64_t>(status_of(file).st_ino);
}

/// Skips a hole. A huge sparse file is free to make, and reading through it would hold up every other log.
std::int64_t end_of_hole(const Descriptor& file, std::int64_t from) {
  const auto size = status_of(file).st_size;
  const auto data = ::lseek(file.get(), from, SEEK_DATA);
  return std::max<std::int64_t>(from, data < 0 && errno == ENXIO ? size : data);
}

bool holds_bytes(const Descriptor& file, TailPosition position) {
  return fingerprint_at(file, position.offset) == position.before;
}

/// Descriptors are given out lowest first. The highest are left to connections and the store.
bool is_scarce(const Descriptor& file) {
  static const auto first_reserved = [] {
    constexpr rlim_t reserved = 2048;
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur - std::min(files.rlim_cur / 2, reserved);
  }();
  return std::cmp_greater_equal(file.get(), first_reserved);
}

bool is_rotation_of(std::string_view name, std::string_view other) {
  return other.size() > name.size() && other.starts_with(name) &&
         other.find_first_not_of("0123456789.-_", name.size()) == std::string_view::npos;
}

}  // namespace

Tail::Tail(const Folder& folder, fs::path name, TailPosition from, std::int64_t start_offset)
    : m_folder{folder}, m_name{std::move(name)}, m_at{from}, m_start_offset{start_offset} {}

bool Tail::holds(const Folder& folder, const fs::path& name, TailPosition position) {
  const auto file = folder.open(name);
  return file && holds_bytes(file, position);
}

std::string_view Tail::read(std::string& buffer, bool thorough) {
  const auto bytes = read_next(buffer, thorough);
  // Close the file when descriptors are scarce, unless it was rotated: it would take a folder listing to find it again.
  if (is_scarce(m_file) && holds(m_folder, m_name, m_at)) m_file = {};
  return bytes;
}

std::string_view Tail::read_next(std::string& buffer, bool thorough) {
  for (;;) {
    if (const auto bytes = m_file ? read_on(buffer) : std::nullopt) {
      if (bytes->empty() && !m_caught_up) continue;
      if (!bytes->empty() || !thorough || !move_to_successor()) return *bytes;
    } else if (!find_position()) {
      start(m_folder.open(m_name));
      // The rest of the half-written line is gone, and must not be taken from the next.
      if (std::exchange(m_mid_line, false)) {
        m_caught_up = false;
        return "\n";
      }
      if (!m_file) return {};
    }
  }
}

/// Nothing if the file no longer holds what was read from it.
std::optional<std::string_view> Tail::read_on(std::string& buffer) {
  const auto overlap = overlap_at(m_at.offset);
  buffer.resize(fingerprint_bytes + read_bytes);
  const auto all =
      read_at(m_file, m_at.offset - static_cast<std::int64_t>(overlap), buffer.data(), overlap + read_bytes);
  if (all.size() < overlap || fingerprint(all.substr(0, overlap)) != m_at.before) return std::nullopt;
  auto bytes = all.substr(overlap);
  m_caught_up = bytes.size() < read_bytes;
  m_at.offset += std::ssize(bytes);
  m_at.before = fingerprint(all);
  // A writer that does not append leaves NULs in place of what was truncated.
  if (m_in_hole) bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  if (bytes.empty() && !m_caught_up) {
    m_at.offset = end_of_hole(m_file, m_at.offset);
    m_at.before = fingerprint_at(m_file, m_at.offset);
  }
  if (bytes.empty()) return bytes;
  m_in_hole = m_at.with_rotated = false;
  m_mid_line = bytes.back() != '\n';
  return bytes;
}

bool Tail::find_position() {
  if (m_at.offset == 0) {
    if (m_at.with_rotated && has_compressed_rotation()) m_lost_its_place = true;
    if (m_at.inode == 0) return m_at.with_rotated && start_at_oldest();
    if (const auto named = m_folder.open(m_name); named && inode_of(named) == m_at.inode) return false;
  } else if (auto named = m_folder.open(m_name); named && inode_of(named) == m_at.inode && holds_bytes(named, m_at)) {
    m_file = std::move(named);
    return true;
  }
  auto files = generations();
  std::ranges::stable_partition(files, [&](const Descriptor& file) { return inode_of(file) != m_at.inode; });
  std::ranges::reverse(files);
  const auto found = std::ranges::find_if(files, [&](const Descriptor& file) {
    return m_at.offset > 0 ? holds_bytes(file, m_at) : inode_of(file) == m_at.inode;
  });
  if (found == files.end()) {
    // A file that was open and read to its end has lost nothing that could be known of.
    const bool was_behind = !m_file || !m_caught_up;
    const auto named = m_folder.open(m_name);
    const bool is_rewritten_for_us = m_at.offset == m_start_offset && named && inode_of(named) == m_at.inode;
    if (was_behind && !is_rewritten_for_us) m_lost_its_place = true;
    return false;
  }
  m_file = std::move(*found);
  m_at.inode = inode_of(m_file);
  m_caught_up = false;
  return true;
}

bool Tail::has_compressed_rotation() const {
  if (!m_folder.open(m_name)) return false;
  // With `delaycompress`, the second rotation is the first that is compressed.
  for (const auto* number : {".1", ".2"}) {
    for (const auto* format : {".gz", ".zst", ".xz", ".bz2"}) {
      if (m_folder.open(m_name.native() + number + format)) return true;
    }
  }
  return false;
}

bool Tail::start_at_oldest() {
  // Listing a large folder for each new log would be quadratic, and a log's first rotation is always there.
  if (!m_folder.open(m_name.native() + ".1")) return false;
  auto files = generations();
  if (files.empty()) return false;
  start(std::move(files.front()));
  m_caught_up = false;
  return true;
}

bool Tail::move_to_successor() {
  auto named = m_folder.open(m_name);
  if (!named || inode_of(named) == m_at.inode) return false;
  auto files = generations();
  auto own = std::ranges::find(files, m_at.inode, inode_of);
  if (own != files.end() && own + 1 != files.end()) {
    named = std::move(own[1]);
    // The writer goes on with the renamed file until it is told to reopen.
    if (own + 2 == files.end() && status_of(named).st_size == 0) return false;
  } else if (m_at.offset > 0 && holds_bytes(named, m_at)) {
    // The log was replaced by a longer copy of itself.
    m_file = std::move(named);
    m_at.inode = inode_of(m_file);
    return true;
  }
  if (status_of(m_file).st_size <= m_at.offset) start(std::move(named));
  return true;
}

void Tail::start(Descriptor file) {
  m_file = std::move(file);
  m_at = {.inode = m_file ? inode_of(m_file) : 0, .with_rotated = m_at.with_rotated};
  m_start_offset = 0;
  m_in_hole = m_caught_up = true;
}

/// The rotated files, oldest first, and then the one under the name.
std::vector<Descriptor> Tail::generations() const {
  std::vector<std::tuple<fs::file_time_type, std::string>> rotated;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator{(m_folder.path() / m_name).parent_path(), error}) {
    auto name = entry.path().filename().native();
    if (is_rotation_of(m_name.filename().native(), name) && is_regular_file(entry.symlink_status(error))) {
      rotated.emplace_back(entry.last_write_time(error), std::move(name));
    }
  }
  // To go on without the listing could skip a rotated file.
  if (error == std::errc::too_many_files_open || error == std::errc::too_many_files_open_in_system) {
    throw InputError{"cannot list the log's folder: " + error.message()};
  }
  // Of two that were written in the same instant, NAME.log.2 is older than NAME.log.1.
  std::ranges::sort(rotated, std::greater{}, [](const auto& one) { return std::get<1>(one); });
  std::ranges::stable_sort(rotated, {}, [](const auto& one) { return std::get<0>(one); });
  rotated.emplace_back(fs::file_time_type{}, m_name.filename());
  std::vector<Descriptor> files;
  for (const auto& [time, name] : rotated) {
    if (auto file = m_folder.open(m_name.parent_path() / name)) files.push_back(std::move(file));
  }
  return files;
}

std::optional<TailPosition> Tail::position(std::int64_t back) const {
  if (back == 0) return m_at;
  const auto reopened = m_file ? Descriptor{} : m_folder.open(m_name);
  const auto& file = m_file ? m_file : reopened;
  if (!file || back > m_at.offset) return std::nullopt;
  const TailPosition earlier{m_at.offset - back, fingerprint_at(file, m_at.offset - back), m_at.inode};
  return holds_bytes(file, m_at) ? std::optional{earlier} : std::nullopt;
}

}  // namespace redcause
