#include "scan/extract/signature.hpp"

#include <algorithm>
#include <array>

#include "scan/match/byte_search.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr auto npos = std::string_view::npos;
/// Well below the longest capture, so that what masking removes does not move the end.
constexpr std::size_t max_signed = 1000;

constexpr ByteSet digit_bytes{'0', '9'};
constexpr ByteSet letters = ByteSet{'a', 'z'}.in_both_cases();
constexpr ByteSet word_bytes = digit_bytes | letters | ByteSet{'_'};
constexpr ByteSet hex_bytes = digit_bytes | ByteSet{'a', 'f'}.in_both_cases();

constexpr bool is_word(char c) {
  return word_bytes.contains(c);
}

constexpr bool is_hex(char c) {
  return hex_bytes.contains(c);
}

bool is_date_word(std::string_view word) {
  return word.size() == 3 && is_upper(word[0]) &&
         has("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun", word);
}

/// Whether a word looks drawn at random rather than written.
bool is_generated(std::string_view word, char before) {
  if (word.starts_with("0x")) return true;
  if (word.starts_with("tmp") && (word.size() == 11 || word.size() == 9)) return true;
  if (leading_members(hex_bytes, word) == word.size() &&
      (word.size() >= 8 || ((word.size() >= 7 || before == '@') && std::ranges::any_of(word, is_digit)))) {
    return true;
  }
  if (word.size() < 8 || has(word, "_")) return false;
  int changes = 0;
  for (std::size_t i = 1; i < word.size(); ++i) changes += is_digit(word[i]) != is_digit(word[i - 1]) ? 1 : 0;
  return changes >= 4;
}

void append_word(std::string& to, std::string_view word, char before, bool small_number) {
  if (small_number) {
    to += word;
  } else if (is_digit(word.front()) || is_generated(word, before) || is_date_word(word)) {
    // One mark stands for a whole version, time, address or UUID.
    const bool continues = to.size() >= 2 && to[to.size() - 2] == '#' && ByteSet{".:-, "}.contains(to.back());
    if (continues) to.pop_back();
    if (!continues) to += '#';
  } else {
    // Digits in a name are part of it, unless there are enough to be a process id or a time.
    for (const auto* at = word.begin(); at != word.end();) {
      const auto* digits = at + leading_members(~digit_bytes, {at, word.end()});
      const auto* end = digits + leading_members(digit_bytes, {digits, word.end()});
      to += std::string_view{at, end - digits >= 4 ? digits : end};
      if (end - digits >= 4) to += '#';
      at = end;
    }
  }
}

bool is_temporary(std::string_view folder) {
  return folder == "tmp" || folder == "temp" || folder == "Temp" || folder == "_temp" || folder == "T";
}

/// The length of the folders of an absolute path that starts `text`, with any name that is directly in a temporary one.
std::size_t absolute_folders(std::string_view text) {
  const bool drive = text.size() > 2 && is_alpha(text[0]) && text[1] == ':' && (text[2] == '\\' || text[2] == '/');
  if (!drive && !text.starts_with('/')) return 0;
  constexpr auto in_path = ~ByteSet{" \t'\"`,;:)]>"};
  const std::size_t start = drive ? 2 : 0;
  const auto path = text.substr(0, start + leading_members(in_path, text.substr(start)));
  constexpr ByteSet separators{"/\\"};
  const auto last_name = [&](std::string_view names) {
    names = names.substr(0, through_last_member(~separators, names));
    return names.substr(through_last_member(separators, names));
  };
  const auto folders = path.substr(0, static_cast<std::size_t>(last_name(path).data() - path.data()));
  const auto parent = last_name(folders);
  if (parent.empty() || path.starts_with("//")) return 0;
  return is_temporary(parent) ? path.size() : folders.size();
}

/// The length of a UUID that starts `text`, or 0.
std::size_t uuid_length(std::string_view text) {
  const bool found = text.size() >= 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
                     std::ranges::all_of(text.substr(0, 36), [](char c) { return is_hex(c) || c == '-'; });
  return found ? 36 : 0;
}

/// A count or an expected value, as opposed to a part of a time, address or position.
bool is_small_number(std::string_view word, char before, std::string_view after) {
  const bool goes_on = after.size() > 1 && (after[0] == '.' || after[0] == ':') && is_digit(after[1]);
  return word.size() <= 3 && std::ranges::all_of(word, is_digit) && before != '.' && before != ':' && !goes_on;
}

/// Whatever masking changes holds one of these.
Openings changeable() {
  constexpr auto any = ~ByteSet{};
  constexpr auto in_id = hex_bytes | ByteSet{'-'};
  constexpr ByteSet space{' '}, slash{'/'}, small{'a', 'z'};
  constexpr std::array<std::array<ByteSet, Openings::length>, Openings::alternatives> starts{{
      {digit_bytes | ByteSet{"\\*"} | ByteSet{'\t', '\r'}, any, any, any},
      {space, space, any, any},
      {ByteSet{'\xE2'}, ByteSet{'\x80'}, any, any},
      {in_id, in_id, in_id, in_id},
      {ByteSet{'t'}, ByteSet{'m'}, ByteSet{'p'}, any},
      {ByteSet{"ADFJMNOSTW"}, small, small, ~word_bytes},
      {letters, ByteSet{':'}, ByteSet{"/\\"}, any},
      {~word_bytes, slash, any, any},
  }};
  Openings openings;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    for (std::size_t offset = 0; offset < Openings::length; ++offset) openings.allow(i, offset, starts[i][offset]);
  }
  return openings;
}

/// How much of the text's start masking would leave as it is. Most of a message is such words and punctuation.
std::size_t plain_length(std::string_view text, char before) {
  static const auto openings = changeable();
  if (text.front() == '/' || (text.front() == ' ' && is_space(before))) return 0;
  auto length = openings.find(text, 0);
  while (length > 0 && length < text.size() && is_word(text[length]) && is_word(text[length - 1])) --length;
  return length;
}

}  // namespace

std::string masked(std::string_view text, Numbers numbers) {
  std::string result;
  result.reserve(text.size());
  text = trim(text);
  for (char before = ' '; !text.empty();) {
    std::size_t length = 1;
    const bool starts_path = !is_word(before) && before != '/' && before != '.' && before != ':';
    if (const auto plain = plain_length(text, before)) {
      length = plain;
      result += text.substr(0, plain);
    } else if (const auto skipped = std::max(starts_path ? absolute_folders(text) : 0, uuid_length(text))) {
      length = skipped;
      result += '/';
    } else if (is_word(text.front())) {
      length = leading_members(word_bytes, text);
      const auto word = text.substr(0, length);
      append_word(result, word, before,
                  numbers == Numbers::keep_small && is_small_number(word, before, text.substr(length)));
    } else if (text.starts_with("‘") || text.starts_with("’")) {
      length = 3;  // gcc's quotes depend on the locale.
      result += '\'';
    } else if (const char c = text.front(); is_space(c) || c == '*') {
      if (c != before && !(is_space(c) && is_space(before))) result += c == '*' ? '*' : ' ';
    } else {
      result += c == '\\' ? '/' : c;
    }
    before = text[length - 1];
    text.remove_prefix(length);
  }
  return result;
}

std::string checkout_path(std::string_view path) {
  std::string result{path};
  if (has(path, "\\")) std::ranges::replace(result, '\\', '/');
  if (result.starts_with('/') || has(result, ":/")) {
    thread_local const Regex workspace{
        R"(^(?:file://)?(?:[A-Za-z]:)?(?:(?:/.*?)??/(?:runner/work|_work|__w|travis/build|buildkite-agent/builds/[^/]+)/[^/]+/[^/]+)"
        R"(|/a/[^/]+/[^/]+|/github/workspace|(?:/.*?)??/workspace/[^/]+|(?:/.*?)??/builds/[^/]+/\d+/[^/]+/[^/]+)"
        R"(|/builds/[^/]+/[^/]+)"
        R"(|/home/circleci/[^/]+|/(?:var/)?tmp/[^/]+)/)"};
    // A file's errors come in a row, and each names it twice.
    thread_local std::pair<std::string, std::size_t> last;
    if (result != last.first) {
      const auto groups = workspace.groups(result);
      last = {result, groups.empty() ? 0 : groups[0].size()};
    }
    result.erase(0, last.second);
  }
  while (result.starts_with("./") || result.starts_with("../")) result.erase(0, result.find('/') + 1);
  return result;
}

std::string_view folder_and_name(std::string_view path) {
  const auto name = path.rfind('/');
  const auto folder = name == npos || name == 0 ? npos : path.rfind('/', name - 1);
  return folder == npos ? path : path.substr(folder + 1);
}

void sign(Failure& failure) {
  std::string_view subject = failure.subject;
  // What is left of an unknown workspace differs between hosts.
  if (subject == failure.file && (subject.starts_with('/') || has(subject, ":/"))) {
    subject = folder_and_name(subject);
  }
  const auto identity = hash_of(subject, hash_of(name_of(failure.kind)));
  failure.signature = failure.variant = identity;
  for (auto rest = std::string_view{failure.message}; !rest.empty();) {
    const auto reason = rest.substr(0, rest.find(reason_separator));
    rest.remove_prefix(std::min(reason.size() + 1, rest.size()));
    if (reason.empty()) continue;
    auto text = masked(reason);
    failure.signature = hash_of(std::string_view{text}.substr(0, max_signed), failure.signature);
    if (through_last_member(digit_bytes, reason) > 0) text = masked(reason, Numbers::keep_small);
    failure.variant = hash_of(std::string_view{text}.substr(0, max_signed), failure.variant);
  }
}

bool is_plain(std::string_view text, std::size_t limit) {
  constexpr auto plain = ByteSet{' ', '~'} | ByteSet{'\t'};
  return text.size() <= limit && leading_members(plain, text) == text.size();
}

void shorten(Failure& failure) {
  if (is_plain(failure.message)) return;
  std::string message;
  for (const auto reason : split(failure.message, {&reason_separator, 1})) {
    message.append(message.empty() ? "" : "; ").append(reason);
  }
  failure.message = printable(message);
}

}  // namespace redcause
