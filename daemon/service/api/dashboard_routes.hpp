// The dashboard's files, and the routes that its pages and `redcause slow` read.
#pragma once

#include "service/api/routes.hpp"

namespace redcause {

// dashboard_files.cpp
/// A page or one of its assets, if the request is for one. They hold no data, so anyone may have them.
std::optional<Response> dashboard_file(const Request& request);
/// A page that says so, if it is a browser that has asked for an unknown address.
std::optional<Response> not_found_page(const Request& request);

// dashboard_routes.cpp
Response get_repos(const Request& request, Context& context);
Response get_trunk(const Request& request, Context& context);
Response get_commit(const Request& request, Context& context);
Response get_evidence(const Request& request, Context& context);
Response get_strip(const Request& request, Context& context);
Response get_recent(const Request& request, Context& context);
Response get_lines(const Request& request, Context& context);
Response get_announced(const Request& request, Context& context);
Response get_failure(const Request& request, Context& context);
Response get_quality(const Request& request, Context& context);

// timing_routes.cpp
Response get_timing(const Request& request, Context& context);
Response get_baseline(const Request& request, Context& context);
Response get_slow(const Request& request, Context& context);
Response get_slowed(const Request& request, Context& context);

}  // namespace redcause
