#include "scan/match/regex.hpp"

#include <algorithm>
#include <optional>

#include <boost/container/small_vector.hpp>
#include <re2/re2.h>

#include "scan/match/precheck.hpp"

namespace redcause {
namespace {

constexpr std::size_t longest_short_match = 32;
/// RE2 reads about this many bytes in the time that it takes to call it.
constexpr std::size_t far = 40;
/// One try may read to the text's end, so a limit keeps the time linear.
constexpr int max_tries = 8;

std::unique_ptr<RE2> compile(std::string_view text) {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  return std::make_unique<RE2>(re2::StringPiece{text.data(), text.size()}, options);
}

/// In Latin-1, RE2 of 2022 takes the common start of alternatives such as "├|└" for UTF-8, and then misses them.
/// An assertion that always holds keeps it from searching for that start.
std::string without_prefix_shortcut(std::string_view text) {
  const bool at_risk =
      text.find('|') != std::string_view::npos && std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; });
  return std::string{at_risk ? R"((?:\b|\B))" : ""}.append(text);
}

std::optional<Precheck> precheck_of(const Syntax& alternatives) {
  return alternatives.parts.empty() ? std::nullopt : std::optional{Precheck{alternatives}};
}

struct Search {
  std::size_t start;
  Regex::Where where;
};

RE2::Anchor anchor_of(Regex::Where where) {
  return where == Regex::Where::anywhere ? RE2::UNANCHORED : RE2::ANCHOR_START;
}

}  // namespace

struct Regex::Prepared {
  explicit Prepared(const Alternatives& alternatives)
      : anchored{precheck_of(alternatives.anchored)},
        floating{precheck_of(alternatives.floating)},
        longest{std::max(longest_match(alternatives.anchored), longest_match(alternatives.floating))} {}

  /// How RE2 should search the text from `start` on, or nothing if it need not.
  [[nodiscard]] std::optional<Search> search_for(std::string_view text, std::size_t start, Where where) const {
    const auto rest = text.substr(std::min(start, text.size()));
    const bool at_start = anchored && anchored->passes(rest);
    if (where == Where::anywhere && floating && floating->passes(rest)) {
      const auto first = floating->first_start(text, start);
      if (first != std::string_view::npos) return Search{at_start ? start : first, Where::anywhere};
    }
    return at_start ? std::optional{Search{start, Where::at_start}} : std::nullopt;
  }

  /// The next place after `start` where a match may begin, or `npos`.
  [[nodiscard]] std::size_t next_start(std::string_view text, std::size_t start) const {
    return floating ? floating->first_start(text, start + 1) : std::string_view::npos;
  }

  std::optional<Precheck> anchored;  ///< For the alternatives that are anchored to the start, if there are any.
  std::optional<Precheck> floating;  ///< For the others.
  std::size_t longest;               ///< Of any match.
};

Regex::Regex(std::string_view text) : m_text{text} {}
Regex::Regex(Regex&& other) noexcept = default;
Regex& Regex::operator=(Regex&& other) noexcept = default;
Regex::~Regex() = default;

std::string Regex::error() const {
  // The message should quote the regex as it was written.
  return without_prefix_shortcut(m_text) == m_text ? compiled().error() : compile(m_text)->error();
}

const Regex::Prepared& Regex::prepared() const {
  if (!m_prepared) m_prepared = std::make_unique<Prepared>(split_by_anchor(parse_regex(m_text)));
  return *m_prepared;
}

const RE2& Regex::compiled() const {
  if (!m_compiled) m_compiled = compile(without_prefix_shortcut(m_text));
  return *m_compiled;
}

bool Regex::may_match_a_part_of(std::string_view text) const {
  const auto& [anchored, floating, longest] = prepared();
  return (floating && floating->has_rare_bytes(text)) || (anchored && anchored->has_rare_bytes(text));
}

bool Regex::search(std::string_view text, Where where) const {
  const auto search = prepared().search_for(text, 0, where);
  if (!search) return false;
  const auto match = [&](std::size_t start, Where from) {
    return compiled().Match({text.data(), text.size()}, start, text.size(), anchor_of(from), nullptr, 0);
  };
  auto start = search->start;
  // Where places to begin are far apart, trying each spares RE2 the text between them.
  for (int tries = 0; search->where == Where::anywhere && tries < max_tries && text.size() - start >= far; ++tries) {
    const auto next = prepared().next_start(text, start);
    if (next - start < far) break;
    if (match(start, Where::at_start)) return true;
    if (next == std::string_view::npos) return false;
    start = next;
  }
  return match(start, search->where);
}

std::vector<std::string_view> Regex::groups(std::string_view text, std::size_t start) const {
  const auto search = m_text.empty() ? std::nullopt : prepared().search_for(text, start, Where::anywhere);
  if (!search) return {};
  return groups_between(text, search->start, text.size(), search->where);
}

std::vector<std::string_view> Regex::groups_near(std::span<const char* const>& places, std::string_view text,
                                                 std::size_t start) const {
  const auto reach = prepared().longest;
  if (m_text.empty() || reach > longest_short_match) return groups(text, start);
  for (; !places.empty() && places.front() < text.end(); places = places.subspan(1)) {
    if (places.front() < text.begin() + start) continue;
    const auto place = static_cast<std::size_t>(places.front() - text.begin());
    auto found = groups_between(text, std::max(start + reach, place) - reach, std::min(place + reach, text.size()),
                                Where::anywhere);
    // One that starts later may have been cut short, and has a place of its own.
    if (!found.empty() && found.front().begin() <= places.front()) return found;
  }
  return {};
}

std::vector<std::string_view> Regex::groups_between(std::string_view text, std::size_t start, std::size_t end,
                                                    Where where) const {
  const auto& regex = compiled();
  const int count = regex.NumberOfCapturingGroups() + 1;
  boost::container::small_vector<re2::StringPiece, 16> found(static_cast<std::size_t>(count));
  if (!regex.Match({text.data(), text.size()}, start, end, anchor_of(where), found.data(), count)) return {};
  std::vector<std::string_view> result(found.size());
  std::ranges::transform(found, result.begin(),
                         [](auto group) { return std::string_view{group.data(), group.size()}; });
  return result;
}

const std::map<std::string, int>& Regex::names() const {
  return compiled().NamedCapturingGroups();
}

}  // namespace redcause
