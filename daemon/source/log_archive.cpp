#include "source/log_archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "model/error.hpp"

namespace redcause {

void LogArchive::Free::operator()(archive* reader) const {
  archive_read_free(reader);
}

LogArchive::LogArchive(const std::filesystem::path& path)
    : m_name{path.native()}, m_file{open_input(path)}, m_reader{archive_read_new()} {
  auto* reader = m_reader.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_format_zip_streamable(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  if (archive_read_open_fd(reader, m_file.get(), std::size_t{96} << 10U) != ARCHIVE_OK) fail();
}

std::optional<std::string> LogArchive::next() {
  for (;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(m_reader.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) fail();
    if (archive_format(m_reader.get()) == ARCHIVE_FORMAT_RAW) return "";
    const char* name = archive_entry_pathname_utf8(entry);
    if (archive_entry_filetype(entry) == AE_IFREG) return name != nullptr ? name : "unnamed";
  }
}

std::string_view LogArchive::read() {
  for (;;) {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(m_reader.get(), &bytes, &size, &offset);
    if (status == ARCHIVE_EOF) return {};
    if (status != ARCHIVE_OK) fail();
    if (size > 0) return {static_cast<const char*>(bytes), size};
  }
}

void LogArchive::fail() const {
  const char* cause = archive_error_string(m_reader.get());
  throw InputError{
      fmt::format("{}: cannot be read: {}", m_name, cause != nullptr ? cause : "it is damaged or cut short")};
}

}  // namespace redcause
