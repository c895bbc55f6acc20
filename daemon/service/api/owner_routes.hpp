#pragma once

#include "service/api/routes.hpp"

namespace redcause {

Response get_owners(const Request& request, Context& context);

}  // namespace redcause
