#pragma once

#include "base/hash.hpp"

namespace redcause {

/// Names what made a scan: a pattern set, by its hash, and this build's scanning code.
/// Two scans of one text that have the same scanner hash are equal.
Hash scanner_hash(Hash patterns);

}  // namespace redcause
