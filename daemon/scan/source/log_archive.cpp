#include "scan/source/log_archive.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/error.hpp"
#include "scan/match/unreadable.hpp"

namespace redcause {
namespace {

constexpr std::size_t buffer_size = std::size_t{112} << 10U;
constexpr std::size_t tar_signature_at = 257;
constexpr std::size_t longest_signature = tar_signature_at + 5;
constexpr int max_entries = 100'000;
/// Real logs compress 10 to 50 times. An archive past both this size and this ratio is taken for a decompression bomb.
constexpr std::int64_t any_ratio_bytes = std::int64_t{2} << 30U;
constexpr std::int64_t max_ratio = 200;

/// Whether the bytes start gzip, xz, zip, bzip2 or zstd, which can also start with a skippable frame.
bool is_compressed(std::string_view start) {
  const auto from = [&](std::size_t offset) { return start.substr(std::min(start.size(), offset)); };
  return start.starts_with("\x1F\x8B") || start.starts_with("\xFD\x37zX") || start.starts_with("PK\3\4") ||
         from(4).starts_with("1AY&SY") || start.starts_with("\x28\xB5\x2F\xFD") || from(1).starts_with("\x2A\x4D\x18");
}

/// A zip that is empty or was split has other bytes after its "PK".
bool may_be_packed(std::string_view start) {
  return is_compressed(start) || start.starts_with("PK") ||
         start.substr(std::min(start.size(), tar_signature_at)).starts_with("ustar");
}

/// What a file that starts so is, if it can be no log.
std::string_view other_format(std::string_view start) {
  using namespace std::string_view_literals;
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> formats{{
      {"7z\xBC\xAF", "a 7-Zip archive"},
      {"Rar!\x1A", "a RAR archive"},
      {"\x04\x22\x4D\x18", "compressed with LZ4"},
      {"LZIP\x01", "compressed with lzip"},
      {"\x1F\x9D", "compressed with compress"},
      {"%PDF-", "a PDF"},
      {"\177ELF", "a program"},
      {"\xFF\xFE\0\0"sv, "UTF-32"},
      {"\0\0\xFE\xFF"sv, "UTF-32"},
  }};
  const auto found = std::ranges::find_if(formats, [&](const auto& format) { return start.starts_with(format.first); });
  return found == formats.end() ? "" : found->second;
}

}  // namespace

/// Has its own address, which libarchive keeps.
struct LogArchive::File {
  Descriptor descriptor;
  std::size_t filled = 0;
  std::int64_t unpacked = 0;
  std::array<char, buffer_size> buffer;

  /// Reads until it holds `least` bytes or the file ends. Returns false, and sets `errno`, on an error.
  bool fill(std::size_t least) {
    while (filled < least) {
      const auto got = TEMP_FAILURE_RETRY(::read(descriptor.get(), &buffer.at(filled), buffer.size() - filled));
      if (got <= 0) return got == 0;
      filled += static_cast<std::size_t>(got);
    }
    return true;
  }

  static la_ssize_t read_for(archive* reader, void* self, const void** bytes) {
    auto& file = *static_cast<File*>(self);
    *bytes = file.buffer.data();
    if (file.fill(1)) return static_cast<la_ssize_t>(std::exchange(file.filled, 0));
    archive_set_error(reader, errno, "%s", std::generic_category().message(errno).c_str());
    return ARCHIVE_FATAL;
  }
};

void LogArchive::Free::operator()(archive* reader) const {
  archive_read_free(reader);
}

void LogArchive::Free::operator()(File* file) const {
  delete file;
}

LogArchive::LogArchive(const std::filesystem::path& path) : m_name{path.native()}, m_file{new File} {
  m_file->descriptor = open_input(path);
  if (!m_file->fill(longest_signature)) fail();
  if (const auto format = other_format({m_file->buffer.data(), m_file->filled}); !format.empty()) {
    throw InputError{fmt::format("{}: cannot be read: it is {}", m_name, format)};
  }
  // Setting up libarchive takes longer than scanning a small log.
  if (!may_be_packed({m_file->buffer.data(), m_file->filled})) return;
  m_reader.reset(archive_read_new());
  auto* reader = m_reader.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip_streamable(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  if (archive_read_open(reader, m_file.get(), nullptr, File::read_for, nullptr) != ARCHIVE_OK) fail();
}

std::optional<std::string> LogArchive::next() {
  m_decoder = TextDecoder{};
  m_has_read = m_at_end = false;
  if (!m_reader)
    return std::exchange(m_started, true) || m_file->filled == 0 ? std::nullopt : std::optional<std::string>{""};
  for (;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(m_reader.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) fail();
    if (archive_file_count(m_reader.get()) > max_entries) {
      throw InputError{fmt::format("{}: an archive may have at most {} entries", m_name, max_entries)};
    }
    if (archive_format(m_reader.get()) == ARCHIVE_FORMAT_RAW) return "";
    const char* name = archive_entry_pathname_utf8(entry);
    if (archive_entry_filetype(entry) == AE_IFREG) return name != nullptr ? name : "unnamed";
    while (!read_bytes().empty()) continue;  // What is skipped takes time too.
  }
}

std::string_view LogArchive::read() {
  while (!m_at_end) {
    const auto bytes = read_bytes();
    if (m_reader && !std::exchange(m_has_read, true) && (is_compressed(bytes) || !other_format(bytes).empty())) {
      m_notice = unreadable_line(fmt::format("it is {}", is_compressed(bytes) ? "packed twice" : other_format(bytes)));
      while (!read_bytes().empty()) continue;
      m_at_end = true;
      return m_notice;
    }
    m_at_end = bytes.empty();
    if (const auto text = m_at_end ? m_decoder.finish() : m_decoder.decode(bytes); !text.empty()) return text;
  }
  return {};
}

std::string_view LogArchive::read_bytes() {
  if (!m_reader) {
    if (!m_file->fill(1)) fail();
    return {m_file->buffer.data(), std::exchange(m_file->filled, 0)};
  }
  for (;;) {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(m_reader.get(), &bytes, &size, &offset);
    if (status == ARCHIVE_EOF) return {};
    if (status != ARCHIVE_OK) fail();
    m_file->unpacked += static_cast<std::int64_t>(size);
    if (m_file->unpacked > std::max(any_ratio_bytes, max_ratio * archive_filter_bytes(m_reader.get(), -1))) {
      throw InputError{
          fmt::format("{}: unpacks to over {} GiB and over {} times its size; unpack it first if it is a log", m_name,
                      any_ratio_bytes >> 30U, max_ratio)};
    }
    if (size > 0) return {static_cast<const char*>(bytes), size};
  }
}

void LogArchive::fail() const {
  if (!m_reader) throw InputError{with_errno(m_name + ": cannot be read")};
  const char* cause = archive_error_string(m_reader.get());
  throw InputError{
      fmt::format("{}: cannot be read: {}", m_name, cause != nullptr ? cause : "it is damaged or cut short")};
}

std::string read_text(const std::filesystem::path& path, std::size_t limit) {
  std::string text;
  LogArchive archive{path};
  if (!archive.next()) return text;
  for (auto part = archive.read(); !part.empty(); part = archive.read()) {
    text += part;
    if (text.size() > limit) throw InputError{fmt::format("{}: may have at most {} MiB", path.native(), limit >> 20U)};
  }
  if (archive.next()) throw InputError{fmt::format("{}: holds several files, and one is needed here", path.native())};
  return text;
}

}  // namespace redcause
