// Secrets outside logs.
#pragma once

#include "model/event.hpp"
#include "service/engine/pattern_catalog.hpp"

namespace redcause {

/// Redacts a fact's fields as a log's lines are. A name that changes gains a short hash, so that two stay two.
void redact_fact(Fact& fact, const PatternCatalog& catalog);

/// From now on the journal and error messages are redacted with these patterns.
void redact_messages(const SharedPatterns& patterns);

}  // namespace redcause
