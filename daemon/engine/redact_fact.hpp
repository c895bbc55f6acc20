// Secrets outside logs.
#pragma once

#include "engine/pattern_catalog.hpp"
#include "model/event.hpp"

namespace redcause {

/// Redacts a fact's fields as a log's lines are. A name that changes gains a short hash, so that two stay two.
void redact_fact(Fact& fact, const PatternCatalog& catalog);

/// From now on the journal and error messages are redacted with these patterns.
void redact_messages(const SharedPatterns& patterns);

}  // namespace redcause
