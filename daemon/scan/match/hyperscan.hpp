#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "scan/match/literals.hpp"

struct hs_database;
struct hs_scratch;

namespace redcause {

/// Finds many literals at once, on any processor.
class Hyperscan {
  struct Free {
    void operator()(hs_database* database) const;
    void operator()(hs_scratch* scratch) const;
  };

public:
  /// One thread's working memory.
  struct Scratch {
    std::unique_ptr<hs_scratch, Free> memory;
    std::vector<const Hyperscan*> sized_for;
  };

  /// A database for one or more literals, which loads hundreds of times faster than it compiles.
  static std::string compile(std::span<const Literal> literals);
  /// The literals must outlive it.
  Hyperscan(std::span<const Literal> literals, std::string_view database);

  /// Appends every occurrence, in nearly the order of the text.
  void find(std::string_view text, Scratch& scratch, std::vector<Hit>& hits) const;

private:
  std::span<const Literal> m_literals;
  std::unique_ptr<hs_database, Free> m_database;
};

}  // namespace redcause
