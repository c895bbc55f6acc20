#include "scan/match/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>

#include "base/text.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;

constexpr ByteSet digits{'0', '9'};
constexpr ByteSet spaces = ByteSet{' '} | ByteSet{'\t', '\n'} | ByteSet{'\f', '\r'};
constexpr ByteSet latin{'\x80', '\xFF'};

class Parser {
public:
  explicit Parser(std::string_view regex) : m_rest{regex} {}

  Syntax whole() {
    auto tree = choice();
    return m_lost ? Syntax{.is = Is::repeat, .parts = {any_byte()}} : std::move(tree);
  }

private:
  Syntax choice() {
    Syntax result{.is = Is::choice};
    result.parts.push_back(sequence());
    while (take("|")) result.parts.push_back(sequence());
    return result.parts.size() == 1 ? std::move(result.parts.front()) : std::move(result);
  }

  Syntax sequence() {
    Syntax result;
    result.parts.reserve(16);
    while (!m_rest.empty() && m_rest.front() != '|' && m_rest.front() != ')') {
      auto part = atom();
      if (auto repeat = repeats()) {
        repeat->parts.push_back(std::move(part));
        result.parts.push_back(std::move(*repeat));
      } else if (part.is == Is::sequence) {
        std::ranges::move(part.parts, std::back_inserter(result.parts));
      } else {
        result.parts.push_back(std::move(part));
      }
    }
    return result;
  }

  Syntax group() {
    const bool outer = m_caseless;
    if (take("?P<") || take("?<")) {
      skip_past('>');
    } else if (take("?")) {
      const auto flags = m_rest.substr(0, m_rest.find_first_of(":)"));
      m_rest.remove_prefix(flags.size());
      if (has(flags, "i")) m_caseless = flags.rfind('i') < flags.find('-');
      if (flags.find_first_not_of("i-") != std::string_view::npos) m_other_flags = true;
      // A bare flag group holds to the end of the enclosing one. A repeat after it applies to the atom before.
      if (take(")")) {
        if (!m_rest.empty() && has("*+?{", m_rest.substr(0, 1))) m_lost = true;
        return {};
      }
      take(":");
    }
    auto inner = choice();
    take(")");
    m_caseless = outer;
    return inner;
  }

  Syntax atom() {
    if (take("\\A")) return {.is = Is::start};
    if (take("\\z")) return {.is = Is::end};
    if (take("\\b")) return {.is = Is::boundary};
    if (take("\\B")) return {};
    if (take("(")) return group();
    if (take("[")) return byte_class();
    if (take(".")) return m_other_flags ? any_byte() : Syntax{.is = Is::byte, .bytes = ~ByteSet{'\n'}};
    if (take("^")) return {.is = m_other_flags ? Is::sequence : Is::start};
    if (take("$")) return {.is = m_other_flags ? Is::sequence : Is::end};
    return one_of(member(), false);
  }

  static Syntax any_byte() { return {.is = Is::byte, .bytes = ~ByteSet{}}; }

  [[nodiscard]] Syntax one_of(std::optional<ByteSet> bytes, bool negated) const {
    if (!bytes) return any_byte();
    if (m_caseless) {
      // RE2 folds Latin-1 letters too.
      if (const auto high = *bytes & latin; high != ByteSet{} && high != latin) return any_byte();
      bytes = bytes->in_both_cases();
    }
    return {.is = Is::byte, .bytes = negated ? ~*bytes : *bytes};
  }

  /// One character or escape. Nothing if its bytes are not known exactly.
  std::optional<ByteSet> member() {
    if (!take("\\")) return ByteSet{next()};
    const char c = next();
    if (!is_alnum(c)) return ByteSet{c};
    if (c == 't' || c == 'n' || c == 'r') return ByteSet{c == 't' ? '\t' : c == 'n' ? '\n' : '\r'};
    const auto named = [&](const ByteSet& bytes) { return is_upper(c) ? ~bytes : bytes; };
    if (to_lower(c) == 'd') return named(digits);
    if (to_lower(c) == 's') return named(spaces);
    if (to_lower(c) == 'w') return named(regex_word_bytes);
    if (c == 'Q' || is_digit(c)) m_lost = true;
    const auto hex = m_rest.substr(0, 2);
    unsigned char byte = 0;
    if (c == 'x' && std::from_chars(hex.begin(), hex.end(), byte, 16).ptr - hex.begin() == 2) {
      m_rest.remove_prefix(2);
      return ByteSet{static_cast<char>(byte)};
    }
    if (c == 'x' || c == 'p' || c == 'P') {
      if (take("{")) {
        skip_past('}');
      } else {
        m_rest.remove_prefix(std::min<std::size_t>(c == 'x' ? 2 : 1, m_rest.size()));
      }
    }
    return std::nullopt;
  }

  Syntax byte_class() {
    const bool negated = take("^");
    ByteSet bytes;
    bool exact = true;
    for (bool first = true; !m_rest.empty() && (first || !take("]")); first = false) {
      if (m_rest.starts_with("[:") && has(m_rest.substr(2), ":]")) {
        m_rest.remove_prefix(m_rest.find(":]", 2) + 2);
        exact = false;
        continue;
      }
      const auto low = member();
      const bool spans = (!low || low->is_single()) && !m_rest.starts_with("-]") && take("-");
      const auto high = spans ? member() : low;
      exact = exact && low && high;
      if (exact) bytes = bytes | (spans ? ByteSet{low->members().front(), high->members().front()} : *low);
    }
    return one_of(exact ? std::optional{bytes} : std::nullopt, negated);
  }

  std::optional<Syntax> repeats() {
    std::optional<Syntax> repeat;
    if (take("*")) {
      repeat = {.is = Is::repeat};
    } else if (take("+")) {
      repeat = {.is = Is::repeat, .least = 1};
    } else if (take("?")) {
      repeat = {.is = Is::repeat, .most = 1};
    } else {
      repeat = braced_counts();
    }
    if (repeat) take("?");
    return repeat;
  }

  std::optional<Syntax> braced_counts() {
    if (!m_rest.starts_with('{')) return std::nullopt;
    const auto close = m_rest.find_first_not_of("0123456789,", 1);
    if (close == std::string_view::npos || m_rest[close] != '}' || !is_digit(m_rest[1])) return std::nullopt;
    const auto inside = m_rest.substr(1, close - 1);
    m_rest.remove_prefix(close + 1);
    // RE2 reads "{01}", "{1,2,3}" and huge counts as plain text.
    if (std::ranges::count(inside, ',') > 1 || (inside[0] == '0' && inside.size() > 1 && inside[1] != ',') ||
        has(inside, ",0") || inside.size() > 8) {
      m_lost = true;
    }
    Syntax repeat{.is = Is::repeat};
    const auto* end = inside.end();
    const auto* comma = std::from_chars(inside.begin(), end, repeat.least).ptr;
    repeat.most = comma == end ? repeat.least : Syntax::unlimited;
    if (comma != end) std::from_chars(comma + 1, end, repeat.most);
    return repeat;
  }

  char next() {
    if (m_rest.empty()) return 0;
    const char c = m_rest.front();
    m_rest.remove_prefix(1);
    return c;
  }

  bool take(std::string_view prefix) {
    if (!m_rest.starts_with(prefix)) return false;
    m_rest.remove_prefix(prefix.size());
    return true;
  }

  void skip_past(char end) {
    while (!m_rest.empty() && next() != end) continue;
  }

  std::string_view m_rest;
  bool m_caseless = false;
  bool m_other_flags = false;
  bool m_lost = false;  // The regex uses syntax that is not followed here.
};

}  // namespace

Syntax parse_regex(std::string_view regex) {
  return Parser{regex}.whole();
}

bool is_anchored(const Syntax& node, Is edge) {
  const auto anchored = [&](const Syntax& part) { return is_anchored(part, edge); };
  if (node.is == Is::choice) return std::ranges::all_of(node.parts, anchored);
  return node.is == edge || (node.is != Is::repeat && std::ranges::any_of(node.parts, anchored));
}

std::size_t longest_match(const Syntax& node) {
  constexpr auto npos = std::string_view::npos;
  if (node.is == Is::repeat && node.most == Syntax::unlimited) return npos;
  std::size_t length = node.is == Is::byte ? 1 : 0;
  for (const auto& part : node.parts) {
    const auto own = longest_match(part);
    if (own == npos) return npos;
    length = node.is == Is::choice ? std::max(length, own) : length + own;
  }
  // RE2 refuses nested counts whose product passes 1,000.
  return node.is == Is::repeat ? length * static_cast<std::size_t>(node.most) : length;
}

Alternatives split_by_anchor(Syntax regex) {
  Alternatives split;
  for (auto& option : regex.is == Is::choice ? std::span{regex.parts} : std::span{&regex, 1}) {
    auto& side = is_anchored(option, Is::start) ? split.anchored : split.floating;
    side.parts.push_back(std::move(option));
  }
  return split;
}

}  // namespace redcause
