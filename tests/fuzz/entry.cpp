// libFuzzer's way in. scripts/fuzz sets the variables.
#include <fstream>

#include "base/program.hpp"
#include "fuzz/targets.hpp"
#include "scan/match/builtin.hpp"

// NOLINTBEGIN(readability-identifier-naming)

/// The built-in patterns' samples are seeds too, since chance would seldom find a line that one matches.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace redcause;
  const std::filesystem::path folder = environment("FUZZ_SAMPLES_TO");
  if (folder.empty()) return 0;
  for (const auto& sample : load_library({}).samples) std::ofstream{folder / to_hex(hash_of(sample.log))} << sample.log;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto target = redcause::fuzz::targets.at(redcause::environment("FUZZ_TARGET"));
  target({data, size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
