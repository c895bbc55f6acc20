#include "scan/match/hyperscan.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <fmt/core.h>
#include <hs.h>

namespace redcause {
namespace {

/// Up to about this many, Hyperscan uses another and quicker method.
constexpr std::size_t many_literals = 96;

void check(hs_error_t status, std::string_view doing) {
  if (status != HS_SUCCESS) throw std::runtime_error{fmt::format("Hyperscan failed with {} {}", status, doing)};
}

/// Hyperscan's first stage looks at a literal's last 8 bytes, so the literal is cut to end with its rarest window.
std::size_t searched_length(const Literal& literal) {
  return std::min(literal.text.size(), literal.window + Literal::window_length);
}

}  // namespace

void Hyperscan::Free::operator()(hs_database* database) const {
  hs_free_database(database);
}

void Hyperscan::Free::operator()(hs_scratch* scratch) const {
  hs_free_scratch(scratch);
}

std::string Hyperscan::compile(std::span<const Literal> literals) {
  std::vector<const char*> texts;
  std::vector<std::size_t> lengths;
  std::vector<unsigned> flags;
  std::vector<unsigned> ids;
  const auto add = [&](const Literal& literal) {
    ids.push_back(static_cast<unsigned>(texts.size()));
    texts.push_back(literal.text.c_str());
    lengths.push_back(searched_length(literal));
    flags.push_back(literal.caseless ? HS_FLAG_CASELESS : 0);
  };
  std::ranges::for_each(literals, add);
  // Unless some literal is very short, Hyperscan looks at only every second or fourth position of a text. With many
  // literals it then raises so many false alarms that it takes half as long again. Scanned texts hold no escapes.
  const Literal very_short{.text = "\x1B"};
  if (literals.size() > many_literals) add(very_short);
  // The database is built into the program, so it must not assume the building machine's processor.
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
  return {bytes, size};
}

Hyperscan::Hyperscan(std::span<const Literal> literals, std::string_view database) : m_literals{literals} {
  hs_database_t* loaded = nullptr;
  check(hs_deserialize_database(database.data(), database.size(), &loaded), "loading literals");
  m_database.reset(loaded);
}

void Hyperscan::find(std::string_view text, Scratch& scratch, std::vector<Hit>& hits) const {
  if (std::ranges::find(scratch.sized_for, this) == scratch.sized_for.end()) {
    auto* memory = scratch.memory.release();
    const auto status = hs_alloc_scratch(m_database.get(), &memory);
    scratch.memory.reset(memory);
    check(status, "allocating memory");
    scratch.sized_for.push_back(this);
  }
  auto confirm = [&](unsigned index, std::size_t end) {
    if (index == m_literals.size()) return;
    const auto& literal = m_literals[index];
    const auto start = end - searched_length(literal);
    const bool is_whole = searched_length(literal) == literal.text.size();
    if (is_whole ? !literal.sequel || literal.sequel->may_start(text.substr(end)) : literal.occurs_at(text, start)) {
      hits.push_back({static_cast<std::uint32_t>(start), index});
    }
  };
  const auto on_match = [](unsigned literal, unsigned long long, unsigned long long end, unsigned, void* context) {
    (*static_cast<decltype(confirm)*>(context))(literal, end);
    return 0;
  };
  check(hs_scan(m_database.get(), text.data(), static_cast<unsigned>(text.size()), 0, scratch.memory.get(), on_match,
                &confirm),
        "scanning");
}

}  // namespace redcause
