#include "scan/extract/xml.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace redcause {

pugi::xml_document parse_xml(std::string_view text, std::string_view name, std::string_view what, unsigned options) {
  // A tag takes up to 128 bytes once parsed, and an attribute, which has two quotes, takes 40.
  constexpr std::ptrdiff_t max_tags = 2'000'000;
  constexpr std::ptrdiff_t max_quotes = 10'000'000;
  if (std::ssize(text) > max_tags && (std::ranges::count(text, '<') > max_tags ||
                                      std::ranges::count(text, '"') + std::ranges::count(text, '\'') > max_quotes)) {
    throw InputError{fmt::format("{}: {} may have at most {} tags and {} quotes", name, what, max_tags, max_quotes)};
  }
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size(), options); !parsed) {
    const auto line = 1 + count_lines(text.substr(0, static_cast<std::size_t>(parsed.offset)));
    throw InputError{fmt::format("{}:{}: broken XML in the {}: {}", name, line, what, parsed.description())};
  }
  return document;
}

}  // namespace redcause
