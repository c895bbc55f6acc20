#include "service/api/link_key.hpp"

#include <array>
#include <charconv>

#include <fcntl.h>
#include <fmt/format.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <unistd.h>

#include "base/file.hpp"
#include "service/api/access.hpp"

namespace redcause {
namespace {

/// The default lies beside the store and not in it, so no export or backup has it.
std::string secret_file(const Config& config) {
  return config.link_key_file.empty() ? config.db + "-link-key" : config.link_key_file;
}

bool has_secret(const Config& config) {
  return !config.link_key_file.empty() || ::access(secret_file(config).c_str(), F_OK) == 0;
}

void make_secret(const std::string& path) {
  std::array<std::uint8_t, 32> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw InputError{with_errno("cannot get random bytes")};
  const auto text = fmt::format("{:02x}\n", fmt::join(bytes, ""));
  auto draft = path + ".XXXXXX";
  const Descriptor file{::mkostemp(draft.data(), O_CLOEXEC)};
  if (file && ::write(file.get(), text.data(), text.size()) == std::ssize(text) && ::fsync(file.get()) == 0 &&
      ::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const auto problem = with_errno("cannot make " + path);
  ::unlink(draft.c_str());
  throw InputError{problem};
}

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

}  // namespace

void prepare_link_secret(const Config& config) {
  if (!has_secret(config) && !config.public_url.empty()) make_secret(secret_file(config));
  if (has_secret(config)) read_token(secret_file(config));
}

std::string link_key(const Config& config, std::string_view repo, std::int64_t pr) {
  if (!has_secret(config)) return {};
  const auto secret = read_token(secret_file(config));
  const auto subject = fmt::format("{}:{}", pr, repo);
  hmac_sha256_ctx hmac{};
  hmac_sha256_set_key(&hmac, secret.size(), bytes_of(secret));
  hmac_sha256_update(&hmac, subject.size(), bytes_of(subject));
  std::array<std::uint8_t, 16> digest{};
  hmac_sha256_digest(&hmac, digest.size(), digest.data());
  return fmt::format("{}-{:02x}", pr, fmt::join(digest, ""));
}

std::int64_t pr_opened_by(const Config& config, std::string_view repo, std::string_view key) {
  std::int64_t pr = 0;
  std::from_chars(key.data(), key.data() + key.size(), pr);
  if (pr <= 0 || repo.empty()) return 0;
  const auto wanted = link_key(config, repo, pr);
  return wanted.size() == key.size() && memeql_sec(wanted.data(), key.data(), key.size()) != 0 ? pr : 0;
}

}  // namespace redcause
