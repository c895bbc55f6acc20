// Secrets outside logs.
#pragma once

#include <boost/json/value.hpp>

#include "model/event.hpp"
#include "service/engine/pattern_catalog.hpp"

namespace redcause {

/// Redacts a fact's fields as a log's lines are. A name that changes gains a short hash, so that two stay two.
void redact_fact(Fact& fact, const PatternCatalog& catalog);

/// The same for the facts in some JSON that is stored already. What they are looked up by is left as it is.
void redact_packed_facts(boost::json::value& value, Matcher& matcher);

/// From now on the journal and error messages are redacted with these patterns.
void redact_messages(const SharedPatterns& patterns);

}  // namespace redcause
