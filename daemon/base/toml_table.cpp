#include "base/toml_table.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "base/error.hpp"

namespace redcause {

struct TomlTable::State {
  std::shared_ptr<const toml::table> root;
  const toml::table* table;
  std::string file;
  std::vector<std::string> asked;

  const toml::node* find(std::string_view key) {
    if (std::ranges::find(asked, key) == asked.end()) asked.emplace_back(key);
    return table->get(key);
  }
};

namespace {

template <class T>
void read_value(const TomlTable& table, const toml::node* node, std::string_view key, T& to, std::string_view type) {
  if (node == nullptr) return;
  const auto value = node->value<T>();
  if (!value || node->is_boolean() != std::is_same_v<T, bool>) table.fail(key, fmt::format("{} must be {}", key, type));
  to = *value;
}

}  // namespace

TomlTable::TomlTable(std::string_view text, const std::string& file) {
  // toml++ limits how deep values nest, but not dotted keys, and would run out of stack.
  constexpr std::ptrdiff_t max_dots = 10'000;
  for (const auto line : split(text, "\n")) {
    if (std::ranges::count(line, '.') <= max_dots) continue;
    throw InputError{fmt::format("{}:{}: a line may have at most {} dots", file,
                                 1 + count_lines({text.begin(), line.begin()}), max_dots)};
  }
  try {
    const auto root = std::make_shared<const toml::table>(toml::parse(text));
    m_state = std::make_shared<State>(State{root, root.get(), file, {}});
  } catch (const toml::parse_error& error) {
    throw InputError{fmt::format("{}:{}: {}", file, error.source().begin.line, error.description())};
  }
}

void TomlTable::read(std::string_view key, std::string& to) const {
  read_value(*this, m_state->find(key), key, to, "a string");
}

void TomlTable::read(std::string_view key, bool& to) const {
  read_value(*this, m_state->find(key), key, to, "true or false");
}

void TomlTable::read(std::string_view key, int& to) const {
  read_value(*this, m_state->find(key), key, to, "a whole number");
}

void TomlTable::read(std::string_view key, double& to) const {
  read_value(*this, m_state->find(key), key, to, "a number");
}

void TomlTable::read(std::string_view key, std::vector<std::string>& to) const {
  const auto* node = m_state->find(key);
  if (node == nullptr) return;
  to.clear();
  const auto add = [&](const toml::node& item) {
    read_value(*this, &item, key, to.emplace_back(), "a string or a list of strings");
  };
  if (const auto* array = node->as_array()) {
    for (const auto& item : *array) add(item);
  } else {
    add(*node);
  }
}

bool TomlTable::has(std::string_view key) const {
  return m_state->find(key) != nullptr;
}

std::string TomlTable::required(std::string_view key) const {
  std::string value;
  read(key, value);
  if (value.empty()) fail(key, fmt::format("{} is missing or empty", key));
  return value;
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  std::vector<TomlTable> result;
  const auto add = [&](const toml::node& item) {
    if (!item.is_table()) fail(key, fmt::format("{} must be a table", key));
    result.push_back(TomlTable{std::make_shared<State>(State{m_state->root, item.as_table(), m_state->file, {}})});
  };
  const auto* node = m_state->find(key);
  if (node == nullptr) return result;
  if (const auto* array = node->as_array()) {
    for (const auto& item : *array) add(item);
  } else {
    add(*node);
  }
  return result;
}

std::string TomlTable::place(std::string_view key) const {
  const auto* node = m_state->table->get(key);
  return fmt::format("{}:{}", m_state->file, (node != nullptr ? node : m_state->table)->source().begin.line);
}

void TomlTable::fail(std::string_view key, std::string_view cause) const {
  throw InputError{fmt::format("{}: {}", place(key), cause)};
}

void TomlTable::refuse_other_keys() const {
  for (const auto& [key, value] : *m_state->table) {
    if (std::ranges::find(m_state->asked, key.str()) == m_state->asked.end()) {
      fail(key.str(), fmt::format("unknown key \"{}\"\n  help: the keys here are {}", printable(key.str()),
                                  join(m_state->asked, ", ")));
    }
  }
}

}  // namespace redcause
