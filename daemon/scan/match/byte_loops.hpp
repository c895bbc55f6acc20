// The loops behind byte_search.hpp, which describes them. Each is compiled for every width of vector.
#pragma once

#include <span>

#include "scan/match/byte_search.hpp"

namespace redcause {

struct ByteLoops {
  std::size_t (*leading_members)(const ByteSet& set, std::string_view text);
  std::size_t (*through_last_member)(const ByteSet& set, std::string_view text);
  std::size_t (*find_text)(std::string_view text, std::string_view part);
  std::size_t (*find_opening)(const Openings::Tables& tables, std::string_view text, std::size_t from);
  std::size_t (*copy_plain_start)(std::string_view text, char* to);
  FoundLine (*find_line)(std::string_view text, std::size_t position);
};

/// Those that this processor can run, the widest first.
std::span<const ByteLoops> supported_byte_loops();

}  // namespace redcause
