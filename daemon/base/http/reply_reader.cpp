#include "base/http/reply_reader.hpp"

#include <array>

#include <boost/asio/buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.hpp"

namespace redcause {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t max_head_bytes = std::uint32_t{256} << 10U;

class Gunzip {
public:
  Gunzip() { inflateInit2(&m_stream, MAX_WBITS + 16); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&m_stream); }

  /// Passes on the text piece by piece, until `take` returns false.
  void feed(std::string_view bytes, const std::function<bool(std::string_view)>& take) {
    m_stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    m_stream.avail_in = static_cast<uInt>(bytes.size());
    std::array<char, 65'536> text{};
    for (bool filled = false; filled || m_stream.avail_in > 0;) {
      m_stream.next_out = reinterpret_cast<Bytef*>(text.data());
      m_stream.avail_out = static_cast<uInt>(text.size());
      const auto result = inflate(&m_stream, Z_NO_FLUSH);
      if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        throw ConnectionError{"the answer is not valid gzip"};
      filled = m_stream.avail_out == 0;
      if (!take({text.data(), text.size() - m_stream.avail_out})) return;
      if (result == Z_STREAM_END) inflateReset(&m_stream);  // Another member may follow.
    }
  }

  [[nodiscard]] bool is_inside_member() const { return m_stream.total_in > 0; }

private:
  z_stream m_stream{};
};

}  // namespace

void ReplyReader::read_from(HttpConnection& connection) {
  // Answers such as "100 Continue" come before the real one.
  while (m_reply.status < 200) read_message(connection);
}

void ReplyReader::read_message(HttpConnection& connection) {
  http::response_parser<http::buffer_body> parser;
  std::array<char, 65'536> room{};
  auto& body = parser.get().body();
  parser.header_limit(max_head_bytes);
  parser.body_limit(UINT64_MAX);
  parser.skip(m_call.method == "CONNECT");
  const auto parse_more = [&] {
    boost::system::error_code error = http::error::need_more;
    if (!m_unread.empty()) m_unread.erase(0, parser.put(boost::asio::buffer(m_unread), error));
    if (error == http::error::need_more) {
      if (m_unread.size() > max_head_bytes) throw ConnectionError{"the answer is not HTTP: a line is too long"};
      if (connection.read(m_unread, m_call.sink && parser.is_header_done())) {
        m_has_begun = true;
        return;
      }
      if (!parser.is_header_done() || !parser.need_eof()) throw ConnectionError{"the server hung up"};
      parser.put_eof(error);
    }
    if (error && error != http::error::need_buffer) throw ConnectionError{"the answer is not HTTP: " + error.message()};
  };

  while (!parser.is_header_done()) parse_more();
  m_reply = {.status = parser.get().result_int()};
  for (const auto& field : parser.get()) m_reply.headers[lower(field.name_string())] = std::string{field.value()};

  std::optional<Gunzip> gunzip;
  if (equal_caseless(m_reply.header("content-encoding"), "gzip")) gunzip.emplace();
  while (!parser.is_done() && !m_reply.cut) {
    body.data = room.data();
    body.size = room.size();
    parse_more();
    const std::string_view piece{room.data(), room.size() - body.size};
    if (gunzip) {
      gunzip->feed(piece, [this](std::string_view text) { return add_to_body(text); });
    } else {
      add_to_body(piece);
    }
  }
  if (!m_reply.cut && gunzip && gunzip->is_inside_member()) throw ConnectionError{"the answer's gzip ends early"};
  m_keeps_connection = parser.is_done() && parser.keep_alive() && m_unread.empty();
}

bool ReplyReader::add_to_body(std::string_view bytes) {
  if (m_call.sink) {
    if (!bytes.empty()) m_call.sink(bytes);
    return true;
  }
  const auto room = m_call.max_bytes - m_reply.body.size();
  m_reply.body.append(bytes.substr(0, room));
  m_reply.cut = bytes.size() > room;
  return !m_reply.cut;
}

}  // namespace redcause
