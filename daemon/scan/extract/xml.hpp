#pragma once

#include <string_view>

#include <pugixml.hpp>

namespace redcause {

/// Throws InputError, naming `name` and the line, for XML that is broken or has so many parts that it would fill
/// memory. `what` says what it should be.
pugi::xml_document parse_xml(std::string_view text, std::string_view name, std::string_view what,
                             unsigned options = pugi::parse_default);

}  // namespace redcause
