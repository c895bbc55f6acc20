#include "adapters/jenkins/xml.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "scan/extract/xml.hpp"

namespace redcause::jenkins {

std::optional<std::string> read_text(const Folder& home, const std::filesystem::path& name) {
  constexpr std::int64_t max_bytes = std::int64_t{256} << 20U;
  const auto file = home.open(name);
  if (!file) return std::nullopt;
  const auto size = status_of(file).st_size;
  if (size > max_bytes) throw InputError{fmt::format("{} has over {} MiB", name.native(), max_bytes >> 20U)};
  std::string text;
  read_more(file, text, static_cast<std::size_t>(size), name.native());
  return text;
}

pugi::xml_document read_xml(const Folder& home, const std::filesystem::path& name) {
  const auto text = read_text(home, name);
  return text ? parse_xml(*text, name.native(), "XML", pugi::parse_default | pugi::parse_trim_pcdata)
              : pugi::xml_document{};
}

pugi::xml_node at(pugi::xml_node from, std::string_view path) {
  for (const auto name : split(path, "/")) {
    from = from.child(std::string{name}.c_str());
    const std::string_view reference = from.attribute("reference").value();
    for (const auto step : split(reference, "/")) {
      const std::string child{step.substr(0, step.find('['))};
      from = child == ".." ? from.parent() : from.child(child.c_str());
      auto place = child == step ? 1 : std::strtol(std::string{step.substr(child.size() + 1)}.c_str(), nullptr, 10);
      for (; place > 1 && !from.empty(); --place) from = from.next_sibling(child.c_str());
    }
  }
  return from;
}

std::string text_at(pugi::xml_node from, std::initializer_list<std::string_view> paths) {
  for (const auto path : paths) {
    // Several of these make up one field of an event, which has room for 4096 bytes.
    const auto text = printable(at(from, path).child_value(), 1000);
    if (!trim(text).empty()) return std::string{trim(text)};
  }
  return {};
}

Time plausible_time(std::int64_t seconds) {
  constexpr Time year_3000 = 32'503'680'000;
  return seconds > 0 && seconds < year_3000 ? seconds : 0;
}

pugi::xml_node find_ending(pugi::xml_node from, std::string_view ending) {
  return from.find_node([&](pugi::xml_node node) { return std::string_view{node.name()}.ends_with(ending); });
}

}  // namespace redcause::jenkins
