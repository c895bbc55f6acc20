// Requests and responses, apart from any socket: commands call the same routes in their own process.
#pragma once

#include <map>
#include <optional>
#include <string>

#include <boost/json/value.hpp>

#include "base/error.hpp"
#include "model/event.hpp"

namespace redcause {

using Parameters = std::map<std::string, std::string, std::less<>>;

constexpr std::int64_t max_page_items = 1000;

/// The request needs a token, and has none that is known: HTTP 401.
class Unauthorized : public InputError {
public:
  using InputError::InputError;
};

/// What the sender of a request may do.
struct Rights {
  std::string holder;  ///< The user or the token.
  bool reads = true;
  bool writes = true;
  std::vector<std::string> repos{"*"};  ///< May hold `*`.
  bool anonymous = false;
  std::int64_t linked_pr = 0;  ///< The request has the key of a link to this PR of its `repo`.

  [[nodiscard]] bool covers(std::string_view repo) const;
  [[nodiscard]] bool covers_all() const;
  /// Each throws Unauthorized or Forbidden.
  void require(std::string_view repo) const;
  [[noreturn]] void refuse(std::string_view what) const;
};

struct Request {
  std::string method = "GET";
  std::string path;
  Parameters query;
  Parameters headers;  ///< By their names in lower case.
  std::string body;
  Trust sender = Trust::operator_;
  Rights rights;

  /// Each throws InputError for a value that is missing but required, or of the wrong sort.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string required_text(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t fallback = 0) const;
  [[nodiscard]] std::int64_t required_number(std::string_view name) const;

  /// How many items a page may have.
  [[nodiscard]] std::int64_t limit() const;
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
  bool held = false;  ///< There is nothing to tell yet, so a server sends it at the next commit, or after a while.
};

/// One page of the list `name`. `next` is the `after` of the next page, or 0 if this is the last.
Response page(std::string_view name, boost::json::array items, std::int64_t next);

/// An RFC 9457 problem document.
Response problem(unsigned status, std::string_view detail);
/// The problem that the exception being handled stands for.
Response problem_from_exception();
/// What a problem document says.
std::string detail_of(const Response& response);

}  // namespace redcause
