#include "model/owners_file.hpp"

#include "base/text.hpp"

namespace redcause {

std::array<std::string_view, 3> owners_paths(ForgeKind forge) {
  if (forge == ForgeKind::github) return {".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"};
  return {"CODEOWNERS", "docs/CODEOWNERS", forge == ForgeKind::gitlab ? ".gitlab/CODEOWNERS" : ".gitea/CODEOWNERS"};
}

std::string plain_lines(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const auto line = text.substr(0, text.find_first_of("\r\n"));
    lines += printable(line, line.size());
    text.remove_prefix(line.size());
    if (text.empty()) break;
    lines += '\n';
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

}  // namespace redcause
