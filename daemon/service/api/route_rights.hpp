// Which rights each route needs. `admit` is the way in.
#pragma once

#include "service/api/routes.hpp"
#include "views/pull.hpp"

namespace redcause {

bool reads(const Request& request);

/// Whether a link's key can open the request's route.
bool is_for_links(const Request& request);

/// For the holder of a link: throws Unauthorized unless the run `id` is of that link's PR.
void refuse_unlinked_run(const Request& request, Database& db);
/// Always true for a request that needs no link.
bool is_within_link(const Request& request, Database& db, const StoredRun& stored);
/// The PR that the request names, with the runs that it may see.
Pull requested_pull(const Request& request, const Context& context);

}  // namespace redcause
