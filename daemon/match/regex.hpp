#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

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
  [[nodiscard]] bool matches(std::string_view text) const;
  /// The whole match and each group, or nothing if there is no match. A group that took no part has null data.
  [[nodiscard]] std::vector<std::string_view> groups(std::string_view text, std::size_t start = 0) const;
  [[nodiscard]] const std::map<std::string, int>& names() const;
  /// Empty if the regex is valid.
  [[nodiscard]] std::string error() const;

private:
  const re2::RE2& compiled() const;

  std::string_view m_text;  // Its owner outlives us.
  mutable std::unique_ptr<re2::RE2> m_compiled;
};

}  // namespace redcause
