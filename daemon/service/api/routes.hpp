// What each route does, apart from any socket. docs/api.md describes them.
#pragma once

#include <span>

#include "service/api/http.hpp"
#include "service/follow/follower.hpp"

namespace redcause {

class Membership;
class Reclassifier;

struct Context {
  Database& db;  ///< For reading. A GET sees one consistent state.
  const Config& config;
  Service* service = nullptr;            ///< Only for routes that write, when a command calls them in its own process.
  Follower* follower = nullptr;          ///< Only in the daemon.
  std::string fault;                     ///< Why a daemon has neither of those two yet.
  Membership* membership = nullptr;      ///< Only in the daemon, with `service`.
  Reclassifier* reclassifier = nullptr;  ///< With `service`.
};

/// Whose data a route reads or writes, which decides whether a token for only some repositories may call it.
enum class Scope : std::uint8_t {
  all_repos,
  named_repo,  ///< Only that of the parameter `repo`, if it is given.
  named_pull,  ///< As `named_repo`, and a link opens it for the PR `pr`.
  named_run,   ///< As `named_repo`, and a link opens it if the run `id` is of its PR.
  checked,     ///< The route asks `Request::rights` about each repository.
  nothing,     ///< Anyone may call it.
};

struct Route {
  std::string_view method;
  std::string_view path;
  Response (*answer)(const Request&, Context&);
  Trust least = Trust::job;  ///< Who may call it.
  Scope scope = Scope::all_repos;
};

std::span<const Route> routes();

/// Refuses, before its body is read, a request that `answer` would refuse for lack of a right.
void admit(const Request& request);

/// Never throws: an error becomes a problem document.
Response answer(const Request& request, Context& context);

// upload_routes.cpp
Response post_log(const Request& request, Context& context);

// metrics.cpp
Response get_metrics(const Request& request, Context& context);
Response get_health(const Request& request, Context& context);

// about_routes.cpp
Response get_openapi(const Request& request, Context& context);
Response get_doctor(const Request& request, Context& context);

// verdict_routes.cpp
Response get_verdicts(const Request& request, Context& context);
Response get_run(const Request& request, Context& context);
Response get_pull(const Request& request, Context& context);
Response get_comment(const Request& request, Context& context);

// trunk_routes.cpp
Response get_windows(const Request& request, Context& context);
Response get_viable(const Request& request, Context& context);

// flake_routes.cpp
Response get_flaky(const Request& request, Context& context);
Response get_flake(const Request& request, Context& context);
Response get_quarantine(const Request& request, Context& context);

// history_routes.cpp
Response post_reclassify(const Request& request, Context& context);
Response get_search(const Request& request, Context& context);
Response get_opaque(const Request& request, Context& context);

// ruling_routes.cpp
Response get_rulings(const Request& request, Context& context);
Response preview_ruling(const Request& request, Context& context);
Response post_ruling(const Request& request, Context& context);

}  // namespace redcause
