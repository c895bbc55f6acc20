#include "scan/match/regex.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "scan/match/backtracker.hpp"
#include "scan/match/literals.hpp"

namespace redcause {
namespace {

using Answer = Backtracker::Answer;

// What RE2 costs, in the backtracker's units. Getting ready includes the first states of its automaton.
constexpr std::ptrdiff_t cost_of_getting_ready = 8000;  // For each byte of the regex.
constexpr std::ptrdiff_t cost_of_a_call = 60;
constexpr std::ptrdiff_t cost_of_a_byte = 2;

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

bool may_be_anchored(const Syntax& node) {
  return node.is == Syntax::Is::start || std::ranges::any_of(node.parts, may_be_anchored);
}

}  // namespace

struct Regex::Prepared {
  Prepared(std::string_view source, const ParsedRegex& parsed)
      : text{source},
        anchored{is_anchored(parsed.tree)},
        floats{!may_be_anchored(parsed.tree)},
        rare_bytes{anchored ? "" : required_bytes(parsed.tree)},
        backtracker{Backtracker::of(parsed)},
        group_count{parsed.exact ? parsed.group_count : full().NumberOfCapturingGroups()},
        names{parsed.exact ? parsed.names : full().NamedCapturingGroups()} {}

  const RE2& full() {
    if (!compiled) compiled = compile(without_prefix_shortcut(text));
    return *compiled;
  }

  [[nodiscard]] bool may_float_in(std::string_view in) const {
    return !anchored && std::ranges::all_of(rare_bytes, [&](char c) { return in.find(c) != std::string_view::npos; });
  }

  [[nodiscard]] Backtracker::Result backtrack(std::string_view in, std::size_t from, std::size_t last,
                                              std::span<std::string_view> groups) const {
    return backtracker ? backtracker->search(in, from, last, groups) : Backtracker::Result{};
  }

  std::string_view text;
  std::unique_ptr<RE2> compiled;
  bool anchored;  ///< Every alternative is.
  bool floats;    ///< None is.
  std::string rare_bytes;
  std::optional<Backtracker> backtracker;
  int group_count;
  std::map<std::string, int> names;
  std::ptrdiff_t overspent = 0;  ///< How much more backtracking has cost than RE2 would have.
};

Regex::Regex(std::string_view text) : m_text{text} {}
Regex::Regex(Regex&& other) noexcept = default;
Regex& Regex::operator=(Regex&& other) noexcept = default;
Regex::~Regex() = default;

std::string Regex::error() const {
  return compile(m_text)->error();
}

Regex::Prepared& Regex::prepared() const {
  if (!m_prepared) {
    m_prepared = std::make_unique<Prepared>(m_text, parse_regex(m_text));
    if (m_prepared->anchored && m_prepared->backtracker) m_never_first = ~m_prepared->backtracker->first_bytes();
  }
  return *m_prepared;
}

bool Regex::may_match_a_part_of(std::string_view text) const {
  return !prepared().floats || prepared().may_float_in(text);
}

bool Regex::search(std::string_view text, Where where) const {
  auto& regex = prepared();
  const auto last = where == Where::anywhere && regex.may_float_in(text) ? text.size() : 0;
  // RE2 would read the whole text where only an anchored alternative can match.
  if (regex.overspent < cost_of_getting_ready * std::ssize(m_text) || (last == 0 && !regex.anchored)) {
    const auto [answer, work] = regex.backtrack(text, 0, last, {});
    regex.overspent = std::max<std::ptrdiff_t>(
        0, regex.overspent + work - cost_of_a_call - std::min(work / 2, cost_of_a_byte * std::ssize(text)));
    if (answer != Answer::unknown) return answer == Answer::yes;
  }
  return regex.full().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::vector<std::string_view> Regex::groups(std::string_view text, std::size_t start) const {
  if (m_text.empty()) return {};
  auto& regex = prepared();
  const int count = regex.group_count + 1;
  std::vector<std::string_view> result(static_cast<std::size_t>(count));
  const auto answer = regex.backtrack(text, start, regex.anchored ? 0 : text.size(), result).answer;
  if (answer == Answer::yes) return result;
  std::vector<re2::StringPiece> found(result.size());
  if (answer == Answer::no ||
      !regex.full().Match({text.data(), text.size()}, start, text.size(), RE2::UNANCHORED, found.data(), count)) {
    return {};
  }
  std::ranges::transform(found, result.begin(),
                         [](auto group) { return std::string_view{group.data(), group.size()}; });
  return result;
}

const std::map<std::string, int>& Regex::names() const {
  return prepared().names;
}

}  // namespace redcause
