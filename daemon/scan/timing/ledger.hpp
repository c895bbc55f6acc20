#pragma once

#include <array>
#include <unordered_map>

#include "model/timing.hpp"

namespace redcause {

/// How much of a log's timing is wanted.
enum class Detail : std::uint8_t {
  stored,  ///< Only printed durations, and the longest of each level.
  full,
};

/// Adds up durations by name, and tests' into their classes and suites.
class Ledger {
public:
  /// The least trusted first. Only a tool's best is reported.
  enum class Basis : std::uint8_t { gaps, phases, printed };

  /// Longer names are cut.
  static constexpr std::size_t max_name_bytes = 300;

  struct Test {
    std::string name, owner, suite;
  };

  explicit Ledger(Detail detail) : m_detail{detail} {}

  /// `tool` must outlive the ledger.
  void add_test(std::string_view tool, Basis basis, const Test& test, Millis millis, LineNumber line);
  /// A duration of its own, which replaces the sum of its tests'.
  void add(Level level, std::string_view name, Millis millis, LineNumber line);
  /// A runner's own total. An `outer` one may include the others.
  void add_total(Millis millis, bool outer);
  /// Sets the spans and the floor, and the total unless a credible one is known.
  void close(Timing& timing);

private:
  using Page = std::unordered_map<std::string, Span>;
  using Book = std::array<Page, 5>;  // By level.

  static void enter(Book& book, Level level, std::string_view name, Millis millis, LineNumber line, bool again);
  [[nodiscard]] Millis total_of(Millis stamped, Millis steps, Millis longest_sum) const;

  Detail m_detail;
  Millis m_longest = 0;  // Of single durations: sums may be of things that ran side by side.
  Millis m_runners = 0;
  Millis m_outer_runners = 0;
  Book m_stated;
  std::unordered_map<std::string_view, std::pair<Basis, Book>> m_tools;
};

/// Puts spans in the order that `Timing` promises.
void rank(std::vector<Span>& spans);

}  // namespace redcause
