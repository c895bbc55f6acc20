#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "base/enums.hpp"

namespace redcause {

/// A strict view of a TOML table. Each error is an InputError that names the file, the line and the cause.
class TomlTable {
public:
  TomlTable(std::string_view text, const std::string& file);

  /// Each `read` leaves `to` alone if the key is missing.
  void read(std::string_view key, std::string& to) const;
  void read(std::string_view key, bool& to) const;
  void read(std::string_view key, int& to) const;  ///< Takes a whole number.
  void read(std::string_view key, double& to) const;
  void read(std::string_view key, std::vector<std::string>& to) const;  ///< Takes a list, or one string.

  template <class Enum>
    requires std::is_enum_v<Enum>
  void read(std::string_view key, Enum& to) const {
    if (has(key)) to = to_enum<Enum>(key, required(key));
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void read(std::string_view key, std::vector<Enum>& to) const {
    std::vector<std::string> names;
    read(key, names);
    for (const auto& name : names) to.push_back(to_enum<Enum>(key, name));
  }

  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] std::string required(std::string_view key) const;
  /// The tables of `[[key]]`, or the one of `[key]`.
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;
  /// "file:line" of the key, or of the table if it lacks the key.
  [[nodiscard]] std::string place(std::string_view key = {}) const;

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const;
  /// Call last: fails on a key that nothing asked for, which is most likely misspelt.
  void refuse_other_keys() const;

private:
  struct State;
  explicit TomlTable(std::shared_ptr<State> state) : m_state{std::move(state)} {}

  template <class Enum>
  [[nodiscard]] Enum to_enum(std::string_view key, const std::string& name) const {
    if (const auto value = enum_named<Enum>(name)) return *value;
    fail(key, std::string{key} + " is \"" + name + "\"; expected one of " + enum_names<Enum>());
  }

  std::shared_ptr<State> m_state;
};

template <class Number>
void read_between(const TomlTable& table, std::string_view key, Number& to, Number low, Number high) {
  table.read(key, to);
  if (!(to >= low && to <= high)) table.fail(key, fmt::format("{} must be between {} and {}", key, low, high));
}

}  // namespace redcause
