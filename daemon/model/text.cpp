#include "model/text.hpp"

#include <algorithm>

#include <boost/locale/encoding_utf.hpp>

namespace redcause {

std::string lower(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), to_lower);
  return result;
}

bool equal_caseless(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (auto start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) result.append(&part == parts.data() ? "" : separator).append(part);
  return result;
}

// Sums in bytes, which compilers turn into far better vector code than they do std::count.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
[[gnu::target_clones("avx2", "default")]]
#endif
std::int64_t count_lines(std::string_view text) {
  constexpr std::size_t stride = 128;
  std::int64_t count = 0;
  for (; text.size() >= stride; text.remove_prefix(stride)) {
    std::uint8_t sum = 0;
    for (std::size_t i = 0; i < stride; ++i) sum = static_cast<std::uint8_t>(sum + (text[i] == '\n' ? 1 : 0));
    count += sum;
  }
  return count + std::ranges::count(text, '\n');
}

bool glob_matches(std::string_view glob, std::string_view text) {
  const auto first = glob.find('*');
  if (first == std::string_view::npos) return glob == text;
  const auto suffix = glob.substr(glob.rfind('*') + 1);
  if (text.size() < first + suffix.size() || !text.starts_with(glob.substr(0, first)) || !text.ends_with(suffix)) {
    return false;
  }
  text = text.substr(first, text.size() - first - suffix.size());
  for (const auto part : split(glob.substr(first, glob.size() - first - suffix.size()), "*")) {
    const auto at = text.find(part);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return true;
}

std::string printable(std::string_view bytes, std::size_t limit) {
  const auto kept = bytes.substr(0, limit);
  unsigned odd = 0;
  for (const char c : kept) odd |= static_cast<unsigned>(static_cast<unsigned char>(c - ' ') > '~' - ' ' && c != '\t');
  std::string result;
  if (odd == 0) {
    result = kept;
  } else {
    auto wide = boost::locale::conv::utf_to_utf<char32_t>(kept.data(), kept.data() + kept.size());
    std::ranges::replace(wide, U'\n', U' ');
    std::erase_if(wide, [](char32_t c) {
      return (c < 0x20 && c != '\t') || (c >= 0x7F && c < 0xA0) || c == 0x200E || c == 0x200F ||
             (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF;
    });
    result = boost::locale::conv::utf_to_utf<char>(wide);
  }
  if (kept.size() < bytes.size()) result += "…";
  return result;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace redcause
