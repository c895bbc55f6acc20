#include "base/secrets.hpp"

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cstring>
#include <memory>
#include <mutex>

#include "base/latest.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::size_t word_bytes = 8;
constexpr std::size_t max_message_bytes = 2000;

/// Every log passes through here, so text is only sampled until a sample could be part of a secret.
class OwnSecrets {
public:
  [[nodiscard]] bool holds(std::string_view secret) const { return std::ranges::count(m_secrets, secret) > 0; }

  void add(std::string_view secret) {
    m_secrets.emplace_back(secret);
    m_stride = std::min(m_stride, secret.size() - word_bytes + 1);
    for (std::size_t at = 0; at + word_bytes <= secret.size(); ++at) m_words.set(slot_of(&secret[at]));
  }

  void mask(std::span<char> text) const {
    for (std::size_t at = 0; at + word_bytes <= text.size(); at += m_stride) {
      if (m_words[slot_of(&text[at])]) mask_around(text, at);
    }
  }

private:
  static constexpr unsigned slot_bits = 18;

  static std::size_t slot_of(const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return (word * 0x9E3779B97F4A7C15U) >> (64U - slot_bits);
  }

  void mask_around(std::span<char> text, std::size_t at) const {
    for (const auto& secret : m_secrets) {
      const auto from = at - std::min(at, secret.size() - word_bytes);
      const auto found =
          std::string_view{text.data(), text.size()}.substr(from, at - from + secret.size()).find(secret);
      if (found != std::string_view::npos) std::ranges::fill(text.subspan(from + found, secret.size()), '*');
    }
  }

  std::vector<std::string> m_secrets;
  std::size_t m_stride = SIZE_MAX;  // Wherever the shortest secret lies, one sample falls wholly inside it.
  std::bitset<std::size_t{1} << slot_bits> m_words;
};

struct Kept {
  Latest<OwnSecrets> own;
  std::mutex mutex;
  std::function<std::string(std::string_view)> redact;
};

Kept& kept() {
  static Kept state;
  return state;
}

}  // namespace

void keep_secret(std::string_view secret) {
  const std::lock_guard lock{kept().mutex};
  const auto before = kept().own.load();
  if (secret.size() < word_bytes || (before && before->holds(secret))) return;
  auto next = before ? std::make_shared<OwnSecrets>(*before) : std::make_shared<OwnSecrets>();
  next->add(secret);
  kept().own.store(std::move(next));
}

void mask_own_secrets(std::span<char> text) {
  if (const auto own = kept().own.load()) own->mask(text);
}

void redact_messages_with(std::function<std::string(std::string_view)> redact) {
  const std::lock_guard lock{kept().mutex};
  kept().redact = std::move(redact);
}

std::string safe_message(std::string_view message) {
  // A secret that the final cut divides must still be whole here.
  auto text = printable(message, 4 * max_message_bytes);
  mask_own_secrets(text);
  const std::lock_guard lock{kept().mutex};
  return printable(kept().redact ? kept().redact(text) : text, max_message_bytes);
}

}  // namespace redcause
