#pragma once

#include <optional>

#include "base/git.hpp"
#include "model/owners_file.hpp"

namespace redcause {

/// A commit's CODEOWNERS, without its repository. With no `forge`, the remote's address and the commit's folders tell
/// which it is. Throws if git fails or the file is too large.
OwnersFile owners_file_at(const Git& git, const std::string& commit, std::optional<ForgeKind> forge);

}  // namespace redcause
