#include "scan/match/literals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <tuple>
#include <utility>

#include "base/sorted.hpp"
#include "base/text.hpp"
#include "scan/match/byte_search.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;
using Literals = std::vector<Literal>;

constexpr std::size_t max_alternatives = 16;
constexpr std::size_t max_class_members = 6;
constexpr std::size_t max_length = 48;
constexpr int max_repeats = 8;
constexpr double sequel_bits = 0.1;  // Enough to settle a tie.
constexpr double useless = std::numeric_limits<double>::infinity();

constexpr auto byte_bits = [] {
  std::array<double, 256> bits{};
  const auto set = [&](std::string_view bytes, double value) {
    for (const char c : bytes) bits[static_cast<unsigned char>(c)] = value;
  };
  bits.fill(3.6);
  set("ABCDEFGHIJKLMNOPQRSTUVWXYZ[]()=,'\"", 3.2);
  set(":_", 2.6);
  set("jkqxz", 2.5);
  set("bfghvwy", 2.1);
  set("cdlmpu", 1.9);
  set("etsaoinr", 1.6);
  set(" /.-0123456789", 1.6);
  return bits;
}();

/// Roughly how surprising the text is in a log, in bits.
double rarity(std::string_view text) {
  double bits = 0;
  char previous = 0;
  int letters = 0;  // How many came just before.
  for (const char c : text) {
    const bool rule = c == previous && !is_alpha(c) && c != ':';
    const bool shouts = is_upper(c) && is_upper(previous);
    bits += rule ? 0.3 : shouts ? 2.4 : byte_bits[static_cast<unsigned char>(c)];
    // A word's first letters make the rest predictable, so later letters count for less.
    if (is_alpha(c)) bits += letters == 0 ? 1.5 : letters == 1 ? 0.5 : -0.5;
    letters = is_alpha(c) ? letters + 1 : 0;
    previous = c;
  }
  return bits;
}

/// The share of positions that the literals hit, plus a little for the room that each takes in the search.
double cost(const Literals& literals) {
  double sum = literals.empty() ? useless : 0;
  for (const auto& literal : literals) {
    if (literal.text.empty()) return useless;
    sum += std::exp2(-rarity(literal.text) - (literal.sequel ? sequel_bits : 0)) +
           (literal.has_whole_window() ? 1e-7 : 2e-6);
  }
  return sum;
}

/// What is known of the texts that a part of a regex matches. A list with just the empty text means "unknown".
struct Known {
  bool exact = false;         ///< `heads` and `tails` both list every text that it matches.
  Literals heads{Literal{}};  ///< Each match starts with one of these,
  Literals tails{Literal{}};  ///< ends with one of these,
  Literals required;          ///< and holds one of these, if there are any.
  double required_cost = useless;

  void consider(const Literals& literals) {
    if (const double offered = cost(literals); offered < required_cost) {
      required = literals;
      required_cost = offered;
    }
  }
};

Known exactly(const Literals& texts) {
  Known known{.exact = true, .heads = texts, .tails = texts};
  known.consider(texts);
  return known;
}

bool fits(const Literals& heads, const Literals& tails) {
  return heads.size() * tails.size() <= max_alternatives &&
         std::ranges::all_of(heads, [](const Literal& head) { return head.text.size() < max_length; });
}

/// An empty tail has a sequel only if it stands for `\b`, and that holds only after a part of a word.
std::optional<Sequel> sequel_of_both(const Literal& head, const Literal& tail) {
  const bool ends_a_word = tail.sequel && !head.text.empty() && regex_word_bytes.contains(head.text.back());
  return !tail.text.empty() || ends_a_word ? tail.sequel : head.sequel;
}

Literals product(const Literals& heads, const Literals& tails) {
  Literals result;
  result.reserve(heads.size() * tails.size());
  for (const auto& head : heads) {
    for (const auto& tail : tails) {
      result.push_back({.text = head.text + tail.text,
                        .caseless = head.caseless || tail.caseless,
                        .sequel = sequel_of_both(head, tail)});
    }
  }
  return result;
}

void unite(Literals& to, const Literals& more) {
  for (const auto& literal : more) {
    if (std::ranges::find(to, literal) == to.end()) to.push_back(literal);
  }
}

/// The bytes as texts, where a letter in both cases is one caseless text. None if they are many.
Literals members(const ByteSet& bytes) {
  Literals texts;
  if (bytes.count_to(max_class_members) > max_class_members) return texts;
  for (const char c : bytes.members()) {
    const bool both_cases = is_alpha(c) && bytes.contains(static_cast<char>(c ^ ('a' - 'A')));
    if (!both_cases || is_lower(c)) texts.push_back({{c}, both_cases});
  }
  return texts;
}

/// Extends `run` with the parts for as long as they are known, and offers each stage to `whole`.
/// `whole.tails` takes a run that reaches the end. Returns the longest run, and whether every part in it was exact.
std::pair<Literals, bool> follow(Literals run, std::span<const Known> parts, Known& whole) {
  for (const auto& part : parts) {
    if (!fits(run, part.heads)) return {run, false};
    run = product(run, part.heads);
    whole.consider(run);
    if (!part.exact) return {run, false};
  }
  if (cost(run) < cost(whole.tails)) whole.tails = run;
  return {run, true};
}

Known joined(std::span<const Known> parts) {
  Known whole;
  std::tie(whole.heads, whole.exact) = follow({Literal{}}, parts, whole);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    whole.consider(parts[i].required);
    follow(parts[i].tails, parts.subspan(i + 1), whole);
  }
  if (whole.exact) whole.tails = whole.heads;
  return whole;
}

Known either(std::span<const Known> options) {
  Known any{.exact = true, .heads = {}, .tails = {}};
  Literals required;
  for (const auto& option : options) {
    any.exact = any.exact && option.exact;
    unite(any.heads, option.heads);
    unite(any.tails, option.tails);
    unite(required, option.required.empty() ? Literals{Literal{}} : option.required);
  }
  any.consider(required);
  for (auto* ends : {&any.heads, &any.tails}) {
    any.consider(*ends);
    if (ends->size() <= max_alternatives) continue;
    *ends = {Literal{}};
    any.exact = false;
  }
  return any;
}

Known repeated(const Known& once, int least, int most) {
  if (least == 0) return most == 1 ? either(std::array{once, exactly({Literal{}})}) : Known{};
  auto known = joined(std::vector(static_cast<std::size_t>(std::min(least, max_repeats)), once));
  known.exact = known.exact && most == least && least <= max_repeats;
  return known;
}

Known known_of(const Syntax& node);

std::optional<Sequel> sequel_of(std::span<const Syntax> parts) {
  Sequel sequel{.then = ~ByteSet{}};
  if (const auto& first = parts.front(); first.is == Is::repeat && first.parts.front().is == Is::byte) {
    sequel.run = first.parts.front().bytes & ~ByteSet{'\n'};
    sequel.least = static_cast<std::uint32_t>(first.least);
    parts = parts.subspan(1);
  }
  const bool ends_the_run =
      !parts.empty() && parts.front().is == Is::byte && (parts.front().bytes & sequel.run) == ByteSet{};
  if (ends_the_run) sequel.then = parts.front().bytes;
  return sequel.least > 0 || ends_the_run ? std::optional{sequel} : std::nullopt;
}

/// Plain text makes one part, however long it is.
std::vector<Known> parts_of_sequence(const Syntax& node) {
  std::vector<Known> parts;
  Literal plain;
  for (const auto& part : node.parts) {
    if (const auto texts = members(part.bytes); texts.size() == 1 && plain.text.size() < max_length) {
      plain.text += texts.front().text;
      plain.caseless = plain.caseless || texts.front().caseless;
      continue;
    }
    if (!plain.text.empty()) {
      plain.sequel = sequel_of({&part, std::to_address(node.parts.end())});
      parts.push_back(exactly({std::exchange(plain, {})}));
    }
    if (part.is == Is::byte || part.is == Is::boundary || !part.parts.empty()) parts.push_back(known_of(part));
  }
  if (!plain.text.empty()) parts.push_back(exactly({plain}));
  return parts;
}

Known known_of(const Syntax& node) {
  if (node.is == Is::byte) {
    const auto texts = members(node.bytes);
    return texts.empty() ? Known{} : exactly(texts);
  }
  if (node.is == Is::boundary) return exactly({Literal{.sequel = Sequel{.then = ~regex_word_bytes}}});
  if (node.is == Is::repeat) return repeated(known_of(node.parts.front()), node.least, node.most);
  if (node.is == Is::choice) {
    std::vector<Known> options;
    options.reserve(node.parts.size());
    for (const auto& part : node.parts) options.push_back(known_of(part));
    return either(options);
  }
  auto parts = parts_of_sequence(node);
  return parts.size() == 1 ? std::move(parts.front()) : joined(parts);
}

ByteSet bytes_of_every_match(const Syntax& node) {
  if (node.is == Is::repeat && node.least == 0) return {};
  auto bytes = node.is == Is::choice ? ~ByteSet{} : node.bytes.is_single() ? node.bytes : ByteSet{};
  for (const auto& part : node.parts) {
    bytes = node.is == Is::choice ? bytes & bytes_of_every_match(part) : bytes | bytes_of_every_match(part);
  }
  return bytes;
}

/// A window is as rare as its grams, which are the pieces that are long enough for `rarity` to judge.
std::uint32_t rarest_window(const Literal& literal) {
  const std::string_view text = literal.text;
  std::vector<double> shares;
  for (std::size_t at = 0; at + Literal::gram_length <= text.size(); ++at) {
    shares.push_back(std::exp2(-rarity(text.substr(at, Literal::gram_length))));
  }
  const auto grams = literal.has_whole_window() ? Literal::window_length - Literal::gram_length + 1 : 1;
  std::uint32_t best = 0;
  double least = useless;
  for (std::uint32_t at = 0; at + grams <= shares.size(); ++at) {
    double share = 0;
    for (const double part : std::span{shares}.subspan(at, grams)) share += part;
    if (share < least) std::tie(best, least) = std::pair{at, share};
  }
  return best;
}

Literals literals_of(const Syntax& tree) {
  auto literals = known_of(tree).required;
  for (auto& literal : literals) {
    if (literal.text.size() > Literal::window_length) literal.sequel.reset();
    literal.text.resize(std::min(literal.text.size(), max_length));
    if (literal.caseless) literal.text = lower(literal.text);
    literal.window = rarest_window(literal);
  }
  sort_without_repeats(literals);
  // Where one literal holds another, the shorter finds both.
  Literals needed;
  for (const auto& literal : literals) {
    const auto covers = [&](const Literal& other) {
      return &other != &literal && !other.sequel && other.caseless == literal.caseless && has(literal.text, other.text);
    };
    if (std::ranges::none_of(literals, covers)) needed.push_back(literal);
  }
  return needed;
}

}  // namespace

bool Sequel::may_start(std::string_view text) const {
  constexpr std::size_t furthest = 64;
  text = text.substr(0, furthest);
  const auto length = leading_members(run, text);
  return length == text.size() || (length >= least && then.contains(text[length]));
}

bool Literal::occurs_at(std::string_view in, std::size_t start) const {
  if (start > in.size()) return false;
  const auto found = in.substr(start, text.size());
  return (caseless ? std::ranges::equal(found, text, {}, [](char c) { return to_lower(c); }) : found == text) &&
         (!sequel || sequel->may_start(in.substr(start + text.size())));
}

std::vector<Literal> required_literals(std::string_view regex) {
  return literals_of(parse_regex(regex));
}

std::vector<Literal> required_floating_literals(std::string_view regex) {
  const auto floating = split_by_anchor(parse_regex(regex)).floating;
  return floating.parts.empty() ? Literals{} : literals_of(floating);
}

std::string required_bytes(const Syntax& regex) {
  const auto bits = [](char c) { return byte_bits[static_cast<unsigned char>(c)]; };
  auto bytes = bytes_of_every_match(regex).members();
  std::erase_if(bytes, [&](char c) { return bits(c) <= bits('x'); });
  std::ranges::sort(bytes, std::greater{}, bits);
  return bytes.substr(0, 2);
}

}  // namespace redcause
