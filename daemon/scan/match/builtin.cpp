#include "scan/match/builtin.hpp"

#include "embedded_patterns.hpp"
#include "scan/match/image_codec.hpp"

namespace redcause {
namespace {

std::string_view embedded(std::string_view name) {
  return find_embedded(embedded_patterns(), name);
}

Prefilter::Image precompiled(Depth depth) {
  const std::string name{name_of(depth)};
  auto image = unpack<Prefilter::Image>(embedded(name + ".json"));
  image.database = embedded(name + ".hs");
  return image;
}

}  // namespace

SharedPatterns load_patterns(const PatternChoice& choice) {
  Library library{unpack<std::vector<Pattern>>(embedded("patterns.json")), {}};
  if (choice.builtin && choice.paths.empty())
    return std::make_shared<PatternSet>(std::move(library.patterns), precompiled);
  // Leaving out the built-in patterns is no reason to leak secrets.
  if (!choice.builtin)
    std::erase_if(library.patterns, [](const Pattern& pattern) { return pattern.role != Role::secret; });
  for (const auto& source : read_pattern_sources(choice.paths)) library.add(source);
  return std::make_shared<PatternSet>(std::move(library.patterns));
}

Library load_library(const PatternChoice& choice) {
  Library library;
  if (choice.builtin) {
    for (const auto& source : unpack<std::vector<PatternSource>>(embedded("sources.json"))) library.add(source);
  }
  for (const auto& source : read_pattern_sources(choice.paths)) library.add(source);
  return library;
}

}  // namespace redcause
