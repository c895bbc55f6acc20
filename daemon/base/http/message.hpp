// Requests and responses, apart from any socket: commands call the same routes in their own process.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <boost/json/value.hpp>

#include "base/error.hpp"

namespace redcause {

using Parameters = std::map<std::string, std::string, std::less<>>;

/// The request needs a token, and has none that is known: HTTP 401.
class Unauthorized : public InputError {
public:
  using InputError::InputError;
};

struct HttpRequest {
  std::string method = "GET";
  std::string path;
  Parameters query;
  Parameters headers;  ///< By their names in lower case.
  std::string body;

  /// Each throws InputError for a value that is missing but required, or of the wrong sort.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string required_text(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t fallback = 0) const;
  [[nodiscard]] std::int64_t required_number(std::string_view name) const;

  [[nodiscard]] std::string header(std::string_view name) const;

  /// The path with the query, escaped.
  [[nodiscard]] std::string target() const;
  /// Throws InputError.
  void set_target(std::string_view target);
};

struct Response {
  unsigned status = 200;
  boost::json::value json;
  std::string text;  ///< In place of JSON, if `type` is given.
  std::string type;
  Parameters headers;
  bool held = false;  ///< There is nothing to tell yet, so a server sends it when its stream grows, or after a while.
};

/// An RFC 9457 problem document.
Response problem(unsigned status, std::string_view detail);
/// An InputError gets the status that its class stands for, and any other error 500.
Response problem_for(const std::exception& error);
/// What a problem document says.
std::string detail_of(const Response& response);

}  // namespace redcause
