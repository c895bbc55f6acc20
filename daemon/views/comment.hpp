#pragma once

#include "views/links.hpp"
#include "views/pull.hpp"

namespace redcause {

/// Leaves a bot room for its marker below GitHub's limit of 65,536.
constexpr std::size_t max_comment_bytes = 60'000;

/// The PR's comment as Markdown. Its first lines answer "is it my fault?".
std::string comment_for(Database& db, const Pull& pull, const Links& links);

/// Those first lines, with the commands for a rebase if one would help.
std::string comment_summary(Database& db, const Pull& pull);

/// A section on the tests that the PR made much slower, if there are any.
std::string comment_on_slowed_tests(Database& db, const Pull& pull, const Links& links);

}  // namespace redcause
