#include "scan/match/recent_text.hpp"

#include <algorithm>

namespace redcause {

void RecentText::append(std::string_view text) {
  if (text.size() > m_capacity) text.remove_prefix(text.size() - m_capacity);
  const auto growth = text.substr(0, m_capacity - size());
  if (size() + growth.size() > m_bytes.capacity()) m_bytes.reserve(std::min(m_capacity, 2 * size() + growth.size()));
  m_bytes.insert(m_bytes.end(), growth.begin(), growth.end());
  for (text.remove_prefix(growth.size()); !text.empty();) {
    const auto copied = text.copy(&m_bytes[m_oldest], m_capacity - m_oldest);
    text.remove_prefix(copied);
    m_oldest = (m_oldest + copied) % m_capacity;
  }
}

void RecentText::copy_to(char* to) const {
  const std::string_view bytes{m_bytes.data(), size()};
  bytes.copy(to + bytes.copy(to, size(), m_oldest), m_oldest);
}

}  // namespace redcause
