#include "adapters/forge/publish/windows.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "views/markdown.hpp"

namespace redcause::bot {

std::string for_forge(std::string_view text) {
  return markdown::code(text, 150);
}

bool is_open(const json::value& window) {
  return text_at(window, "/fixed_by").empty();
}

bool is_doubtful(const json::value& window, const json::value& run) {
  const auto verdict = text_at(run, "/verdict");
  return verdict == "flaky" || (verdict == "unknown" && number_at(window, "/commits") == 1);
}

json::array suspects_of(const json::value& window) {
  json::array suspects;
  const auto culprit = text_at(window, "/culprit");
  for (const auto& suspect : list_at(window, "/suspects")) {
    if (culprit.empty() ? !text_at(window, "/last_good").empty() : culprit == text_at(suspect, "/sha"))
      suspects.push_back(suspect);
  }
  return suspects;
}

std::string failures_of(const json::array& windows, Quote quote, std::size_t most) {
  std::string text;
  for (const auto& window : std::span{windows.data(), std::min(windows.size(), most)}) {
    const auto subject = text_at(window, "/subject");
    text += fmt::format("\n- {} in {}", quote(subject.empty() ? text_at(window, "/message") : subject),
                        quote(text_at(window, "/jobs/0")));
  }
  if (windows.size() > most) text += fmt::format("\n- And {} more", windows.size() - most);
  return text;
}

std::vector<std::string> owners_of(const json::array& things) {
  constexpr std::size_t most = 10;
  std::vector<std::string> names;
  for (const auto& thing : things) {
    for (const auto& owner : list_at(thing, "/owners")) {
      auto name = text_at(owner, "");
      if (names.size() < most && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace redcause::bot
