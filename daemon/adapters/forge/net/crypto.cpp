#include "adapters/forge/net/crypto.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include "base/error.hpp"

namespace redcause::bot {
namespace {

const unsigned char* in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* out(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

int size_of(std::string_view text) {
  return static_cast<int>(text.size());
}

std::string base64_for_urls(std::string_view bytes) {
  auto text = base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

}  // namespace

std::string hmac_sha256(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), size_of(key), in(text), text.size(), out(digest), nullptr) == nullptr) {
    throw std::runtime_error{"OpenSSL cannot compute an HMAC"};
  }
  return digest;
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string hex(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(c));
  return text;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(out(text), in(bytes), size_of(bytes));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.resize(static_cast<std::size_t>(std::max(EVP_DecodeBlock(out(bytes), in(text), size_of(text)) - padding, 0)));
  return bytes;
}

std::string signed_token(std::string_view claims, std::string_view pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source{BIO_new_mem_buf(pem.data(), size_of(pem)), &BIO_free};
  std::string no_passphrase;  // Without one, OpenSSL would ask at the terminal.
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{
      PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, no_passphrase.data()), &EVP_PKEY_free};
  if (!key || EVP_PKEY_is_a(key.get(), "RSA") != 1) throw InputError{"not an RSA private key in PEM form"};

  const auto text = base64_for_urls(R"({"alg":"RS256","typ":"JWT"})") + '.' + base64_for_urls(claims);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context{EVP_MD_CTX_new(), &EVP_MD_CTX_free};
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key.get()));
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), out(signature), &size, in(text), text.size()) != 1) {
    throw std::runtime_error{"OpenSSL cannot sign with the key"};
  }
  return text + '.' + base64_for_urls(signature);
}

}  // namespace redcause::bot
