#include "verdict/family.hpp"

#include <algorithm>
#include <charconv>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/word_list.hpp"

namespace redcause {
namespace {

constexpr int max_shards = 500;
constexpr int max_bare_index = 7;
constexpr auto npos = std::string_view::npos;

/// A run of letters or of digits, with the punctuation before it.
struct Token {
  std::string_view gap;
  std::string_view text;
  int number = -1;
};

std::vector<Token> tokens_of(std::string_view name) {
  std::vector<Token> tokens;
  while (!name.empty()) {
    const auto start = static_cast<std::size_t>(std::ranges::find_if(name, is_alnum) - name.begin());
    auto end = start;
    while (end < name.size() && is_alnum(name[end]) && is_digit(name[end]) == is_digit(name[start])) ++end;
    Token token{name.substr(0, start), name.substr(start, end - start)};
    if (token.text.size() <= 3) std::from_chars(name.data() + start, name.data() + end, token.number);
    tokens.push_back(token);
    name.remove_prefix(end);
  }
  return tokens;
}

class Guesser {
public:
  explicit Guesser(std::string_view job) : m_tokens{tokens_of(job)} {}

  /// Finds the shard in the name, and returns the name without it.
  std::string take_shard(Family& family) const {
    std::string rest;
    for (std::size_t i = 0; i < m_tokens.size(); ++i) {
      const bool found =
          family.shard == 0 && is_whole_number(i) && (total_after(i) > 0 || follows_shard_word(i) || is_bare_index(i));
      rest.append(m_tokens[i].gap).append(found ? "#" : m_tokens[i].text);
      if (!found) continue;
      const auto total = total_after(i);
      family.shard = m_tokens[i].number + 1;
      family.shards = total > 0 ? m_tokens[total].number : 0;
      i = std::max(i, total);
    }
    return rest;
  }

private:
  [[nodiscard]] Token at(std::size_t i) const { return i < m_tokens.size() ? m_tokens[i] : Token{}; }

  /// Not a part of a version such as 3.11.
  [[nodiscard]] bool is_whole_number(std::size_t i) const {
    return at(i).number >= 0 && at(i).gap != "." && (at(i + 1).gap != "." || at(i + 1).number < 0);
  }

  [[nodiscard]] bool follows(std::size_t i, std::string_view words) const {
    return i > 0 && is_one_of(lower(at(i - 1).text), words);
  }

  [[nodiscard]] bool follows_shard_word(std::size_t i) const {
    return at(i).gap.size() <= 2 &&
           follows(i, "shard part partition split chunk slice batch bucket group parallel index worker");
  }

  [[nodiscard]] bool follows_test_word(std::size_t i) const {
    return follows(i, "test tests spec specs rspec e unit integration suite cypress playwright");
  }

  /// "test 2" or "unit-tests-2". A larger number there, or any that a matrix gives, may well be a version.
  [[nodiscard]] bool is_bare_index(std::size_t i) const {
    return at(i + 1).text.empty() && !at(i).gap.empty() &&
           (at(i).gap.ends_with('#') ||
            (at(i).number <= max_bare_index && follows_test_word(i) && at(i).gap.find_first_of("([,") == npos));
  }

  /// The index of the total in "3/10", "3 of 10", "(default, 3, 10)" or "test-3-4", or 0.
  [[nodiscard]] std::size_t total_after(std::size_t i) const {
    const bool spelt = lower(at(i + 1).text) == "of";
    const auto total = i + (spelt ? 2 : 1);
    const int index = at(i).number;
    const int count = at(total).number;
    if (!is_whole_number(total) || count < std::max(index, 1) || count > max_shards) return 0;
    const auto gap = trim(at(total).gap);
    const auto before = trim(at(i).gap);
    const auto after = trim(at(total + 1).gap);
    if (spelt) return total;
    if (gap == "-") return follows_test_word(i) && at(total + 1).text.empty() && count <= 5 ? total : 0;
    if (gap == "/") {
      const bool versions = follows(i, "java jdk node python php go gcc clang") && index > max_bare_index;
      return (!at(i).gap.empty() || i == 0 || follows_shard_word(i)) && !versions ? total : 0;
    }
    // At the end of a matrix, "8, 17" is more likely two versions than a shard.
    const bool listed = gap == "," && before.find_last_of(",([") + 1 == before.size() && !before.empty() &&
                        after.find_first_of(",)]") == 0;
    const bool versions = index > max_bare_index && count > 10 && !(before.ends_with(',') && after.starts_with(','));
    return listed && !versions ? total : 0;
  }

  std::vector<Token> m_tokens;
};

/// A runner's size and pool do not change what is tested, but its system and hardware do.
std::string without_runner_size(std::string_view item) {
  std::string platform;
  for (const auto part : split(item, " .-_")) {
    // Such as c5 or m7i. Those that start with g or p have a GPU.
    const bool instance_type =
        part.size() >= 2 && part.size() <= 4 && has("cmrt", part.substr(0, 1)) && is_digit(part[1]) && part[1] > '4';
    if (!instance_type && !part.ends_with("large") &&
        !is_one_of(lower(part), "medium small runner self hosted metal ephemeral lf")) {
      platform.append(" ") += part;
    }
  }
  return platform;
}

std::string without_runner(std::string_view name) {
  const auto shard = name.find("#,");
  if (shard == npos) return std::string{name};
  const auto end = std::min(name.find_first_of(",)", shard + 2), name.size());
  return std::string{name.substr(0, shard + 2)} + without_runner_size(name.substr(shard + 2, end - shard - 2)) +
         std::string{name.substr(end)};
}

}  // namespace

Family family_of(std::string_view repo, std::string_view job, const std::vector<FamilyRule>& rules) {
  Family family;
  family.name = without_runner(Guesser{job}.take_shard(family));
  for (const auto& rule : rules) {
    if (!rule.repo.empty() && !glob_matches(rule.repo, repo)) continue;
    if (std::ranges::none_of(rule.jobs, [&](const auto& glob) { return glob_matches(glob, job); })) continue;
    if (rule.name.empty()) {
      family = {.name = std::string{job}};
    } else {
      family.name = rule.name;
      if (family.shard == 0) family.shard = static_cast<int>(hash_of(job) & 0x3FFFFFFF) + 1;
    }
    break;
  }
  return family;
}

}  // namespace redcause
