// The keys in a comment's links. Each opens one PR's evidence, and is a keyed hash that only the daemon can make.
#pragma once

#include "service/engine/config.hpp"

namespace redcause {

/// For a daemon that starts or reloads: makes the default secret if links need it. Throws InputError for a bad one.
void prepare_link_secret(const Config& config);

/// Empty if there is no secret.
std::string link_key(const Config& config, std::string_view repo, std::int64_t pr);
/// The PR of this repository that the key opens, or 0.
std::int64_t pr_opened_by(const Config& config, std::string_view repo, std::string_view key);

}  // namespace redcause
