#include "base/file.hpp"
#include "fuzz/targets.hpp"
#include "support/catch.hpp"

namespace redcause::test {
namespace {

TEST_CASE("Every fuzzing target keeps its promises on its seeds, and on the inputs that once broke them") {
  const std::filesystem::path folder = REDCAUSE_SOURCE_DIR "/tests/fuzz";
  for (const auto& [name, target] : fuzz::targets) {
    // A seed that is refused would lead the fuzzer nowhere.
    for (const auto& seed : files_below(folder / "seeds" / name)) {
      CAPTURE(seed);
      CHECK(target(read_file(seed)));
    }
    if (!exists(folder / "found" / name)) continue;
    for (const auto& found : files_below(folder / "found" / name)) {
      CAPTURE(found);
      CHECK_NOTHROW(target(read_file(found)));
    }
  }
}

}  // namespace
}  // namespace redcause::test
