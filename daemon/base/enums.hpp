// Enumerations are spelt in files and JSON as they are in the source.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>

#include "base/text.hpp"

namespace redcause {

template <class Enum, class Visit>
void for_each_enumerator(Visit visit) {
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto each) {
    // A trailing underscore only avoids a keyword.
    const std::string_view name{each.name};
    visit(each.value, name.substr(0, name.size() - (name.ends_with('_') ? 1 : 0)));
  });
}

template <class Enum>
std::string_view name_of(Enum wanted) {
  std::string_view found;
  for_each_enumerator<Enum>([&](Enum value, std::string_view name) {
    if (value == wanted) found = name;
  });
  return found;
}

/// Ignores letter case.
template <class Enum>
std::optional<Enum> enum_named(std::string_view wanted) {
  std::optional<Enum> found;
  for_each_enumerator<Enum>([&](Enum value, std::string_view name) {
    if (equal_caseless(name, wanted)) found = value;
  });
  return found;
}

/// "a, b, c", for error messages.
template <class Enum>
std::string enum_names() {
  std::string all;
  for_each_enumerator<Enum>([&](Enum, std::string_view name) { all.append(all.empty() ? "" : ", ").append(name); });
  return all;
}

}  // namespace redcause
