#include "scan/source/text_decoder.hpp"

#include <utility>

#include <boost/nowide/utf/convert.hpp>

#include "base/text.hpp"
#include "scan/match/line_assembler.hpp"
#include "scan/match/unreadable.hpp"

namespace redcause {
namespace {

constexpr std::size_t mark_size = 2;
/// A line that is longer is cut later in any case.
constexpr std::size_t max_held = 4 * LineAssembler::max_line;

/// Whether a program that does not write UTF-16 added lines. Read in pairs, their bytes would pass for Chinese.
bool hides_plain_lines(std::string_view bytes) {
  constexpr std::size_t least_bytes = 40;
  std::size_t in_a_row = 0;
  bool has_line_end = false;
  for (std::size_t i = 0; i + 2 < bytes.size(); ++i) {
    const bool plain = is_space(bytes[i]) || (bytes[i] > ' ' && bytes[i] <= '~');
    in_a_row = plain ? in_a_row + 1 : 0;
    has_line_end = plain && (has_line_end || bytes[i] == '\n');
    if (has_line_end && in_a_row >= least_bytes) return true;
  }
  return false;
}

std::string damaged_line() {
  return unreadable_line("the log starts as UTF-16, and this part is not");
}

}  // namespace

std::string_view TextDecoder::decode(std::string_view bytes) {
  if (m_encoding == Encoding::undecided) {
    const auto mark = m_held + std::string{bytes.substr(0, mark_size - m_held.size())};
    if (mark.empty() || mark == "\xFF" || mark == "\xFE") {
      m_held = mark;
      return {};
    }
    m_encoding = mark == "\xFF\xFE" ? Encoding::utf16le : mark == "\xFE\xFF" ? Encoding::utf16be : Encoding::utf8;
  }
  if (!is_utf16()) return m_held.empty() ? bytes : m_text = std::exchange(m_held, {}).append(bytes);

  m_text.clear();
  const std::string_view all = m_held.append(bytes);
  std::size_t start = 0;
  while (m_searched + 2 <= all.size()) {
    const bool ends_line = unit_at(all, m_searched) == u'\n';
    m_searched += 2;
    if (!ends_line && m_searched - start < max_held) continue;
    convert(all.substr(start, m_searched - start));
    start = m_searched;
  }
  m_held.erase(0, start);
  m_searched -= start;
  return m_text;
}

std::string_view TextDecoder::finish() {
  m_text.clear();
  if (!is_utf16()) {
    m_text = m_held;
  } else if (m_held.size() % 2 != 0 || m_held.ends_with('\n')) {
    m_text = damaged_line();
  } else {
    convert(m_held);
  }
  m_held.clear();
  m_searched = 0;
  m_encoding = Encoding::undecided;
  return m_text;
}

char16_t TextDecoder::unit_at(std::string_view bytes, std::size_t offset) const {
  const unsigned first = static_cast<unsigned char>(bytes[offset]);
  const unsigned second = static_cast<unsigned char>(bytes[offset + 1]);
  return static_cast<char16_t>(m_encoding == Encoding::utf16le ? second << 8U | first : first << 8U | second);
}

void TextDecoder::convert(std::string_view line) {
  if (hides_plain_lines(line)) {
    m_text += damaged_line();
    return;
  }
  std::u16string units;
  for (std::size_t offset = 0; offset < line.size(); offset += 2) units += unit_at(line, offset);
  m_text += without_bom(boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size()));
}

}  // namespace redcause
