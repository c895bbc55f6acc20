// Removes what CI systems and build tools put in front of a line.
#pragma once

#include <string_view>

#include "model/failure.hpp"

namespace redcause {

/// A line of a log, or one of its parts between carriage returns.
struct Line {
  LineNumber number = 0;
  std::string_view tagged;  ///< Without timestamps and the prefixes of Docker and `gh`.
  std::string_view text;    ///< Also without tags such as "##[error]", "[ERROR] " and "[javac] ".
};

/// `raw` holds no escape sequence, LF or CR.
Line clean_line(LineNumber number, std::string_view raw);

/// What a terminal would leave of a line that holds carriage returns: its last part with any text.
Line visible_line(LineNumber number, std::string_view raw);

/// The length of GitLab's prefix, "2026-01-02T03:04:05.123456Z 01O ", or 0. It ends in "+" on a continuation.
std::size_t gitlab_prefix(std::string_view raw);

}  // namespace redcause
