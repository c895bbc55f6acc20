#include "match/literals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "model/text.hpp"

namespace redcause {
namespace {

using Literals = std::vector<Literal>;

constexpr std::size_t max_alternatives = 12;
// Hyperscan's first stage looks at a literal's last 8 bytes.
constexpr std::size_t window = 8;
constexpr std::size_t max_length = 24;

/// Roughly how surprising the text is in a log, in bits.
double rarity(std::string_view text, bool caseless) {
  double bits = 0;
  char previous = 0;
  for (const char c : text) {
    if (c == previous && !is_alpha(c)) {
      bits += 0.3;
    } else if (c == ' ' || c == '/' || c == '.' || c == '-' || is_digit(c)) {
      bits += 1.6;
    } else if (is_alpha(c) && (caseless || is_lower(c))) {
      bits += has("etsaoinr", {&c, 1}) ? 1.7 : 2.2;
    } else {
      bits += is_upper(c) && is_upper(previous) ? 2.4 : 3.2;
    }
    previous = c;
  }
  return bits;
}

/// Cuts a literal so that it ends with its rarest window.
Literal sharpened(Literal literal) {
  const std::string_view text = literal.text;
  auto end = std::min(window, text.size());
  for (auto next = end + 1; next <= text.size(); ++next) {
    const auto bits = [&](std::size_t at) {
      return rarity(text.substr(at - window, window), literal.caseless) + 0.2 * static_cast<double>(std::min(at, 16UL));
    };
    if (bits(next) >= bits(end)) end = next;
  }
  const auto length = std::min(end, max_length);
  return {literal.caseless ? lower(text.substr(end - length, length)) : std::string{text.substr(end - length, length)},
          literal.caseless};
}

/// The expected share of positions that the literals hit, plus a little for the room that each takes.
double cost(const Literals& literals) {
  if (literals.empty()) return std::numeric_limits<double>::infinity();
  double sum = 0;
  for (const auto& literal : literals) {
    if (literal.text.empty()) return std::numeric_limits<double>::infinity();
    sum += std::exp2(-rarity(literal.text, literal.caseless)) + 1e-8;
  }
  return sum;
}

/// What is known of a part of a regex. Empty lists mean "nothing".
struct Known {
  Literals exact;     ///< Every text that it matches.
  Literals required;  ///< Each match holds one of these.

  void consider(const Literals& literals) {
    if (cost(literals) < cost(required)) required = literals;
  }
  [[nodiscard]] Literals best() const { return cost(exact) < cost(required) ? exact : required; }
};

Known empty_text() {
  return {.exact = {Literal{}}};
}

Literals product(const Literals& heads, const Literals& tails) {
  Literals result;
  for (const auto& head : heads) {
    for (const auto& tail : tails) result.push_back({head.text + tail.text, head.caseless || tail.caseless});
  }
  return result;
}

Literals united(Literals a, const Literals& b) {
  if (a.empty() || b.empty()) return {};
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Reads RE2's syntax. Whatever it does not follow counts as "any text", which is always safe.
class Parser {
public:
  explicit Parser(std::string_view regex) : m_rest{regex} {}

  // NOLINTBEGIN(misc-no-recursion): the depth is bounded by the size limit on a regex.
  Known alternatives() {
    Known all = sequence();
    while (take("|")) {
      const Known next = sequence();
      all = {united(all.exact, next.exact), united(all.best(), next.best())};
    }
    if (all.exact.size() > max_alternatives) all = {{}, all.best()};
    return all;
  }

private:
  Known sequence() {
    Known result;
    Literals run{Literal{}};
    Literals plain{Literal{}};  // The run since its last choice, which makes fewer literals.
    bool whole = true;
    const auto end_run = [&](const Literals& next) {
      result.consider(plain);
      result.consider(run);
      run = next;
      plain = {Literal{}};
      whole = false;
    };
    while (!m_rest.empty() && m_rest.front() != '|' && m_rest.front() != ')') {
      Known part = atom();
      const auto [least, most] = repeats();
      if (least == 0) {
        part = {most == 1 ? united(part.exact, {Literal{}}) : Literals{}, {}};
      } else if (part.exact.size() == 1) {
        const auto once = part.exact;
        for (int i = 1; i < std::min(least, 8); ++i) part.exact = product(part.exact, once);
      } else if (least > 1) {
        part = {{}, part.best()};
      }
      result.consider(part.required);
      if (part.exact.empty()) {
        end_run({Literal{}});
        continue;
      }
      if (run.size() * part.exact.size() > max_alternatives) end_run({Literal{}});
      if (part.exact.size() > 1) {
        result.consider(plain);
        result.consider(run);
      }
      run = product(run, part.exact);
      plain = part.exact.size() == 1 ? product(plain, part.exact) : Literals{Literal{}};
      // An open-ended repeat both ends what came before and starts what follows.
      if (least > 0 && (most != least || least > 8)) end_run(part.exact);
    }
    result.consider(plain);
    if (whole) result.exact = run;
    result.consider(run);
    return result;
  }

  Known group() {
    const bool outer = m_caseless;
    if (take("?P<") || take("?<")) {
      skip_past('>');
    } else if (take("?")) {
      const auto flags = m_rest.substr(0, m_rest.find_first_of(":)"));
      m_rest.remove_prefix(flags.size());
      if (has(flags, "i")) m_caseless = flags.find('i') < flags.find('-');
      // A bare flag group holds to the end of the enclosing one. A repeat after it applies to the atom before.
      if (take(")")) {
        if (!m_rest.empty() && has("*+?{", m_rest.substr(0, 1))) m_lost = true;
        return empty_text();
      }
      take(":");
    }
    Known inner = alternatives();
    take(")");
    m_caseless = outer;
    return inner;
  }

  Known atom() {
    const char c = next();
    switch (c) {
      case '(': return group();
      case '[': return character_class();
      case '.': return {};
      case '^':
      case '$': return empty_text();
      case '\\': return escape();
      default: return character(c);
    }
  }
  // NOLINTEND(misc-no-recursion)

  [[nodiscard]] Known character(char c) const {
    // RE2 folds Latin-1 letters, and Hyperscan does not.
    if (m_caseless && static_cast<unsigned char>(c) > 127) return {};
    return {.exact = {Literal{{c}, m_caseless && is_alpha(c)}}};
  }

  Known escape() {
    const char c = next();
    if (!is_alnum(c)) return character(c);
    if (c == 't') return character('\t');
    if (has("bBAz", {&c, 1})) return empty_text();
    if (c == 'Q') m_lost = true;
    if (c == 'x' || c == 'p' || c == 'P') {
      if (take("{")) {
        skip_past('}');
      } else {
        m_rest.remove_prefix(std::min<std::size_t>(c == 'x' ? 2 : 1, m_rest.size()));
      }
    }
    while (is_digit(c) && !m_rest.empty() && is_digit(m_rest.front())) next();
    return {};
  }

  Known character_class() {
    bool simple = !take("^");
    Literals members;
    for (bool first = true; !m_rest.empty() && (first || !take("]")); first = false) {
      if (m_rest.starts_with("[:") && has(m_rest, ":]")) {
        m_rest.remove_prefix(m_rest.find(":]") + 2);
        simple = false;
        continue;
      }
      const char c = next();
      const Known member = c == '\\' ? escape() : character(c);
      simple = simple && c != '-' && !member.exact.empty();
      members.insert(members.end(), member.exact.begin(), member.exact.end());
    }
    return simple && members.size() <= 6 ? Known{.exact = members} : Known{};
  }

  /// The least and most repeats of the last atom; -1 is "no limit".
  std::pair<int, int> repeats() {
    std::pair counts{1, 1};
    if (take("*")) {
      counts = {0, -1};
    } else if (take("+")) {
      counts = {1, -1};
    } else if (take("?")) {
      counts = {0, 1};
    } else if (const auto braces = braced_counts()) {
      counts = *braces;
    } else {
      return counts;
    }
    take("?");
    return counts;
  }

  std::optional<std::pair<int, int>> braced_counts() {
    if (!m_rest.starts_with('{')) return std::nullopt;
    const auto close = m_rest.find_first_not_of("0123456789,", 1);
    if (close == std::string_view::npos || m_rest[close] != '}' || !is_digit(m_rest[1])) return std::nullopt;
    const auto inside = m_rest.substr(1, close - 1);
    // RE2 reads "{01}" and "{1,2,3}" as plain text.
    if (std::ranges::count(inside, ',') > 1 || (inside[0] == '0' && inside.size() > 1 && inside[1] != ',') ||
        has(inside, ",0")) {
      m_lost = true;
    }
    int least = 0;
    std::from_chars(inside.data(), inside.data() + inside.size(), least);
    m_rest.remove_prefix(close + 1);
    return std::pair{least, has(inside, ",") ? -1 : least};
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
  bool m_lost = false;

public:
  /// Whether the regex used syntax that makes the result unsafe.
  [[nodiscard]] bool lost() const { return m_lost; }
};

}  // namespace

std::vector<Literal> required_literals(std::string_view regex) {
  Parser parser{regex};
  auto literals = parser.alternatives().best();
  if (parser.lost() || std::isinf(cost(literals))) return {};
  for (auto& literal : literals) literal = sharpened(literal);
  std::ranges::sort(literals);
  literals.erase(std::unique(literals.begin(), literals.end()), literals.end());
  return literals;
}

}  // namespace redcause
