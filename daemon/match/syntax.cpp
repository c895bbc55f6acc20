#include "match/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "model/text.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;

ByteSet range(char first, char last) {
  const auto all = ~ByteSet{};
  return (all << static_cast<unsigned char>(first)) & (all >> (255U - static_cast<unsigned char>(last)));
}

ByteSet only(char c) {
  return ByteSet{}.set(static_cast<unsigned char>(c));
}

Syntax any_byte() {
  return {.is = Is::byte, .bytes = ~ByteSet{}};
}

class Parser {
public:
  explicit Parser(std::string_view regex) : m_rest{regex} {}

  Syntax whole() {
    auto tree = choice();
    return m_lost ? Syntax{.is = Is::repeat, .parts = {any_byte()}} : std::move(tree);
  }

private:
  // NOLINTBEGIN(misc-no-recursion): the depth is bounded by the size limit on a regex.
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
      if (has(flags, "m")) m_multiline = true;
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
    if (take("\\b") || take("\\B")) return {};
    switch (m_rest.front()) {
      case '(': next(); return group();
      case '[': next(); return byte_class();
      case '.': next(); return any_byte();
      case '^': next(); return {.is = m_multiline ? Is::sequence : Is::start};
      case '$': next(); return {.is = m_multiline ? Is::sequence : Is::end};
      default: break;
    }
    const auto bytes = member();
    return bytes ? Syntax{.is = Is::byte, .bytes = folded(*bytes)} : any_byte();
  }
  // NOLINTEND(misc-no-recursion)

  [[nodiscard]] ByteSet folded(const ByteSet& bytes) const {
    if (!m_caseless) return bytes;
    const auto latin = range('\x80', '\xFF');
    return bytes | (bytes & range('A', 'Z')) << 32U | (bytes & range('a', 'z')) >> 32U |
           ((bytes & latin).any() ? latin : ByteSet{});
  }

  /// One character or escape. Nothing if its bytes are not known exactly.
  std::optional<ByteSet> member() {
    if (!take("\\")) return only(next());
    const char c = next();
    if (!is_alnum(c)) return only(c);
    if (c == 't') return only('\t');
    const auto named = [&](const ByteSet& bytes) { return is_upper(c) ? ~bytes : bytes; };
    if (to_lower(c) == 'd') return named(range('0', '9'));
    if (to_lower(c) == 's') return named(only(' ') | range('\t', '\n') | range('\f', '\r'));
    if (to_lower(c) == 'w') return named(range('0', '9') | range('A', 'Z') | range('a', 'z') | only('_'));
    if (c == 'Q' || is_digit(c)) m_lost = true;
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
      const bool spans = (!low || low->count() == 1) && !m_rest.starts_with("-]") && take("-");
      const auto high = spans ? member() : low;
      exact = exact && low && high;
      if (exact) bytes |= spans ? between(*low, *high) : *low;
    }
    if (!exact) return any_byte();
    return {.is = Is::byte, .bytes = negated ? ~bytes : folded(bytes)};
  }

  static ByteSet between(const ByteSet& low, const ByteSet& high) {
    const auto byte_of = [](const ByteSet& single) {
      char found = 0;
      for_each_byte(single, [&](unsigned char byte) { found = static_cast<char>(byte); });
      return found;
    };
    return range(byte_of(low), byte_of(high));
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
    const auto* end = inside.data() + inside.size();
    const auto* comma = std::from_chars(inside.data(), end, repeat.least).ptr;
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
  bool m_multiline = false;
  bool m_lost = false;  // The regex uses syntax that is not followed here.
};

}  // namespace

Syntax parse_regex(std::string_view regex) {
  return Parser{regex}.whole();
}

}  // namespace redcause
