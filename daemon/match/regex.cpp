#include "match/regex.hpp"

#include <re2/re2.h>

namespace redcause {

Regex::Regex(std::string_view text) : m_text{text} {}
Regex::Regex(Regex&& other) noexcept = default;
Regex& Regex::operator=(Regex&& other) noexcept = default;
Regex::~Regex() = default;

const re2::RE2& Regex::compiled() const {
  if (!m_compiled) {
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);
    options.set_log_errors(false);
    m_compiled = std::make_unique<RE2>(re2::StringPiece{m_text.data(), m_text.size()}, options);
  }
  return *m_compiled;
}

bool Regex::confirms(std::string_view text) const {
  return compiled().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::vector<std::string_view> Regex::groups(std::string_view text, std::size_t start) const {
  if (m_text.empty()) return {};
  const auto& regex = compiled();
  const int count = regex.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> found(static_cast<std::size_t>(count));
  if (!regex.Match({text.data(), text.size()}, start, text.size(), RE2::UNANCHORED, found.data(), count)) return {};
  std::vector<std::string_view> result;
  result.reserve(found.size());
  for (const auto& group : found) result.emplace_back(group.data(), group.size());
  return result;
}

const std::map<std::string, int>& Regex::names() const {
  return compiled().NamedCapturingGroups();
}

std::string Regex::error() const {
  return compiled().error();
}

}  // namespace redcause
