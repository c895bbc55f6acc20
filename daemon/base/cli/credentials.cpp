#include "base/cli/credentials.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/text.hpp"

namespace redcause {

namespace fs = std::filesystem;

// systemd hands over the files of a folder as FOLDER_FILE.
fs::path secret_path(const fs::path& folder, const std::string& name) {
  const char* credentials = std::getenv("CREDENTIALS_DIRECTORY");
  auto id = name;
  std::ranges::replace(id, '/', '_');
  // One that is missing must not look forbidden, just because only root may look for it.
  std::error_code error;
  if (credentials != nullptr &&
      (fs::exists(fs::path{credentials} / id) || (has(name, "credentials/") && !fs::exists(folder / name, error)))) {
    return fs::path{credentials} / id;
  }
  return folder / name;
}

std::string read_secret(const std::string& path) {
  return std::string{trim(without_bom(read_file(path, 4096)))};
}

}  // namespace redcause
