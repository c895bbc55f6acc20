#pragma once

#include <string>
#include <string_view>

#include "model/event.hpp"

namespace redcause {

/// For a value in a URL's query.
std::string percent_encoded(std::string_view text);

/// The dashboard's addresses. Each is empty if there is no public URL.
class Links {
public:
  /// `key` opens the pages of one PR without a token.
  Links(std::string_view public_url, std::string_view repo, std::string_view key);

  [[nodiscard]] std::string pull(std::int64_t pr) const { return page("pr", "pr", std::to_string(pr)); }
  [[nodiscard]] std::string run(std::string_view id) const { return page("run", "id", id); }
  /// Empty too if the run has no log.
  [[nodiscard]] std::string log(const Run& run, LineNumber line) const;
  /// Empty too for a failure that equals no other.
  [[nodiscard]] std::string history(const Run& run, const Failure& failure) const;

private:
  [[nodiscard]] std::string page(std::string_view view, std::string_view name, std::string_view value) const;

  std::string_view m_base, m_repo, m_key;
};

}  // namespace redcause
