// Reads CODEOWNERS as each forge does, into rules of one form. docs/owners.md lists the differences.
#pragma once

#include <string>
#include <vector>

#include "model/failure.hpp"
#include "model/owners_file.hpp"

namespace redcause {

struct OwnerRule {
  enum class Effect : std::uint8_t {
    owns,
    excludes,       ///< Its section names no owner for these paths, whatever else matches.
    owns_the_rest,  ///< It holds for the paths that do not match.
  };

  LineNumber line = 0;
  /// In each section the last rule that matches holds. A path has the owners of all sections.
  std::size_t section = 0;
  Effect effect = Effect::owns;
  /// Either a shell pattern for each part of the path, where `**` is any number of parts, or a regular expression.
  std::vector<std::string> globs;
  std::string regex;
  std::vector<std::string> owners;
};

struct BadLine {
  LineNumber line = 0;
  std::string text;
  std::string why;

  /// "FILE:LINE: WHY: TEXT"
  [[nodiscard]] std::string message(std::string_view file) const;
};

/// Leaves out what the forge would skip. Regular expressions are not checked, since that is slow.
std::vector<OwnerRule> read_owner_rules(ForgeKind forge, std::string_view text);

std::vector<BadLine> bad_owner_lines(ForgeKind forge, std::string_view text);

/// Messages for the first few, for a journal.
std::vector<std::string> owners_complaints(const OwnersFile& file);

}  // namespace redcause
