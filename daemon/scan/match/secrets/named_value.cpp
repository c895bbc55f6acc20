#include "scan/match/secrets/named_value.hpp"

#include <algorithm>
#include <optional>

#include "base/random_tokens.hpp"
#include "base/text.hpp"
#include "base/word_list.hpp"
#include "scan/match/byte_set.hpp"

namespace redcause {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr ByteSet letters = ByteSet{'a', 'z'}.in_both_cases();
constexpr ByteSet digits{'0', '9'};
constexpr ByteSet name_bytes = letters | digits | ByteSet{"_.-"};
constexpr ByteSet blanks{" \t"};
constexpr ByteSet quotes{"\"'`"};

/// What tools print where a value would be.
constexpr std::string_view stand_ins =
    "true false null none nil undefined empty unset missing required optional invalid incorrect expired enabled"
    " disabled default unknown hidden masked redacted filtered sensitive secure string boolean bytes text object"
    " option argument flag read write inherit include omit same-origin failed passed skipped error success";

/// How a value is tied to its name.
enum class Tie : std::uint8_t {
  loose,   ///< name value, name == value, name("value")
  option,  ///< --name value
  colon,   ///< name: value, name => value, <name>value
  spaced,  ///< name = value
  equals,  ///< name=value
};

struct Value {
  std::string_view text;
  std::string_view after;  ///< The rest of the line.
  bool quoted = false;
};

std::size_t count_leading(const ByteSet& bytes, std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, [&](char c) { return bytes.contains(c); }) -
                                  text.begin());
}

bool is_made_of(const ByteSet& bytes, std::string_view text) {
  return count_leading(bytes, text) == text.size();
}

bool skip(std::string_view& text, const ByteSet& bytes) {
  const auto count = count_leading(bytes, text);
  text.remove_prefix(count);
  return count > 0;
}

/// Takes the first of the marks that starts the text, in any letter case.
bool take(std::string_view& text, std::initializer_list<std::string_view> marks) {
  for (const auto mark : marks) {
    if (text.empty() || to_lower(text.front()) != to_lower(mark.front())) continue;
    if (!equal_caseless(text.substr(0, mark.size()), mark)) continue;
    text.remove_prefix(mark.size());
    return true;
  }
  return false;
}

/// Takes a quotation mark with whatever escapes it, and returns it.
std::string_view take_quote(std::string_view& text) {
  const auto start = text;
  const auto escapes = count_leading(ByteSet{'\\'}, text);
  if (escapes < text.size() && quotes.contains(text[escapes])) {
    text.remove_prefix(escapes + 1);
  } else {
    take(text, {"&quot;", "&#34;", "&#39;", "%22", "\\u0022"});
  }
  return start.substr(0, start.size() - text.size());
}

/// Takes the `", "value"` of a name and a value that stand in two fields.
void take_value_field(std::string_view& text) {
  auto rest = text;
  if (!skip(rest, blanks | ByteSet{','})) return;
  take_quote(rest);
  if (!take(rest, {"value", "ParameterValue", "--value", "--body"})) return;
  take_quote(rest);
  if (!rest.empty() && !name_bytes.contains(rest.front())) text = rest;
}

/// `before` is the line up to the name. Leaves `text` at the value.
std::optional<Tie> take_tie(std::string_view before, std::string_view name, std::string_view& text) {
  const bool quoted = !take_quote(text).empty();
  take(text, {"]"});
  take_value_field(text);
  if ((quoted || before.ends_with('<') || before.ends_with(':')) && take(text, {"><![CDATA[", ">"})) return Tie::colon;
  if (take(text, {"</key><string>"})) return Tie::colon;
  const bool spaced = skip(text, blanks);
  if (text.starts_with("...")) skip(text, blanks | ByteSet{'.'});
  std::optional<Tie> tie;
  if (take(text, {"::"})) return before.ends_with("name=") ? std::optional{Tie::colon} : tie;
  // NOLINTNEXTLINE(bugprone-branch-clone): each condition also consumes text, so their order matters.
  if (take(text, {"===", "==", "!=", "|", "is: ", "is ", "to ", "-> "}) || (quoted && take(text, {","}))) {
    tie = Tie::loose;
  } else if (take(text, {":=", "?="})) {
    tie = Tie::spaced;
  } else if (take(text, {"=>", ":", "%3A"})) {
    tie = Tie::colon;
  } else if (take(text, {"=", "%3D", "\\u003d"})) {
    // In `A= B`, B is not the value.
    if (!spaced && text.starts_with(' ')) return Tie::loose;
    tie = spaced ? Tie::spaced : Tie::equals;
  } else if (spaced) {
    tie = name.starts_with('-') || has(before, " set ") ? Tie::option : Tie::loose;
  } else if (take(text, {"("})) {
    tie = Tie::loose;
  }
  skip(text, blanks);
  return tie;
}

/// Whether the text starts with the next of several settings, as in `a=1;b=2` or `a:1,b:2`.
bool starts_next_setting(std::string_view text) {
  static constexpr ByteSet starts{"%\\<];&,"};
  if (!starts.contains(text.front())) return false;
  if (take(text, {"%26", "\\u0026", "\\n", "\\r", "\\\\n", "</", "]]>"})) return true;
  if (!take(text, {";", "&", ","})) return false;
  const auto length = count_leading(letters | ByteSet{"_-. "}, text.substr(0, 40));
  return length > 0 && length < text.size() && (text[length] == '=' || text[length] == ':');
}

Value read_value(std::string_view text) {
  skip(text, blanks);
  if (auto rest = text; take(rest, {"[", "b", "u", "$", "Some("}) && !take_quote(rest).empty()) {
    text.remove_prefix(text.find_first_of("\\\"'`&%"));
  }
  if (text.starts_with(R"(""")") || text.starts_with("'''")) text.remove_prefix(2);
  const auto quote = take_quote(text);
  take(text, {"Bearer ", "Basic ", "token ", "[Bearer ", "[Basic ", "[token "});
  std::size_t end = 0;
  if (!quote.empty()) {
    end = text.find(quote);
    while (end != npos && end > 0 && text[end - 1] == '\\') end = text.find(quote, end + 1);
    if (end != npos) return {text.substr(0, end), text.substr(end + quote.size()), true};
    end = 0;
  }
  while (end < text.size() && !(blanks | quotes).contains(text[end]) && !starts_next_setting(text.substr(end))) ++end;
  while (end > 0 && ByteSet{",;)]}\\"}.contains(text[end - 1])) --end;
  return {text.substr(0, end), text.substr(end)};
}

bool is_path(std::string_view text) {
  const bool has_drive = text.size() > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/');
  return has_drive || has(text, "://") || (take(text, {"/", "./", "../", "~/"}) && reads_as_words(text));
}

/// A version, a duration or a size.
bool is_measure(std::string_view text) {
  skip(text, ByteSet{"v^~<>=("});
  if (!skip(text, digits)) return false;
  return (text.size() > 1 && text[0] == '.' && is_digit(text[1])) || is_one_of(lower(text), "s ms m h d kb mb %");
}

bool is_placeholder(std::string_view text) {
  // A private key's first line is kept, since it tells what the lines below are.
  if (has(text, "***") || text.starts_with("---") || is_made_of(ByteSet{"xX.*#"}, text)) return true;
  if (take(text, {"${", "$(", "{{", "%(", "%{", "#{"})) return true;
  if (text == "*mut" || text == "*const") return true;
  if (ByteSet{"$%<[({"}.contains(text.front())) return is_upper_case(text) || reads_as_words(text);
  return is_one_of(lower(text), stand_ins);
}

/// `lexer.next()`, `self.password`, `auth_test.go:12:`
bool is_code(std::string_view text) {
  skip(text, ByteSet{"&*!@"});
  const auto length = count_leading(letters | digits | ByteSet{'_'}, text);
  if (length == 0 || length == text.size() || !ByteSet{".([<:-/"}.contains(text[length])) return false;
  if (text[length] == '-' && !text.substr(length).starts_with("->")) return false;
  return reads_as_words(text);
}

/// Letters alone could as well be a message or another variable's name, so they count only where a value is set.
bool is_set_to_words(std::string_view name, Tie tie, const Value& value) {
  if (secrecy_of(value.text) >= Secrecy::likely && !value.quoted && tie != Tie::option) return false;
  const bool ends_line = trim(value.after).empty();
  switch (tie) {
    case Tie::equals: return value.quoted || !(value.after.starts_with(',') || value.after.starts_with(')'));
    case Tie::spaced: return value.quoted || (ends_line && !has(value.text, "_"));
    case Tie::colon:
      if (value.quoted) return !has(value.text, " ") || is_upper_case(name);
      return value.after.starts_with('<') || (ends_line && !is_upper(value.text.front()) && !has(value.text, "_"));
    case Tie::option:
      return !is_upper_case(value.text) &&
             (value.quoted || ends_line || value.after.starts_with(" -") || value.text.size() >= 10);
    case Tie::loose: break;
  }
  return false;
}

bool is_secret(std::string_view name, Secrecy secrecy, Tie tie, const Value& value) {
  const auto text = value.text;
  if (text.size() < 4 || is_placeholder(text) || is_path(text)) return false;
  const bool is_hex = text.size() >= 16 && is_made_of(digits | ByteSet{"abcdefABCDEF-"}, text);
  if (secrecy == Secrecy::possible) return without_random_tokens(text) != text && text.find_first_of(" |[") == npos;
  if (tie == Tie::equals && secrecy >= Secrecy::credential && is_upper_case(name) && !is_made_of(digits, text)) {
    return true;
  }
  if (is_measure(text) || (tie <= Tie::option && text.starts_with('-') && reads_as_words(text))) return false;
  if (!value.quoted && is_code(text)) return false;
  // A commit's hash may follow a branch that is called "auth", but seldom the word "token".
  if (is_hex)
    return tie != Tie::loose || secrecy >= Secrecy::credential || is_one_of(lower(name), "token secret bearer");

  const bool is_words = is_made_of(letters | ByteSet{"_-. "}, text);
  const bool is_random = !reads_as_words(text) && !has(text, " ");
  // As in "logging in with password 'hunter2'".
  if (tie == Tie::loose && secrecy == Secrecy::password && !is_words && !has(text, " ") && text.size() >= 8 &&
      std::ranges::any_of(text, is_digit) && std::ranges::any_of(text, is_alpha)) {
    return true;
  }
  if (secrecy == Secrecy::likely || tie == Tie::loose) {
    const bool has_all_kinds =
        std::ranges::any_of(text, is_digit) && std::ranges::any_of(text, is_upper) && !is_upper_case(text);
    if (text.size() >= 16 && has_all_kinds && is_made_of(letters | digits, text) && tie != Tie::loose) return true;
    return is_random && text.size() >= (is_words ? 16U : secrecy == Secrecy::password ? 8U : 10U);
  }
  if (secrecy == Secrecy::credential && text.size() < 8) return false;
  if (is_words) return (is_random && text.size() >= 12) || is_set_to_words(name, tie, value);
  return !has(text, " ") || tie != Tie::colon;
}

/// In `name: type = value`, the value comes later.
bool take_type(const Value& type, std::string_view& text) {
  if (type.quoted || !type.after.starts_with(" = ")) return false;
  text = type.after.substr(3);
  return true;
}

}  // namespace

NamedValue read_named_value(std::string_view line, std::string_view part) {
  while (part.size() > 1 && !name_bytes.contains(part.front())) part.remove_prefix(1);
  while (part.size() > 1 && !name_bytes.contains(part.back())) part.remove_suffix(1);
  auto start = static_cast<std::size_t>(part.data() - line.data());
  auto end = start + part.size();
  while (start > 0 && name_bytes.contains(line[start - 1])) --start;
  end += count_leading(name_bytes, line.substr(end));
  NamedValue found{.name = line.substr(start, end - start)};
  const auto before = line.substr(start - std::min<std::size_t>(start, 80), std::min<std::size_t>(start, 80));
  auto rest = line.substr(end);
  auto tie = take_tie(before, found.name, rest);
  const bool ends_line = is_made_of(blanks | ByteSet{"|>-,"}, rest);
  if (!tie && !ends_line) return found;

  auto secrecy = secrecy_of(found.name);
  if (secrecy == Secrecy::none) return found;
  const bool is_test_or_file =
      found.name.starts_with("test") || found.name.starts_with("Test") || before.ends_with('/');
  // `$PWD:/mnt` and Maven's `io.jsonwebtoken:jjwt:jar` set nothing.
  const bool is_in_list = line.substr(end).starts_with(':') && rest.data() == line.data() + end + 1 &&
                          (before.ends_with('$') || has(rest.substr(0, 80), ":jar:"));
  if (is_in_list) secrecy = Secrecy::possible;
  if (is_test_or_file && tie != Tie::equals) secrecy = std::min(secrecy, Secrecy::likely);
  if (ends_line) {
    if (tie == Tie::colon || has(lower(before), "name")) found.next_line = secrecy;
    return found;
  }
  auto value = read_value(rest);
  if (tie == Tie::colon && take_type(value, rest)) {
    tie = Tie::spaced;
    value = read_value(rest);
  }
  if (!is_secret(found.name, secrecy, *tie, value)) return found;
  // `env` quotes nothing, so all of its line is the value.
  const bool is_whole_line = start == 0 && tie == Tie::equals && !value.quoted && is_upper_case(found.name) &&
                             !has(value.after, "=") && !has(value.after, "/") && !value.after.starts_with(';');
  found.secret = is_whole_line ? std::string_view{value.text.begin(), line.end()} : value.text;
  return found;
}

std::string_view secret_below_name(std::string_view line, Secrecy secrecy) {
  for (const std::string_view field : {"value:", "value\":", "Value\":", "<value>"}) {
    if (const auto at = line.find(field); at != npos) {
      const auto value = read_value(line.substr(at + field.size()));
      return is_secret({}, secrecy, Tie::colon, value) ? value.text : std::string_view{};
    }
  }
  // Any other line may be the log's next, so only a random value alone counts.
  const auto value = read_value(line);
  const bool is_alone = is_made_of(blanks | ByteSet{','}, value.after);
  return is_alone && is_secret({}, Secrecy::possible, Tie::loose, value) ? value.text : std::string_view{};
}

}  // namespace redcause
