#include "views/markdown.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/random_tokens.hpp"

namespace redcause::markdown {
namespace {

/// More backticks than the text has in a row.
std::string fence_for(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');  // NOLINT(modernize-return-braced-init-list): braces would make two characters
}

}  // namespace

std::string code(std::string_view text, std::size_t limit) {
  const auto safe = printable(without_random_tokens(trim(text)), limit);
  if (safe.empty()) return {};
  const auto fence = fence_for(safe, 1);
  const auto* gap = fence.size() > 1 ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence, gap, safe);
}

std::string sentence(std::string_view text) {
  std::string result;
  for (bool quoted = false; !text.empty(); quoted = !quoted) {
    const auto part = text.substr(0, text.find('`'));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    result += quoted ? code(part) : std::string{part};
  }
  return result;
}

std::string block(std::string_view language, std::string_view lines) {
  return fmt::format("{0}{1}\n{2}\n{0}\n", fence_for(lines, 3), language, without_random_tokens(lines));
}

std::string excerpt(const Excerpt& excerpt, LineNumber focus) {
  const auto width = std::to_string(excerpt.last).size();
  std::vector<std::string> lines;
  std::string_view text = excerpt.text;
  for (auto number = excerpt.first; !text.empty(); ++number) {
    const auto line = without_random_tokens(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    lines.push_back(fmt::format("{:>{}} {} {}", number, width, number == focus ? '>' : '|', printable(line, 240)));
  }
  return block("text", join(lines, "\n"));
}

std::string link(std::string_view label, std::string_view url) {
  constexpr std::size_t max_url_bytes = 600;
  if ((!url.starts_with("https://") && !url.starts_with("http://")) || url.size() > max_url_bytes) return {};
  std::string target;
  for (const char c : url) {
    const bool plain = is_alnum(c) || has(":/?#=&%+,._~-", {&c, 1});
    target += plain ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return fmt::format("[{}]({})", label, target);
}

std::string outside_link(std::string_view label, std::string_view url) {
  const auto query = url.substr(std::min(url.find('?'), url.size()));
  return without_random_tokens(query) == query ? link(label, url) : "";
}

}  // namespace redcause::markdown
