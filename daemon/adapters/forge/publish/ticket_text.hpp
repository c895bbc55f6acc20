// The words of tickets. Text from logs enters only as code, with random tokens hidden.
#pragma once

#include "adapters/forge/publish/ticket_book.hpp"

namespace redcause::bot {

/// `windows` are one breakage's, all open or all fixed, and `run` is the first one's run, or null.
TicketText breakage_text(const json::array& windows, const json::value& run);

/// `flake` is from `GET /v1/flaky`, and `run` is its last run, or null.
TicketText flake_text(const json::value& flake, const json::value& run);

}  // namespace redcause::bot
