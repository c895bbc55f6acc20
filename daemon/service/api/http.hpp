// What the API adds to plain HTTP: who sent a request and what they may do, and pages of lists.
#pragma once

#include <string>
#include <vector>

#include "base/http/message.hpp"
#include "model/event.hpp"

namespace redcause {

constexpr std::int64_t max_page_items = 1000;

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

/// A request to the API. One that a command makes in its own process is the operator's.
struct Request : HttpRequest {
  Trust sender = Trust::operator_;
  Rights rights;

  /// How many items a page may have.
  [[nodiscard]] std::int64_t limit() const;
};

/// One page of the list `name`. `next` is the `after` of the next page, or 0 if this is the last.
Response page(std::string_view name, boost::json::array items, std::int64_t next);

/// The problem that the exception being handled stands for.
Response problem_from_exception();

}  // namespace redcause
