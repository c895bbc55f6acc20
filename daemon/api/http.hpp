// Requests and responses, apart from any socket: commands call the same routes in their own process.
#pragma once

#include <map>
#include <optional>
#include <string>

#include <boost/json/value.hpp>

#include "model/event.hpp"

namespace redcause {

using Parameters = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method = "GET";
  std::string path;
  Parameters query;
  std::string body;
  Source sender = Source::operator_;

  /// Each throws InputError for a value that is missing but required, or of the wrong sort.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string required_text(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t fallback = 0) const;
  [[nodiscard]] std::int64_t required_number(std::string_view name) const;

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
};

/// An RFC 9457 problem document.
Response problem(unsigned status, std::string_view detail);
/// The problem that the exception being handled stands for.
Response problem_from_exception();

}  // namespace redcause
