#include "base/text.hpp"

#include <algorithm>
#include <bitset>

#include <boost/locale/utf.hpp>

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
  std::bitset<256> separates;
  for (const char c : separators) separates[static_cast<unsigned char>(c)] = true;
  std::vector<std::string_view> parts;
  parts.reserve(8);
  for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && !separates[static_cast<unsigned char>(text[end])]) ++end;
    if (end > start) parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) result.append(&part == parts.data() ? "" : separator).append(part);
  return result;
}

namespace {

/// Sums in bytes, which compilers turn into far better vector code than they do std::count.
template <std::size_t stride>
[[gnu::always_inline]] inline std::int64_t take_strides(std::string_view& text) {
  std::int64_t count = 0;
  for (; text.size() >= stride; text.remove_prefix(stride)) {
    std::uint8_t sum = 0;
    for (std::size_t i = 0; i < stride; ++i) sum = static_cast<std::uint8_t>(sum + (text[i] == '\n' ? 1 : 0));
    count += sum;
  }
  return count;
}

}  // namespace

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
[[gnu::target_clones("avx2", "default")]]
#endif
std::int64_t count_lines(std::string_view text) {
  auto count = take_strides<128>(text);
  count += take_strides<16>(text);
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

namespace {

bool is_plain(char c) {
  return (c >= ' ' && c <= '~') || c == '\t';
}

/// How many bytes at the start are printable ASCII or tabs.
std::size_t plain_length(std::string_view text) {
  constexpr std::size_t stride = 16;
  const auto all_plain = [&](std::size_t from) {
    std::uint8_t odd = 0;
    for (std::size_t i = 0; i < stride; ++i) {
      const char c = text[from + i];
      odd |= static_cast<std::uint8_t>(static_cast<std::uint8_t>(c == '\t' ? 0 : c - ' ') > '~' - ' ');
    }
    return odd == 0;
  };
  std::size_t length = 0;
  while (length + stride <= text.size() && all_plain(length)) length += stride;
  if (length > 0 && length + stride > text.size() && all_plain(text.size() - stride)) return text.size();
  while (length < text.size() && is_plain(text[length])) ++length;
  return length;
}

bool is_hidden(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || c == 0x200E || c == 0x200F || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF;
}

}  // namespace

std::string printable(std::string_view bytes, std::size_t limit) {
  namespace utf = boost::locale::utf;
  auto rest = bytes.substr(0, limit);
  if (plain_length(rest) == bytes.size()) return std::string{bytes};
  std::string result;
  result.reserve(rest.size());
  while (!rest.empty()) {
    const auto* start = rest.begin();
    const auto* end = start + plain_length(rest);
    const auto c = end > start ? U'a' : utf::utf_traits<char>::decode(end, rest.end());
    if (c == '\n') result += ' ';
    if (c != utf::illegal && c != utf::incomplete && !is_hidden(c))
      result.append(start, static_cast<std::size_t>(end - start));
    rest = {end, rest.end()};
  }
  if (bytes.size() > limit) result += "…";
  return result;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace redcause
