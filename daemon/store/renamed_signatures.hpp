// A new release or pattern may give a failure another signature. Rulings follow it there.
#pragma once

#include <span>
#include <vector>

#include "model/event.hpp"
#include "model/scan.hpp"
#include "store/database.hpp"

namespace redcause {

/// The ruling, and a copy of it for each signature that its failure has since been given.
std::vector<Ruling> under_every_signature(Database& db, const Ruling& ruling);
/// A repository's, each under every signature, as judging reads them.
std::vector<Ruling> rulings_in_force(Database& db, std::string_view repo);

/// All that a ruling could name in a scan.
std::vector<Failure> named_failures(const Scan& scan);

/// Compares the named failures of two scans of one log, and notes any new signature of the ruling's failure. Returns
/// true if there is one.
bool follow_signature(Database& db, const Ruling& ruling, std::span<const Failure> before,
                      std::span<const Failure> now);

}  // namespace redcause
