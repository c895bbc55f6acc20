#include "scan/match/secrets/redactor.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "scan/match/secrets/named_value.hpp"

namespace redcause {
namespace {

/// A group with one of these names is not the secret, but leads to it.
const std::string name_group = "secret_name";
const std::string key_group = "private_key_start";

constexpr std::size_t max_tag_digits = 4;

std::size_t number_of(const Regex& regex, const std::string& group) {
  const auto found = regex.names().find(group);
  return found == regex.names().end() ? 0 : static_cast<std::size_t>(found->second);
}

bool is_overwritten(std::string_view secret) {
  const auto tag = secret.substr(std::min(secret.find_first_not_of('*'), secret.size()));
  return secret.starts_with("**") && tag.size() <= max_tag_digits && std::ranges::all_of(tag, is_digit);
}

/// `before` is the line up to a secret.
bool is_in_test_name(std::string_view before) {
  thread_local const Regex opening{
      R"([Tt]est\w*(?:\[[^\]]*|\([^)]*|/\S*)$|(?:●|✕|✓|✗|×|✔|✖|^\s*(?:not )?ok \d+|^\s*\d+\)) )"};
  constexpr std::size_t furthest = 300;
  return opening.matches(before.substr(before.size() - std::min(before.size(), furthest)));
}

/// Two tests that differ only in a secret must stay two, so there a few digits of its hash follow the asterisks.
std::string mask_for(std::string_view secret, std::string_view before) {
  std::string mask(secret.size(), '*');
  if (!is_in_test_name(before)) return mask;
  auto hash = static_cast<std::uint64_t>(hash_of(secret));
  for (std::size_t i = 1; i <= std::min(max_tag_digits, secret.size() / 2) && i + 2 <= secret.size(); ++i, hash /= 10) {
    mask[mask.size() - i] = static_cast<char>('0' + hash % 10);
  }
  return mask;
}

bool overwrite(std::vector<std::string_view>& secrets, std::span<char> bytes) {
  std::erase_if(secrets, [](std::string_view secret) { return secret.empty() || is_overwritten(secret); });
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
  for (auto next = secrets.begin(); next != secrets.end();) {
    auto secret = *next;
    for (; next != secrets.end() && next->begin() <= secret.end(); ++next) {
      secret = {secret.begin(), std::max(secret.end(), next->end())};
    }
    const auto offset = static_cast<std::size_t>(secret.data() - bytes.data());
    std::ranges::copy(mask_for(secret, {bytes.data(), offset}), bytes.subspan(offset).begin());
  }
  return !secrets.empty();
}

}  // namespace

bool Redactor::redact(Matcher& matcher, std::span<char> bytes, const Line& line, std::span<const PatternIndex> suspects,
                      Places literals) {
  Secrets secrets;
  find_continued(line, secrets);
  for (const auto index : suspects) {
    const auto& compiled = matcher.compiled(index);
    // Only a pattern with `unless` needs this check. For the others `find` is enough, so the line is read once.
    if (!compiled.pattern.unless.empty() && !compiled.matches(line)) continue;
    if (!find(compiled.regex, compiled.view(line), literals, secrets)) continue;
    if (!compiled.pattern.each.empty()) m_continued = &compiled;
  }
  return overwrite(secrets, bytes);
}

void Redactor::find_continued(const Line& line, Secrets& secrets) {
  if (m_key.is_open()) m_key.read_line(line.text, secrets);
  if (const auto secrecy = std::exchange(m_value_below, Secrecy::none); secrecy != Secrecy::none) {
    secrets.push_back(secret_below_name(line.text, secrecy));
  }
  if (m_continued != nullptr && !find(m_continued->each, line.text, std::nullopt, secrets)) m_continued = nullptr;
}

bool Redactor::find(const Regex& regex, std::string_view text, Places literals, Secrets& secrets) {
  bool matched = false;
  for (std::size_t from = 0; from <= text.size();) {
    const auto groups = literals ? regex.groups_near(*literals, text, from) : regex.groups(text, from);
    if (groups.empty()) break;
    matched = true;
    const auto name = number_of(regex, name_group);
    const auto key = number_of(regex, key_group);
    const auto* next = groups[0].end();
    for (std::size_t i = 1; i < groups.size(); ++i) {
      if (groups[i].empty()) continue;
      if (i == name) {
        const auto found = read_named_value(text, groups[i]);
        secrets.push_back(found.secret);
        m_value_below = found.next_line;
        next = found.secret.empty() ? found.name.end() : found.secret.end();
      } else if (i == key) {
        m_key.open({groups[i].end(), text.end()}, secrets);
        // The reader has taken all that is left of the line, unless the key ended in it.
        if (m_key.is_open()) return true;
      } else {
        secrets.push_back(groups[i]);
      }
    }
    from = std::max(from + 1, static_cast<std::size_t>(next - text.data()));
  }
  return matched;
}

}  // namespace redcause
