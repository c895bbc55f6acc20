// Jenkins keeps its objects as XStream writes them.
#pragma once

#include <pugixml.hpp>

#include "base/folder.hpp"
#include "base/time.hpp"

namespace redcause::jenkins {

/// Nothing if there is no such file. Throws InputError, also for one of over 256 MiB.
std::optional<std::string> read_text(const Folder& home, const std::filesystem::path& name);
/// An empty document if there is no such file. Throws InputError.
pugi::xml_document read_xml(const Folder& home, const std::filesystem::path& name);

/// The element at "a/b/c". An object that was written before is only a reference, which this follows.
pugi::xml_node at(pugi::xml_node from, std::string_view path);
/// The text at the first of the paths that has any.
std::string text_at(pugi::xml_node from, std::initializer_list<std::string_view> paths);
/// The time that many seconds after 1970, or 0 if no build can have had it.
Time plausible_time(std::int64_t seconds);
/// The first element below `from` whose name ends so. Package names vary with versions and aliases.
pugi::xml_node find_ending(pugi::xml_node from, std::string_view ending);

}  // namespace redcause::jenkins
