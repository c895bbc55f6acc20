#include "scan/match/secrets/names.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "base/word_list.hpp"

namespace redcause {
namespace {

/// A name that ends in one of these describes a secret and does not hold it, as in TOKEN_FILE.
constexpr std::string_view descriptions =
    "file files path dir directory folder url uri endpoint name names id ids arn ref type kind format length len size"
    " count limit ttl timeout expiry expires version sha commit digest fingerprint stdin env var helper policy error"
    " exception test tests";
/// Before "key" or "token", these make it no secret.
constexpr std::string_view open_qualifiers =
    "public pub cache restore primary foreign sort partition idempotency host no use";
/// Before "key", "token", "pass" or "auth", these leave no doubt.
constexpr std::string_view secret_qualifiers =
    "access account admin api app application auth basic bearer bot client consumer csrf database db deploy encryption"
    " ftp github gitlab gh id job jwt licence license mail master mysql npm oauth personal pg private proxy redis"
    " refresh registry root sas secret security service session shared signing slack smtp ssh store subscription"
    " user vault webhook";

/// In lower case, and without digits.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    if (is_alpha(c)) {
      if (!is_alpha(before) || (is_lower(before) && is_upper(c))) words.emplace_back();
      words.back() += to_lower(c);
    }
    before = c;
  }
  return words;
}

}  // namespace

bool is_upper_case(std::string_view name) {
  return std::ranges::none_of(name, is_lower);
}

Secrecy secrecy_of(std::string_view name) {
  auto words = words_of(name);
  constexpr std::string_view suffixes = "prod production staging dev live value string base b old new";
  while (words.size() > 1 && is_one_of(words.back(), suffixes)) words.pop_back();
  if (words.empty()) return Secrecy::possible;
  const std::string_view last = words.back();
  if (is_one_of(last, descriptions)) return Secrecy::none;
  for (const auto* ending : {"password", "passwords", "passwd", "passphrase", "passcode", "storepass", "keypass",
                             "sshpass", "requirepass", "adminpw", "rootpw", "bindpw"}) {
    if (last.ends_with(ending) || lower(name).ends_with(ending)) return Secrecy::password;
  }
  if (is_one_of(last, "pwd psw pw")) return Secrecy::password;
  if (last.ends_with("secret")) return words.size() > 1 || name != "secret" ? Secrecy::credential : Secrecy::likely;

  for (const std::string_view ending : {"token", "key", "pass", "auth", "pat", "jwt", "credential", "credentials",
                                        "creds", "authorization", "cookie", "bearer"}) {
    if (!last.ends_with(ending)) continue;
    auto qualifier = last.substr(0, last.size() - ending.size());
    const bool is_own_word = qualifier.empty();
    if (is_own_word && words.size() > 1) qualifier = words[words.size() - 2];
    if (is_one_of(qualifier, open_qualifiers)) return Secrecy::none;
    const bool is_variable = is_upper_case(name) && (ending == "token" || (is_own_word && words.size() > 1));
    if (is_one_of(qualifier, secret_qualifiers) || (is_variable && ending != "key")) {
      return ending == "pass" ? Secrecy::password : Secrecy::credential;
    }
    return is_variable || (ending != "key" && (is_own_word || ending == "token")) ? Secrecy::likely : Secrecy::possible;
  }
  return Secrecy::possible;
}

}  // namespace redcause
