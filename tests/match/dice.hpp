#pragma once

#include <random>
#include <string>
#include <vector>

namespace redcause::test {

/// Seeded choices that are the same with every standard library.
class Dice {
public:
  explicit Dice(unsigned seed) : m_engine{seed} {}

  std::size_t below(std::size_t limit) { return m_engine() % limit; }
  const std::string& pick(const std::vector<std::string>& options) { return options[below(options.size())]; }

  /// Up to `most` picks, joined.
  std::string text(const std::vector<std::string>& pieces, std::size_t most) {
    std::string result;
    for (auto count = below(most + 1); count > 0; --count) result += pick(pieces);
    return result;
  }

private:
  std::mt19937 m_engine;
};

}  // namespace redcause::test
