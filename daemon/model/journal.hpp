#pragma once

#include <cstdio>
#include <string_view>

#include "model/text.hpp"

namespace redcause {

/// One line on standard error, which is the journal under systemd. No text in it can start another.
inline void journal(std::string_view message) {
  std::fputs(("redcause: " + printable(message, 2000) + '\n').c_str(), stderr);
}

}  // namespace redcause
