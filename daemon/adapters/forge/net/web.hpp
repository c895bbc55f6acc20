#pragma once

#include "adapters/forge/net/fields.hpp"
#include "base/http/client.hpp"
#include "base/http/url.hpp"

namespace redcause::bot {

using Web = HttpClient;

}  // namespace redcause::bot
