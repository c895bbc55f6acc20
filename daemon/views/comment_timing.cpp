#include <fmt/core.h>

#include "scan/timing/duration.hpp"
#include "views/comment.hpp"
#include "views/markdown.hpp"
#include "views/run_timing.hpp"

namespace redcause {

std::string comment_on_slowed_tests(Database& db, const Pull& pull, const Links& links) {
  constexpr std::size_t max_named = 5;
  const auto slowed = slowed_tests(db, pull);
  if (slowed.empty()) return {};
  std::string text = "\n### Much slower than on trunk\n\n";
  for (const auto& [stored, slowdown, floor] : std::span{slowed}.first(std::min(slowed.size(), max_named))) {
    const auto link = markdown::link("timing", links.run(stored->run.id));
    text += fmt::format("- {} takes {} in job {}, and at most {} on trunk{}.\n", markdown::code(slowdown.span.name),
                        duration_text(slowdown.span.each()), markdown::code(stored->run.job),
                        duration_text(slowdown.was.value_or(floor)), link.empty() ? "" : " (" + link + ')');
  }
  if (slowed.size() > max_named) {
    text += fmt::format("- And {}\n", counted(static_cast<std::int64_t>(slowed.size() - max_named), "more test"));
  }
  return text;
}

}  // namespace redcause
