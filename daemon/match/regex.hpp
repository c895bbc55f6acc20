#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "match/screen.hpp"

namespace re2 {
class RE2;
}

namespace redcause {

/// RE2 over bytes, compiled on first use: a log meets few of a set's patterns. Not thread-safe.
class Regex {
public:
  explicit Regex(std::string_view text);
  Regex(Regex&& other) noexcept;
  Regex& operator=(Regex&& other) noexcept;
  Regex(const Regex&) = delete;
  Regex& operator=(const Regex&) = delete;
  ~Regex();

  /// An empty regex stands for "not given", and matches nothing.
  [[nodiscard]] bool matches(std::string_view text) const {
    return !m_text.empty() && screen().admits(text) && confirms(text);
  }
  /// A quick test, which is false only if no part of the text matches.
  [[nodiscard]] bool may_match_a_part_of(std::string_view text) const { return screen().admits_a_part_of(text); }
  /// The whole match and each group, or nothing if there is no match. A group that took no part has null data.
  [[nodiscard]] std::vector<std::string_view> groups(std::string_view text, std::size_t start = 0) const;
  [[nodiscard]] const std::map<std::string, int>& names() const;
  /// Empty if the regex is valid.
  [[nodiscard]] std::string error() const;

private:
  const Screen& screen() const {
    if (!m_screen) m_screen = std::make_unique<Screen>(m_text);
    return *m_screen;
  }
  const re2::RE2& compiled() const;
  [[nodiscard]] bool confirms(std::string_view text) const;

  std::string_view m_text;  // Its owner outlives us.
  mutable std::unique_ptr<Screen> m_screen;
  mutable std::unique_ptr<re2::RE2> m_compiled;
};

}  // namespace redcause
