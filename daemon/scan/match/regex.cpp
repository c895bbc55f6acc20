#include "scan/match/regex.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "scan/match/literals.hpp"

namespace redcause {
namespace {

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
  Prepared(std::string_view source, const Syntax& tree)
      : text{source},
        anchored{is_anchored(tree)},
        floats{!may_be_anchored(tree)},
        rare_bytes{anchored ? "" : required_bytes(tree)} {}

  const RE2& full() {
    if (!compiled) compiled = compile(without_prefix_shortcut(text));
    return *compiled;
  }

  [[nodiscard]] bool may_float_in(std::string_view in) const {
    return !anchored && std::ranges::all_of(rare_bytes, [&](char c) { return in.find(c) != std::string_view::npos; });
  }

  std::string_view text;
  std::unique_ptr<RE2> compiled;
  bool anchored;  ///< Every alternative is.
  bool floats;    ///< None is.
  std::string rare_bytes;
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
    const auto tree = parse_regex(m_text);
    m_prepared = std::make_unique<Prepared>(m_text, tree);
    if (m_prepared->anchored && !may_be_empty(tree)) m_never_first = ~first_bytes(tree);
  }
  return *m_prepared;
}

bool Regex::may_match_a_part_of(std::string_view text) const {
  return !prepared().floats || prepared().may_float_in(text);
}

bool Regex::search(std::string_view text, Where where) const {
  auto& regex = prepared();
  const bool at_start = where == Where::at_start || !regex.may_float_in(text);
  if (at_start && regex.floats) return false;
  return regex.full().Match({text.data(), text.size()}, 0, text.size(), at_start ? RE2::ANCHOR_START : RE2::UNANCHORED,
                            nullptr, 0);
}

std::vector<std::string_view> Regex::groups(std::string_view text, std::size_t start) const {
  if (m_text.empty()) return {};
  const auto& regex = prepared().full();
  const int count = regex.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> found(static_cast<std::size_t>(count));
  if (!regex.Match({text.data(), text.size()}, start, text.size(), RE2::UNANCHORED, found.data(), count)) return {};
  std::vector<std::string_view> result(found.size());
  std::ranges::transform(found, result.begin(),
                         [](auto group) { return std::string_view{group.data(), group.size()}; });
  return result;
}

const std::map<std::string, int>& Regex::names() const {
  return prepared().full().NamedCapturingGroups();
}

}  // namespace redcause
