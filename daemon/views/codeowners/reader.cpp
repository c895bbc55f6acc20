#include "views/codeowners/reader.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/random_tokens.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_pattern_bytes = 4096;
constexpr std::size_t max_complaints = 10;

using Words = std::vector<std::string_view>;

/// The place of the first of `wanted` that no backslash escapes.
std::size_t find_unescaped(std::string_view text, std::string_view wanted) {
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    if (wanted.find(text[at]) != std::string_view::npos) return at;
  }
  return text.size();
}

/// Splits at blanks that are not escaped.
Words words_of(std::string_view line) {
  Words words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size())))
    words.push_back(line.substr(0, std::max<std::size_t>(find_unescaped(line, " \t"), 1)));
  return words;
}

std::string unescaped(std::string_view word) {
  std::string text;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (word[at] == '\\') ++at;
    if (at < word.size()) text += word[at];
  }
  return text;
}

/// A user, or a team or group with up to `most_parts` parts.
bool is_name(std::string_view name, std::size_t most_parts) {
  const auto is_plain = [](char c) { return is_alnum(c) || c == '_' || c == '-' || c == '.' || c == '/'; };
  return !name.empty() && name.front() != '/' && name.back() != '/' && !has(name, "//") &&
         std::ranges::all_of(name, is_plain) && static_cast<std::size_t>(std::ranges::count(name, '/')) < most_parts;
}

bool is_address(std::string_view word) {
  const auto at = word.find('@');
  return at != 0 && at != std::string_view::npos && is_name(word.substr(at + 1), 1) && has(word.substr(at), ".");
}

bool is_gitlab_role(std::string_view word) {
  if (word.ends_with('s')) word.remove_suffix(1);
  return equal_caseless(word, "@@developer") || equal_caseless(word, "@@maintainer") || equal_caseless(word, "@@owner");
}

std::vector<std::string> globs_of(std::string_view pattern, bool from_root) {
  std::vector<std::string> globs;
  if (!from_root) globs.emplace_back("**");
  for (const auto part : split(pattern, "/")) globs.emplace_back(part);
  return globs;
}

void add_all_below(std::vector<std::string>& globs) {
  globs.insert(globs.end(), {"**", "*"});
}

class Reader {
public:
  Reader(ForgeKind forge, std::string_view text, bool checks_regexes) : m_checks_regexes{checks_regexes} {
    const auto lines = plain_lines(text);
    for (std::string_view rest = lines; !rest.empty();) {
      const auto whole = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
      ++m_number;
      m_line = trim(whole);
      if (m_line.empty() || m_line.starts_with('#')) continue;
      if (find_unescaped(m_line, " \t") > max_pattern_bytes) {
        complain(fmt::format("its pattern has over {} bytes", max_pattern_bytes));
      } else if (forge == ForgeKind::github) {
        read_github();
      } else if (forge == ForgeKind::gitlab) {
        read_gitlab();
      } else {
        read_gitea();
      }
    }
  }

  std::vector<OwnerRule> rules;
  std::vector<BadLine> bad_lines;

private:
  void complain(const std::string& why) {
    bad_lines.push_back({m_number, printable(without_random_tokens(m_line), 200), without_random_tokens(why)});
  }

  void complain_of_owner(std::string_view word) {
    complain(fmt::format("\"{}\" is no user, team or e-mail address", printable(word, 100)));
  }

  /// As in .gitignore, but with no negation, ranges or escaped #, and `folder/*` stops at the folder's own files.
  void read_github() {
    auto words = words_of(m_line);
    words.erase(std::ranges::find_if(words, [](auto word) { return word.starts_with('#'); }), words.end());
    const auto pattern = words.front();
    const auto bad_owner = std::find_if_not(words.begin() + 1, words.end(), [](auto word) {
      return word.starts_with('@') ? is_name(word.substr(1), 2) : is_address(word);
    });
    if (pattern.starts_with('!')) {
      complain("GitHub has no negation with !");
    } else if (pattern.starts_with("\\#")) {
      complain("GitHub has no escape for a # that starts a pattern");
    } else if (find_unescaped(pattern, "[]") < pattern.size()) {
      complain("GitHub has no ranges or sections in [ ]");
    } else if (has(pattern, "***")) {
      complain("a pattern cannot have three * in a row");
    } else if (bad_owner != words.end()) {
      complain_of_owner(*bad_owner);
    } else if (auto globs = globs_of(pattern, pattern.find('/') < pattern.size() - 1); pattern != "/") {
      if (pattern.ends_with('/') || pattern.ends_with("/**")) {
        add_all_below(globs);
      } else if (!pattern.ends_with("/*")) {
        globs.emplace_back("**");
      }
      rules.push_back({.line = m_number, .globs = std::move(globs), .owners = {words.begin() + 1, words.end()}});
    }
  }

  /// GitLab takes every owner that it can make out, even in a comment.
  std::vector<std::string> gitlab_owners(std::span<const std::string_view> words) {
    constexpr std::size_t max_group_depth = 21;
    std::vector<std::string> owners;
    bool in_comment = false;
    for (auto word : words) {
      in_comment = in_comment || word.starts_with('#');
      while (word.size() > 1 && has(",;.", word.substr(word.size() - 1))) word.remove_suffix(1);
      if (is_gitlab_role(word) ||
          (word.starts_with('@') ? is_name(word.substr(1), max_group_depth) : is_address(word))) {
        owners.emplace_back(word);
      } else if (!in_comment) {
        complain_of_owner(word);
      }
    }
    return owners;
  }

  void read_gitlab_heading() {
    static const RE2 heading{R"(\^?\[([^\]]*)\](?:\[[\d\s]*\])?(\s.*|))"};
    std::string name;
    std::string owners;
    if (!RE2::FullMatch(m_line, heading, &name, &owners) || trim(name).empty()) {
      complain("a section starts with [NAME], ^[NAME] or [NAME][APPROVALS]");
      return;
    }
    m_section = m_sections.try_emplace(lower(name), m_sections.size()).first->second;
    m_default_owners = gitlab_owners(words_of(owners));
  }

  /// Any pattern without a leading slash matches at any depth, and only one with a trailing slash names a folder.
  void read_gitlab() {
    if (m_line.starts_with('[') || m_line.starts_with("^[")) {
      read_gitlab_heading();
      return;
    }
    const auto words = words_of(m_line);
    const bool excludes = words.front().starts_with('!');
    const auto pattern = words.front().substr(excludes ? 1 : 0);
    OwnerRule rule{.line = m_number, .section = m_section, .globs = globs_of(pattern, pattern.starts_with('/'))};
    if (pattern.empty()) {
      complain("the ! has no pattern");
      return;
    }
    if (pattern.ends_with('/')) add_all_below(rule.globs);
    if (rule.globs.back() == "**") rule.globs.back() = "*";
    if (excludes) {
      rule.effect = OwnerRule::Effect::excludes;
    } else {
      const auto complaints = bad_lines.size();
      rule.owners = words.size() == 1 ? m_default_owners : gitlab_owners(std::span{words}.subspan(1));
      if (rule.owners.empty() && bad_lines.size() > complaints) return;
    }
    rules.push_back(std::move(rule));
  }

  /// Every line that matches counts. Backslashes are taken off once before the regular expression is read.
  void read_gitea() {
    const auto words = words_of(m_line.substr(0, find_unescaped(m_line, "#")));
    const auto pattern = unescaped(words.front());
    const bool negated = pattern.starts_with('!');
    OwnerRule rule{.line = m_number,
                   .section = rules.size(),
                   .effect = negated ? OwnerRule::Effect::owns_the_rest : OwnerRule::Effect::owns,
                   .regex = '^' + pattern.substr(negated ? 1 : 0) + '$'};
    if (words.size() == 1) complain("it names no owner");
    for (const auto word : std::span{words}.subspan(1)) {
      const auto name = unescaped(word.substr(word.starts_with('@') ? 1 : 0));
      is_name(name, 2) ? rule.owners.push_back('@' + name)
                       : complain(fmt::format("\"{}\" is no user or team", printable(word, 100)));
    }
    if (m_checks_regexes) {
      if (const RE2 regex{rule.regex, RE2::Quiet}; !regex.ok())
        complain(fmt::format("Gitea takes a regular expression ({})", printable(regex.error(), 100)));
    }
    if (!rule.owners.empty()) rules.push_back(std::move(rule));
  }

  bool m_checks_regexes;
  LineNumber m_number = 0;
  std::string_view m_line;
  /// GitLab's name for the section of the lines before any heading.
  std::map<std::string, std::size_t> m_sections{{"codeowners", 0}};
  std::size_t m_section = 0;
  std::vector<std::string> m_default_owners;
};

}  // namespace

std::string BadLine::message(std::string_view file) const {
  return fmt::format("{}:{}: {}: {}", file, line, why, text);
}

std::vector<OwnerRule> read_owner_rules(ForgeKind forge, std::string_view text) {
  return Reader{forge, text, false}.rules;
}

std::vector<BadLine> bad_owner_lines(ForgeKind forge, std::string_view text) {
  return Reader{forge, text, true}.bad_lines;
}

std::vector<std::string> owners_complaints(const OwnersFile& file) {
  std::vector<std::string> messages;
  for (const auto& bad : bad_owner_lines(file.forge, file.text)) {
    if (messages.size() == max_complaints) {
      messages.push_back(file.path + " has more bad lines, which `redcause owners` lists");
      break;
    }
    messages.push_back(bad.message(file.path));
  }
  return messages;
}

}  // namespace redcause
