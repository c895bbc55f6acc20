#include "model/scan.hpp"

#include <algorithm>

#include "base/sorted.hpp"

namespace redcause {

void Digest::normalise() {
  for (auto* hashes : {&printed, &passed, &skipped, &listing}) {
    sort_without_repeats(*hashes);
  }
}

std::vector<std::string_view> name_parts(std::string_view test) {
  // Parameters may hold any separator.
  const auto name = test.substr(0, std::min(test.find('[', 1), test.find('(', 1)));
  auto parts = split(name, ":./\\#>");
  for (auto& part : parts) part = trim(part);
  if (!parts.empty()) parts.back() = test.substr(static_cast<std::size_t>(parts.back().data() - test.data()));
  return parts;
}

Hash test_key(std::string_view test) {
  const auto parts = name_parts(test);
  return hash_of(parts.empty() ? test : parts.back());
}

}  // namespace redcause
