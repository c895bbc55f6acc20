// The secrets that this process holds, which no pattern can know. Any thread may call these.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace redcause {

/// From now on it is masked, if it has 8 bytes or more.
void keep_secret(std::string_view secret);
/// Overwrites each of them with asterisks.
void mask_own_secrets(std::span<char> text);

/// Sets what finds other people's secrets in a message. It is called by one thread at a time.
void redact_messages_with(std::function<std::string(std::string_view)> redact);
/// A message that may quote input, as one printable line with no secret in it.
std::string safe_message(std::string_view message);

}  // namespace redcause
