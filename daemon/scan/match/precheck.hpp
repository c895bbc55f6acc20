#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "scan/match/byte_search.hpp"
#include "scan/match/syntax.hpp"

namespace redcause {

/// Turns away most texts that a regex cannot match, in less time than it takes to call RE2. It looks at the text's
/// first and last bytes, if the regex is anchored there, for a few rare bytes that every match holds, and for a
/// place where a match could begin.
class Precheck {
public:
  static constexpr std::size_t edge_length = 8;

  explicit Precheck(const Syntax& regex);

  [[nodiscard]] bool passes(std::string_view text) const;
  /// No match starts from `from` up to the place returned. That is `npos` if none starts later either.
  [[nodiscard]] std::size_t first_start(std::string_view text, std::size_t from) const;
  /// Whether some part of the text may pass.
  [[nodiscard]] bool has_rare_bytes(std::string_view text) const;

private:
  /// By byte, a bit for each distance from the edge at which it cannot stand.
  using Refusals = std::array<std::uint8_t, 256>;

  static Refusals refusals_at(Syntax::Is edge, const Syntax& regex);

  bool m_checks_start;
  bool m_checks_end;
  std::string m_rare_bytes;
  Refusals m_start;
  Refusals m_end;
  std::unique_ptr<Openings> m_openings;  // Unless it checks the start.
};

}  // namespace redcause
