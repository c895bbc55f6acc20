#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}  // namespace re2

namespace redcause {

/// RE2 over bytes, behind quick tests that turn most texts away. Each part is prepared on first use, since a log meets
/// few of a set's patterns. Not thread-safe.
class Regex {
public:
  /// What the caller knows of any match. It only saves work.
  enum class Where : std::uint8_t { anywhere, at_start };

  explicit Regex(std::string_view text);
  Regex(Regex&& other) noexcept;
  Regex& operator=(Regex&& other) noexcept;
  Regex(const Regex&) = delete;
  Regex& operator=(const Regex&) = delete;
  ~Regex();

  /// Empty if the regex is valid, which the other members require.
  [[nodiscard]] std::string error() const;

  /// An empty regex stands for "not given", and matches nothing.
  [[nodiscard]] bool matches(std::string_view text, Where where = Where::anywhere) const {
    return !m_text.empty() && search(text, where);
  }
  /// A quick test, which is false only if no part of the text matches.
  [[nodiscard]] bool may_match_a_part_of(std::string_view text) const;
  /// The whole match and each group, or nothing if there is no match. A group that took no part has null data.
  [[nodiscard]] std::vector<std::string_view> groups(std::string_view text, std::size_t start = 0) const;
  /// The same, for a caller who knows that every match covers one of `places`, which are in order and may lie outside
  /// the text. If matches are short, it reads only the text around those. It drops the places that are of no more use.
  [[nodiscard]] std::vector<std::string_view> groups_near(std::span<const char* const>& places, std::string_view text,
                                                          std::size_t start) const;
  [[nodiscard]] const std::map<std::string, int>& names() const;

private:
  struct Prepared;

  const Prepared& prepared() const;
  const re2::RE2& compiled() const;
  [[nodiscard]] std::vector<std::string_view> groups_between(std::string_view text, std::size_t start, std::size_t end,
                                                             Where where) const;
  [[nodiscard]] bool search(std::string_view text, Where where) const;

  std::string_view m_text;  // Its owner outlives us.
  mutable std::unique_ptr<Prepared> m_prepared;
  mutable std::unique_ptr<re2::RE2> m_compiled;
};

}  // namespace redcause
