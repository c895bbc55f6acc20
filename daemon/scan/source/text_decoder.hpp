#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <boost/describe/enum.hpp>

namespace redcause {

enum class Encoding : std::uint8_t { undecided, utf8, utf16le, utf16be };
BOOST_DESCRIBE_ENUM(Encoding, undecided, utf8, utf16le, utf16be)

/// Turns a log that starts with UTF-16's byte order mark into UTF-8, and passes any other log through.
/// The text does not depend on how the log is cut into reads.
class TextDecoder {
public:
  /// To resume a log, give the encoding that it was found to have.
  explicit TextDecoder(Encoding encoding = Encoding::undecided) : m_encoding{encoding} {}

  /// The result lasts as long as `bytes`, and until the next call. UTF-16 comes out in whole lines.
  std::string_view decode(std::string_view bytes);
  /// The text that was held back. The next bytes start another log.
  std::string_view finish();

  [[nodiscard]] Encoding encoding() const { return m_encoding; }
  /// How many of the last bytes taken have not come out, or came out as the last `text_bytes` of ASCII.
  [[nodiscard]] std::uint64_t pending(std::uint64_t text_bytes) const {
    return m_held.size() + text_bytes * (is_utf16() ? 2 : 1);
  }

private:
  [[nodiscard]] bool is_utf16() const { return m_encoding == Encoding::utf16le || m_encoding == Encoding::utf16be; }
  [[nodiscard]] char16_t unit_at(std::string_view bytes, std::size_t offset) const;
  void convert(std::string_view line);

  Encoding m_encoding;
  std::string m_held;
  std::size_t m_searched = 0;  // So much of what is held has no line end.
  std::string m_text;
};

}  // namespace redcause
