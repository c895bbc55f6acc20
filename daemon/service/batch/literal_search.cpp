#include "service/batch/literal_search.hpp"

#include <algorithm>

namespace redcause {
namespace {

Prefilter::Image image_of(const std::vector<std::string>& regexes) {
  std::vector<Pattern> patterns;
  patterns.reserve(regexes.size());
  for (const auto& regex : regexes) patterns.push_back({.regex = regex});
  return Prefilter::compile(patterns, Depth::everything);
}

std::vector<GramQuery> queries_for(const std::vector<Literal>& literals) {
  std::vector<GramQuery> queries;
  queries.reserve(literals.size());
  for (const auto& literal : literals) queries.emplace_back(literal.text);
  return queries;
}

}  // namespace

LiteralSearch::LiteralSearch(const std::vector<std::string>& regexes) : LiteralSearch{image_of(regexes)} {}

LiteralSearch::LiteralSearch(Prefilter::Image image)
    : m_queries{queries_for(image.literals)}, m_prefilter{std::move(image)} {}

void LiteralSearch::for_each_frame(Database& db, LogId log,
                                   const std::function<bool(LineNumber, std::string_view)>& visit) {
  const bool anywhere = !m_prefilter.unfiltered().empty();
  if (!anywhere && m_queries.empty()) return;
  const auto may_match = [&](std::string_view grams) {
    return anywhere || std::ranges::any_of(m_queries, [&](const auto& query) { return query.may_be_in(grams); });
  };
  redcause::for_each_frame(db, log, may_match, [&](LineNumber first, std::string_view frame) {
    decompress(frame, m_text);
    const auto size = m_text.size();
    m_decoded_bytes += std::ssize(m_text);
    m_text.append(Prefilter::padding, '\0');
    const std::string_view text{m_text.data(), size};
    return (!anywhere && m_scratch.find(m_prefilter, text).empty()) || visit(first, text);
  });
}

bool LiteralSearch::found_in(Database& db, LogId log) {
  if (!m_prefilter.unfiltered().empty()) return true;
  bool found = false;
  for_each_frame(db, log, [&](LineNumber, std::string_view) {
    found = true;
    return false;
  });
  return found;
}

}  // namespace redcause
