#pragma once

#include <memory>
#include <string>

#include <re2/re2.h>

namespace redcause::test {

/// RE2 with none of the product's shortcuts, as the measure of what matches.
inline std::unique_ptr<RE2> plain_regex(const std::string& text) {
  RE2::Options options{RE2::Latin1};
  options.set_log_errors(false);
  auto regex = std::make_unique<RE2>(text, options);
  if (text.empty() || !regex->ok()) return regex;
  // The assertion always holds. It turns off a shortcut that RE2 gets wrong for alternatives that are not ASCII.
  return std::make_unique<RE2>(R"((?:\b|\B))" + text, options);
}

}  // namespace redcause::test
