#pragma once

#include <map>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// Gives commits their positions, from parent links that may come in any order.
///
/// Linked commits form chains. Where a commit has two children, as after a force push or at a release branch, the chain
/// goes on with the one on its own branch, then the later one; the other starts a chain. A cycle is cut at its least
/// sha. Which commits are neighbours therefore depends only on the set of commits.
class TrunkLayout {
public:
  TrunkLayout(Database& db, std::string repo) : m_db{db}, m_repo{std::move(repo)} {}

  /// Call when a trusted commit has been stored or has changed.
  void place(const Commit& commit, const std::string& former_parent);

  /// The commits that have moved, with where they were; 0 for new ones.
  [[nodiscard]] const std::map<std::string, Position>& moved() const { return m_moved; }

private:
  struct Chain {
    Position first, last;
  };

  [[nodiscard]] Position position(const std::string& sha) const;
  [[nodiscard]] Chain chain_of(Position position) const;
  Position new_chain();
  void move(Chain commits, Position to);
  void split_before(Position position);
  void link_heir_of(const std::string& parent);
  void join(const std::string& parent, const std::string& child);

  Database& m_db;
  std::string m_repo;
  std::map<std::string, Position> m_moved;
};

}  // namespace redcause
