#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <boost/describe/class.hpp>

#include "base/time.hpp"
#include "model/trust.hpp"

namespace redcause {

enum class ForgeKind : std::uint8_t { github, gitlab, gitea };
BOOST_DESCRIBE_ENUM(ForgeKind, github, gitlab, gitea)

/// GitHub ignores a larger file too.
constexpr std::size_t max_owners_bytes = std::size_t{3} << 20U;

/// A repository's CODEOWNERS, from its default branch: the `owners` event. The latest one holds.
struct OwnersFile {
  std::string repo;
  ForgeKind forge = ForgeKind::github;  ///< Whose syntax it has.
  std::string path;                     ///< Empty, as the text is, if the branch has no such file.
  std::string commit;
  Time time = 0;  ///< When it was read.
  std::string text;
  Trust source = Trust::operator_;
};
BOOST_DESCRIBE_STRUCT(OwnersFile, (), (repo, forge, path, commit, time, text, source))

/// Where a forge looks for the file. It takes the first that exists.
std::array<std::string_view, 3> owners_paths(ForgeKind forge);

/// Printable UTF-8, with each line ended by LF alone.
std::string plain_lines(std::string_view text);

}  // namespace redcause
