#include "adapters/wrapper/masker.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include <unistd.h>

#include "base/text.hpp"

namespace redcause {
namespace {

/// Shorter ones would hide ordinary words.
constexpr std::size_t min_secret_bytes = 8;

bool names_a_secret(const std::string& name) {
  static constexpr std::array words{"token", "secret", "password", "passwd", "passphrase", "credential", "apikey"};
  static constexpr std::array endings{"_key", "_pass", "_psw", "_pwd", "_pat", "_auth", "_jwt"};
  if (name == "buildkite_step_key" || name == "buildkite_group_key" || has(name, "tokeniz")) return false;
  return std::ranges::any_of(words, [&](const auto* word) { return has(name, word); }) ||
         std::ranges::any_of(endings, [&](const auto* ending) { return name.ends_with(ending); });
}

}  // namespace

Masker::Masker() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable{*entry};
    const auto name = variable.substr(0, variable.find('='));
    if (name == variable || !names_a_secret(lower(name))) continue;
    const auto value = variable.substr(name.size() + 1);
    if (std::error_code error; value.starts_with('/') && std::filesystem::exists(value, error)) continue;
    for (const auto line : split(value, "\r\n")) {
      if (trim(line).size() >= min_secret_bytes) m_secrets.emplace_back(trim(line));
    }
  }
  // Masking a part of one first would leave the rest of it.
  std::ranges::sort(m_secrets, std::greater{}, &std::string::size);
}

void Masker::mask(std::string& text) const {
  char* const end = text.data() + text.size();
  for (const auto& secret : m_secrets) {
    for (char* at = text.data(); (at = static_cast<char*>(::memmem(at, static_cast<std::size_t>(end - at),
                                                                   secret.data(), secret.size()))) != nullptr;) {
      at = std::fill_n(at, secret.size(), '*');
    }
  }
}

}  // namespace redcause
