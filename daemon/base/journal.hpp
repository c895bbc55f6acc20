#pragma once

#include <cstdio>
#include <string_view>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace redcause {

/// One line on standard error, which is the journal under systemd. No text in it can start another, or
/// show a secret.
inline void journal(std::string_view message) {
  std::fputs(("redcause: " + safe_message(message) + '\n').c_str(), stderr);
}

}  // namespace redcause
