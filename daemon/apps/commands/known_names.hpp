#pragma once

#include <string>

#include "apps/commands/settings.hpp"

namespace redcause {

/// For a list that came back empty. Throws NotFound if its `--repo` or its `--owner` names nothing. Either may be
/// empty.
void refuse_unknown_names(Client& client, const std::string& repo, const std::string& owner);

}  // namespace redcause
