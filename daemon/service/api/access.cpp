#include "service/api/access.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nettle/base64.h>
#include <nettle/memops.h>

#include "base/cli/credentials.hpp"
#include "base/error.hpp"
#include "base/secrets.hpp"
#include "service/api/link_key.hpp"
#include "service/api/route_rights.hpp"
#include "service/engine/rights.hpp"

namespace redcause {
namespace {

constexpr std::size_t min_secret_bytes = 16;
constexpr std::size_t max_secret_bytes = 512;

bool is_local(std::string_view address) {
  return address.starts_with('/') || address.starts_with("127.") || address.starts_with("[::1]");
}

/// Browsers can only send a token as the password of a Basic login.
std::string password_in(std::string_view encoded) {
  std::string login(BASE64_DECODE_LENGTH(encoded.size()), '\0');
  auto size = login.size();
  base64_decode_ctx decoder{};
  base64_decode_init(&decoder);
  auto* to = reinterpret_cast<std::uint8_t*>(login.data());
  login.resize(base64_decode_update(&decoder, &size, to, encoded.size(), encoded.data()) != 0 ? size : 0);
  return login.substr(login.find(':') + 1);
}

/// Guards against cross-site requests: another site's page can make a browser send them with a remembered login, but
/// cannot hide its origin.
void refuse_other_origins(const Request& request) {
  const auto origin = request.header("origin");
  const auto host = request.header("host");
  // An image or a script is fetched with no origin, and whether it loads would tell what the store holds.
  const bool embedded =
      request.header("sec-fetch-site").ends_with("-site") && request.header("sec-fetch-dest") != "document";
  if (embedded || (!origin.empty() && origin != "http://" + host && origin != "https://" + host)) {
    throw Forbidden{"requests from other sites are refused"};
  }
}

}  // namespace

std::string read_token(const std::string& path) {
  auto secret = read_secret(path);
  if (secret.size() < min_secret_bytes || secret.size() > max_secret_bytes ||
      std::ranges::any_of(secret, [](char c) { return c <= ' ' || c > '~'; })) {
    throw InputError{
        fmt::format("{}: a token or key is one word of {} to {} ASCII characters; make one with `openssl rand -hex 32`",
                    path, min_secret_bytes, max_secret_bytes)};
  }
  keep_secret(secret);
  return secret;
}

Access::Access(Config config, const std::vector<std::string>& addresses) : m_config{std::move(config)} {
  for (const auto& token : m_config.tokens) {
    auto secret = read_token(token.file);
    if (const auto* twin = token_of(secret)) {
      throw InputError{fmt::format("{}: holds the same token as {}", token.file, twin->file)};
    }
    m_secrets.push_back(std::move(secret));
  }
  if (!m_secrets.empty()) return;
  if (const auto outer = std::ranges::find_if_not(addresses, is_local); outer != addresses.end()) {
    throw InputError{
        fmt::format("cannot listen on {}: with no [[token]] configured, only loopback addresses are allowed", *outer)};
  }
  const bool has_port = std::ranges::any_of(addresses, [](const auto& address) { return !address.starts_with('/'); });
  if (has_port && !m_config.open_repos_given) m_config.open_repos = {"*"};
}

void Access::identify(Request& request, std::optional<uid_t> user) const {
  refuse_other_origins(request);
  const auto repo = request.text("repo");
  const auto linked_pr = is_for_links(request) ? pr_opened_by(m_config, repo, request.text("key")) : 0;
  try {
    identify_sender(request, user);
    if (linked_pr == 0 || (request.rights.reads && request.rights.covers(repo))) return;
  } catch (const InputError&) {
    // A link works whatever else the browser sends, such as a token that has been replaced.
    if (linked_pr == 0) throw;
  }
  request.sender = Trust::job;
  request.rights = {.writes = false, .repos = {}, .anonymous = true, .linked_pr = linked_pr};
}

/// Jobs reach the socket, so a user who is not trusted reads only what is opened to them.
void Access::identify_user(Request& request, uid_t user) const {
  request.rights = {.holder = fmt::format("user {}", user)};
  if (is_trusted(request.sender) || !reads(request) || is_among(user, m_config.readers)) return;
  auto& repos = request.rights.repos = m_config.open_repos;
  for (const auto& repo : m_config.repos) {
    if (is_among(user, repo.readers)) repos.push_back(repo.name);
  }
  request.rights.reads = !repos.empty();
}

void Access::identify_sender(Request& request, std::optional<uid_t> user) const {
  request.sender = user ? trust_of_user(*user, m_config) : Trust::job;
  const auto authorization = request.header("authorization");
  const auto words = split(authorization, " \t");
  if (user && (words.empty() || is_trusted(request.sender))) {
    identify_user(request, *user);
    return;
  }
  if (words.empty()) {
    if (!m_config.open_repos.empty()) refuse_other_hosts(request);
    request.rights = {
        .reads = !m_config.open_repos.empty(), .writes = false, .repos = m_config.open_repos, .anonymous = true};
    return;
  }
  const auto* token = words.size() != 2                    ? nullptr
                      : equal_caseless(words[0], "bearer") ? token_of(words[1])
                      : equal_caseless(words[0], "basic")  ? token_of(password_in(words[1]))
                                                           : nullptr;
  if (token == nullptr) throw Unauthorized{"the token is not one of the daemon's"};
  request.sender = token->right == Right::operator_ ? Trust::operator_
                   : token->right == Right::forge   ? Trust::forge
                                                    : Trust::job;
  request.rights = {.holder = "token " + token->name,
                    .reads = token->right != Right::job,
                    .writes = token->right != Right::read,
                    .repos = token->repos};
}

/// Takes the same time however much of a secret is right, and whatever its length.
const TokenConfig* Access::token_of(std::string_view secret) const {
  const auto padded = [](std::string_view text) {
    std::array<char, max_secret_bytes + 1> bytes{};
    text.copy(bytes.data(), bytes.size());
    return bytes;
  };
  const auto given = padded(secret);
  const TokenConfig* found = nullptr;
  for (std::size_t i = 0; i < m_secrets.size(); ++i) {
    const bool same = memeql_sec(given.data(), padded(m_secrets[i]).data(), given.size()) != 0;
    if (same && secret.size() == m_secrets[i].size()) found = &m_config.tokens[i];
  }
  return found;
}

/// Guards against DNS rebinding: another site could point its own name at this address, and its pages could then read
/// everything that needs no token.
void Access::refuse_other_hosts(const Request& request) const {
  const auto host = request.header("host");
  const auto name = lower(host.substr(0, host.ends_with(']') ? host.size() : host.rfind(':')));
  const bool numeric = name.starts_with('[') || name.find_first_not_of("0123456789.") == std::string::npos;
  const auto is_name = [&](const std::string& own) { return equal_caseless(own, name); };
  if (!numeric && name != "localhost" && std::ranges::none_of(m_config.host_names, is_name)) {
    throw Forbidden{"requests for other sites are refused; see host_names in the configuration"};
  }
}

}  // namespace redcause
