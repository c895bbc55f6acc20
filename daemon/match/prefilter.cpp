#include "match/prefilter.hpp"

#include <cstdlib>
#include <map>
#include <stdexcept>

#include <fmt/core.h>
#include <hs.h>

#include "match/literals.hpp"

namespace redcause {
namespace {

void check(hs_error_t status, std::string_view doing) {
  if (status != HS_SUCCESS) throw std::runtime_error{fmt::format("Hyperscan failed with {} {}", status, doing)};
}

bool is_searched_for(const Pattern& pattern, Depth depth) {
  // Noise is only tried on lines that something else matched, and so are signs in a failed log.
  if (pattern.role == Role::sign) return depth == Depth::everything && pattern.priority > 0;
  return pattern.role != Role::noise;
}

}  // namespace

void Prefilter::Free::operator()(hs_database* database) const {
  hs_free_database(database);
}

void Prefilter::Scratch::Free::operator()(hs_scratch* scratch) const {
  hs_free_scratch(scratch);
}

Prefilter::Image Prefilter::compile(const std::vector<Pattern>& patterns, Depth depth) {
  Image image;
  std::map<Literal, std::vector<PatternIndex>> owners;
  for (PatternIndex index = 0; index < patterns.size(); ++index) {
    if (!is_searched_for(patterns[index], depth)) continue;
    const auto literals = required_literals(patterns[index].regex);
    if (literals.empty()) image.unfiltered.push_back(index);
    for (const auto& literal : literals) owners[literal].push_back(index);
  }
  if (owners.empty()) return image;

  std::vector<const char*> texts;
  std::vector<std::size_t> lengths;
  std::vector<unsigned> flags;
  std::vector<unsigned> ids;
  for (const auto& [literal, indices] : owners) {
    ids.push_back(static_cast<unsigned>(texts.size()));
    texts.push_back(literal.text.c_str());
    lengths.push_back(literal.text.size());
    flags.push_back(literal.caseless ? HS_FLAG_CASELESS : 0);
    image.owners.push_back(indices);
  }
  // The image is built into the program, so it must not assume the building machine's processor.
  const hs_platform_info_t any_processor{};
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  const auto status =
      hs_compile_lit_multi(texts.data(), flags.data(), ids.data(), lengths.data(), static_cast<unsigned>(texts.size()),
                           HS_MODE_BLOCK, &any_processor, &database, &error);
  const std::string cause = error != nullptr ? error->message : "";
  hs_free_compile_error(error);
  check(status, "compiling literals: " + cause);
  const std::unique_ptr<hs_database, Free> owner{database};

  char* bytes = nullptr;
  std::size_t size = 0;
  check(hs_serialize_database(database, &bytes, &size), "saving literals");
  const std::unique_ptr<char, decltype(&std::free)> saved{bytes, &std::free};
  image.database.assign(bytes, size);
  return image;
}

Prefilter::Prefilter(Image image) : m_image{std::move(image)} {
  if (m_image.database.empty()) return;
  hs_database_t* database = nullptr;
  check(hs_deserialize_database(m_image.database.data(), m_image.database.size(), &database), "loading literals");
  m_database.reset(database);
  m_image.database = std::string{};
}

const std::vector<Prefilter::Hit>& Prefilter::Scratch::find(const Prefilter& prefilter, std::string_view text) {
  m_hits.clear();
  if (!prefilter.m_database) return m_hits;
  if (m_sized_for != &prefilter) {
    auto* scratch = m_scratch.release();
    const auto status = hs_alloc_scratch(prefilter.m_database.get(), &scratch);
    m_scratch.reset(scratch);
    check(status, "allocating memory");
    m_sized_for = &prefilter;
  }
  const auto record = [](unsigned literal, unsigned long long, unsigned long long end, unsigned, void* hits) {
    static_cast<std::vector<Hit>*>(hits)->push_back({static_cast<std::uint32_t>(end), literal});
    return 0;
  };
  check(hs_scan(prefilter.m_database.get(), text.data(), static_cast<unsigned>(text.size()), 0, m_scratch.get(), record,
                &m_hits),
        "scanning");
  return m_hits;
}

}  // namespace redcause
