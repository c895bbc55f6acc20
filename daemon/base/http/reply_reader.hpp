#pragma once

#include "base/http/client.hpp"
#include "base/http/connection.hpp"

namespace redcause {

/// Reads the answer to one call, and decompresses it.
class ReplyReader {
public:
  explicit ReplyReader(const Call& call) : m_call{call} {}

  /// Throws ConnectionError.
  void read_from(HttpConnection& connection);
  /// Whether any of the answer has come.
  [[nodiscard]] bool has_begun() const { return m_has_begun; }
  /// Whether the connection can take another call.
  [[nodiscard]] bool keeps_connection() const { return m_keeps_connection; }
  Reply take() { return std::move(m_reply); }

private:
  void read_message(HttpConnection& connection);
  /// False once no more is wanted.
  bool add_to_body(std::string_view bytes);

  const Call& m_call;
  Reply m_reply;
  std::string m_unread;
  bool m_has_begun = false;
  bool m_keeps_connection = false;
};

}  // namespace redcause
