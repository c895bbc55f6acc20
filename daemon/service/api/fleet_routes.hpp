// The routes of a fleet's member.
#pragma once

#include "service/api/routes.hpp"

namespace redcause {

Response get_fleet(const Request& request, Context& context);
Response post_accept_gaps(const Request& request, Context& context);
Response post_lease(const Request& request, Context& context);

// These are for its link.
Response get_outbox(const Request& request, Context& context);
Response post_sent(const Request& request, Context& context);
Response post_inbox(const Request& request, Context& context);
Response post_link_report(const Request& request, Context& context);

}  // namespace redcause
