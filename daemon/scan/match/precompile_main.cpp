// Run by the build: compiles patterns/ into the files that builtin.cpp embeds, so that the program starts at once.

#include <fstream>
#include <iostream>

#include "scan/match/image_codec.hpp"
#include "scan/match/pattern_file.hpp"
#include "scan/match/pattern_set.hpp"

namespace redcause {
namespace {

void precompile(const std::filesystem::path& to) {
  const auto write = [&](const std::string& name, std::string_view bytes) {
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(to / name, std::ios::binary);
    file << bytes << std::flush;
  };
  const auto sources = read_pattern_sources({"patterns"});
  Library library;
  for (const auto& source : sources) library.add(source);
  const PatternSet set{library.patterns};
  write("sources.json", pack(sources));
  write("patterns.json", pack(set.patterns()));
  for_each_enumerator<Depth>([&](Depth depth, std::string_view name) {
    const auto image = Prefilter::compile(set.patterns(), depth);
    write(std::string{name} + ".json", pack(image));
    write(std::string{name} + ".hs", Hyperscan::compile(image.literals));
  });
}

}  // namespace
}  // namespace redcause

int main(int argc, char** argv) {
  try {
    redcause::precompile(argc > 1 ? argv[1] : ".");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
