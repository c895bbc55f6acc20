#pragma once

#include <filesystem>
#include <string>

namespace redcause {

/// Where to read a secret that a configuration in `folder` names. Under systemd, that is the unit's own copy.
std::filesystem::path secret_path(const std::filesystem::path& folder, const std::string& name);
/// The secret in a file, without the white space around it. Throws InputError.
std::string read_secret(const std::string& path);

}  // namespace redcause
