#include "base/random_tokens.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
constexpr std::size_t min_token_length = 20;
/// Base64 has a sign about every 32 characters, while paths and names have far more.
constexpr std::size_t min_long_piece = 9;

/// For each letter, those that often follow it in English and in identifiers.
constexpr std::array<std::string_view, 26> common_followers{"bcdgiklmnprstuvxy",
                                                            "aeiloruy",
                                                            "aehiklortu",
                                                            "adeiorsu",
                                                            "acdeflmnpqrstvwxy",
                                                            "aefiloru",
                                                            "aehilnru",
                                                            "aeiot",
                                                            "abcdefglmnoprstvxz",
                                                            "aeos",
                                                            "aeis",
                                                            "adeilostuy",
                                                            "abeimopu",
                                                            "acdefginostuv",
                                                            "bcdfgiklmnoprstuvw",
                                                            "aehiloprtu",
                                                            "u",
                                                            "acdegimnorstuvy",
                                                            "acehilopstuy",
                                                            "acehiloprstuy",
                                                            "abcefilmnprst",
                                                            "aei",
                                                            "aehior",
                                                            "aceipt",
                                                            "nps",
                                                            "ei"};

bool follows_naturally(char first, char second) {
  if (is_digit(first) || is_digit(second)) return is_digit(first) && is_digit(second);
  if (is_lower(first) && is_upper(second)) return false;
  const auto followers = common_followers.at(static_cast<std::size_t>(to_lower(first) - 'a'));
  return followers.find(to_lower(second)) != std::string_view::npos;
}

bool is_hex(std::string_view text) {
  return text.find_first_not_of(hex_digits) == std::string_view::npos;
}

/// Whether the 40 hex digits at `at` may be a token: their line speaks of credentials, or they are a value or an
/// argument in a line that does not speak of commits.
bool may_be_a_token(std::string_view text, std::size_t at) {
  const auto start = text.rfind('\n', at) + 1;
  const auto line = lower(text.substr(start, text.find('\n', at) - start));
  const auto speaks_of = [&](std::string_view words) {
    return std::ranges::any_of(split(words, " "), [&](std::string_view word) { return has(line, word); });
  };
  // In an excerpt, the line's number comes before the prompt.
  const auto unnumbered = std::string_view{line}.substr(line.find_first_not_of("0123456789 |>"));
  const bool is_echoed_command = unnumbered.starts_with("+") || unnumbered.starts_with("$ ");
  const bool is_a_value = is_echoed_command || (at > start && has("'\"=", text.substr(at - 1, 1)));
  return speaks_of("token secret passw credential authoriz authentic login") ||
         (is_a_value && !speaks_of("commit sha hash head rev ref checkout git"));
}

bool joins_pieces(char c) {
  return c == '+' || c == '/' || c == '_' || c == '-';
}

/// How often a letter meets a digit, or a capital follows a small letter.
std::size_t count_switches(std::string_view text) {
  std::size_t switches = 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    const char first = text[i - 1];
    const char second = text[i];
    if (!is_alnum(first) || !is_alnum(second)) continue;
    if (is_digit(first) != is_digit(second) || (is_lower(first) && is_upper(second))) ++switches;
  }
  return switches;
}

/// A piece is a run of letters and digits. A short one proves nothing, since chance spells those too.
bool is_written_piece(std::string_view piece) {
  const bool names_a_test = piece.starts_with("test") || piece.starts_with("Test");
  const bool is_hash = is_hex(piece.substr(piece.starts_with('g') ? 1 : 0));  // `git describe` adds the g.
  const bool is_word = piece.size() >= 5 && std::ranges::all_of(piece, is_lower) && reads_as_words(piece);
  return names_a_test || is_word || (piece.size() >= 6 && (is_hash || reads_as_words(piece)));
}

/// Many services' keys are hexadecimal, but 40 and 64 digits are the hashes of commits and images.
bool is_hex_key(std::string_view piece) {
  return piece.size() >= 32 && piece.size() != 40 && piece.size() != 64 && is_hex(piece) &&
         count_switches(piece) >= piece.size() / 6;
}

bool is_random(std::string_view pieces) {
  if (pieces.size() < min_token_length || count_switches(pieces) < pieces.size() / 16) return false;
  if (std::ranges::count_if(pieces, joins_pieces) * 7 > std::ssize(pieces)) return false;
  std::size_t in_long_pieces = 0;
  for (const auto piece : split(pieces, "+/_-")) in_long_pieces += piece.size() >= min_long_piece ? piece.size() : 0;
  return in_long_pieces * 3 >= pieces.size() && !reads_as_words(pieces);
}

/// `token` is pieces and the signs that join them. Each stretch between its written pieces is judged as a whole.
void hide_random_parts(std::string_view token, char* to) {
  if (token.starts_with("_Z") || token.starts_with("__Z") || token.starts_with("_RN")) return;
  const auto hide = [&](std::string_view part) { std::fill_n(to + (part.data() - token.data()), part.size(), '*'); };
  std::string_view stretch;
  const auto end_stretch = [&] {
    if (is_random(stretch)) hide(stretch);
    stretch = {};
  };
  for (const auto piece : split(token, "+/_-")) {
    if (is_written_piece(piece)) {
      end_stretch();
      if (is_hex_key(piece)) hide(piece);
    } else {
      stretch = {stretch.empty() ? piece.begin() : stretch.begin(), piece.end()};
    }
  }
  end_stretch();
}

}  // namespace

bool reads_as_words(std::string_view text) {
  std::size_t pairs = 0;
  std::size_t natural = 0;
  std::size_t digit_edges = 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (!is_alnum(text[i - 1]) || !is_alnum(text[i])) continue;
    ++pairs;
    if (follows_naturally(text[i - 1], text[i])) ++natural;
    if (is_digit(text[i - 1]) != is_digit(text[i])) ++digit_edges;
  }
  // In one letter case, chance makes many natural pairs, but no name has digits all through it.
  if (digit_edges >= 6 && digit_edges * 5 >= pairs) return false;
  // Random letters and digits come to about 25%, and identifiers to about 85%.
  return natural * 100 >= pairs * 58;
}

std::string without_random_tokens(std::string_view text) {
  std::string result{text};
  for (std::size_t start = 0; start < text.size(); ++start) {
    auto end = start;
    while (end < text.size() && (is_alnum(text[end]) || joins_pieces(text[end]))) ++end;
    if (end - start >= min_token_length) hide_random_parts(text.substr(start, end - start), &result[start]);
    start = end;
  }
  return result;
}

std::string with_hex_tokens_cut(std::string_view text) {
  constexpr std::size_t hash_digits = 40;
  constexpr std::size_t digits_kept = 12;
  constexpr std::string_view ellipsis = "…";
  const auto whole = text;
  std::string result;
  while (!text.empty()) {
    const auto at = whole.size() - text.size();
    const auto digits = text.substr(0, text.find_first_not_of(hex_digits));
    text.remove_prefix(digits.size());
    // A limit on length may have taken only a token's last few digits.
    const bool was_cut = digits.size() <= hash_digits && text.starts_with(ellipsis);
    const bool shortens = (digits.size() == hash_digits || was_cut) && !std::ranges::all_of(digits, is_digit) &&
                          may_be_a_token(whole, at);
    result += shortens ? digits.substr(0, digits_kept) : digits;
    if (shortens && !was_cut) result += ellipsis;
    const auto rest = text.substr(0, text.find_first_of(hex_digits));
    text.remove_prefix(rest.size());
    result += rest;
  }
  return result;
}

std::string with_hex_tokens_cut_in_code(std::string_view markdown) {
  std::string result;
  const auto take = [&](std::size_t end) {
    const auto part = markdown.substr(0, end);
    markdown.remove_prefix(part.size());
    return part;
  };
  while (!markdown.empty()) {
    result += take(markdown.find('`'));
    const auto fence = take(markdown.find_first_not_of('`'));
    result += fence;
    result += with_hex_tokens_cut(take(markdown.find(fence)));
    result += take(fence.size());
  }
  return result;
}

}  // namespace redcause
