// JSON for described structs, as the store keeps them.
// Members at their default are left out and missing ones keep it, so adding a member needs no migration.
#pragma once

#include <ranges>
#include <string>
#include <type_traits>

#include <boost/describe/members.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/enums.hpp"

namespace redcause {

namespace json = boost::json;

template <class Struct, class Visit>
void for_each_member(Visit visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<Struct, boost::describe::mod_public>>(visit);
}

template <class T>
void encode(const T& from, json::value& to) {
  if constexpr (std::is_enum_v<T>) {
    to = name_of(from);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    to = from;
  } else if constexpr (std::ranges::range<T>) {
    auto& array = to.emplace_array();
    array.reserve(from.size());
    for (const auto& item : from) encode(item, array.emplace_back(nullptr));
  } else if constexpr (requires { from.has_value(); }) {
    if (from) encode(*from, to);
  } else {
    static const T blank{};
    auto& object = to.emplace_object();
    for_each_member<T>([&](auto member) {
      const auto& field = from.*member.pointer;
      if constexpr (requires { field.empty(); }) {
        if (field.empty()) return;
      } else if constexpr (std::is_scalar_v<std::remove_cvref_t<decltype(field)>>) {
        if (field == blank.*member.pointer) return;
      } else if constexpr (requires { field.has_value(); }) {
        if (!field) return;
      }
      encode(field, object[member.name]);
    });
  }
}

template <class T>
void decode(const json::value& from, T& to) {
  if constexpr (std::is_enum_v<T>) {
    to = enum_named<T>(from.as_string()).value_or(T{});
  } else if constexpr (std::is_same_v<T, bool>) {
    to = from.as_bool();
  } else if constexpr (std::is_arithmetic_v<T>) {
    to = from.to_number<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    to = std::string_view{from.as_string()};
  } else if constexpr (std::ranges::range<T>) {
    to.reserve(from.as_array().size());
    for (const auto& item : from.as_array()) decode(item, to.emplace_back());
  } else if constexpr (requires { to.has_value(); }) {
    if (!from.is_null()) decode(from, to.emplace());
  } else {
    // Most members are absent, so one walk over those present beats a look-up for each.
    const auto& object = from.as_object();
    for (const auto& [key, value] : object) {
      for_each_member<T>([&, name = key, &field = value](auto member) {
        if (name == member.name) decode(field, to.*member.pointer);
      });
    }
  }
}

template <class T>
std::string pack(const T& from) {
  json::monotonic_resource memory{4096};
  json::value value(json::storage_ptr{&memory});
  encode(from, value);
  return json::serialize(value);
}

template <class T>
T unpack(std::string_view text) {
  json::monotonic_resource memory{text.size() * 3};
  T result{};
  decode(json::parse(text, &memory), result);
  return result;
}

}  // namespace redcause
