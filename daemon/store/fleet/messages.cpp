#include "store/fleet/messages.hpp"

#include <charconv>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"

namespace redcause {
namespace {

constexpr std::int64_t max_parts = 4096;

/// A repository's folders become tokens, so that a permission can name an organisation. NATS allows no empty token.
std::string tokens_of(std::string_view repo) {
  std::string tokens;
  for (std::size_t at = 0; at < repo.size(); ++at) {
    const char c = repo[at];
    if (c == '/' && !tokens.empty() && tokens.back() != '.' && at + 1 < repo.size()) {
      tokens += '.';
    } else {
      tokens += is_alnum(c) || c == '-' || c == '_' ? std::string{c} : fmt::format("%{:02X}", std::uint8_t(c));
    }
  }
  return tokens;
}

std::string repo_in(std::string_view tokens) {
  std::string repo;
  for (; !tokens.empty(); tokens.remove_prefix(1)) {
    auto byte = static_cast<std::uint8_t>(tokens.front() == '.' ? '/' : tokens.front());
    if (byte == '%' && tokens.size() > 2) {
      std::from_chars(&tokens[1], &tokens[2] + 1, byte, 16);
      tokens.remove_prefix(2);
    }
    repo += static_cast<char>(byte);
  }
  return repo;
}

std::int64_t number_in(std::string_view text) {
  std::int64_t number = -1;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

std::string subject_of(const Address& address) {
  return fmt::format("redcause.{}.{}.{}", name_of(address.channel), name_of(address.right), tokens_of(address.repo));
}

std::optional<Address> address_in(std::string_view subject) {
  const auto tokens = split(subject, ".");
  if (tokens.size() < 4) return std::nullopt;
  const Address address{enum_named<Channel>(tokens[1]).value_or(Channel{}),
                        enum_named<Trust>(tokens[2]).value_or(Trust{}), repo_in({tokens[3].begin(), subject.end()})};
  // Any other spelling would get round a permission that denies this one.
  return subject_of(address) == subject ? std::optional{address} : std::nullopt;
}

std::string text_of(const Part& part) {
  return fmt::format("{} {} {}", to_hex(part.parcel), part.number, part.count);
}

std::optional<Part> part_in(std::string_view text) {
  const auto words = split(text, " ");
  const auto parcel = words.size() == 3 ? from_hex(words[0]) : std::nullopt;
  if (!parcel) return std::nullopt;
  const Part part{*parcel, number_in(words[1]), number_in(words[2])};
  return part.number >= 0 && part.number < part.count && part.count <= max_parts ? std::optional{part} : std::nullopt;
}

std::string wire_form(const Batch& batch) {
  auto bytes = pack(batch) + '\n';
  for (const auto& message : batch.messages) bytes += message.data;
  return bytes;
}

Batch batch_in(std::string_view bytes) try {
  const auto head = bytes.substr(0, bytes.find('\n'));
  auto batch = unpack<Batch>(head);
  bytes = bytes.substr(head.size() + 1);
  for (auto& message : batch.messages) {
    // Only the outbox has larger ones, which the link cuts.
    if (message.stamp != 0 && message.size > max_message_bytes) continue;
    message.data = bytes.substr(0, static_cast<std::size_t>(message.size));
    bytes = bytes.substr(static_cast<std::size_t>(message.size));
  }
  return batch;
} catch (const std::exception& error) {
  throw InputError{fmt::format("not a batch of messages: {}", error.what())};
}

}  // namespace redcause
