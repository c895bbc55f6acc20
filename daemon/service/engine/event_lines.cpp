#include "service/engine/event_lines.hpp"

#include <utility>

#include <fmt/core.h>

#include "model/event_json.hpp"

namespace redcause {

EventFile::EventFile(const std::filesystem::path& path, std::string name)
    : m_name{std::move(name)}, m_archive{path}, m_open{m_archive.next().has_value()} {}

std::optional<EventFile::Block> EventFile::next() {
  while (m_open) {
    const auto bytes = m_archive.read();
    if (bytes.empty()) {
      if (m_archive.next()) throw InputError{fmt::format("{}: holds several files; unpack it first", m_name)};
      m_open = false;
    }
    const auto whole = bytes.rfind('\n') + 1;
    m_rest.text += bytes.substr(0, whole == 0 ? bytes.size() : whole);
    if (m_rest.text.size() > max_event_bytes) {
      throw InputError{fmt::format("{}:{}: an event may have at most {} MiB; give a larger log as log_file", m_name,
                                   m_rest.first, max_event_bytes >> 20U)};
    }
    if (whole > 0 || (!m_open && !m_rest.text.empty())) {
      return std::exchange(m_rest, Block{std::string{bytes.substr(whole)}, m_rest.first + count_lines(m_rest.text)});
    }
  }
  return std::nullopt;
}

}  // namespace redcause
