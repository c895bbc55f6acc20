#include "store/trunk_layout.hpp"

#include "store/facts.hpp"
#include "store/open.hpp"

namespace redcause {

void TrunkLayout::place(const Commit& commit, const std::string& former_parent) {
  if (position(commit.sha) <= 0) {
    m_moved.emplace(commit.sha, 0);
    m_db.run("UPDATE commits SET position = ? WHERE repo = ? AND sha = ?", new_chain(), m_repo, commit.sha);
  }
  // A cycle of parents is cut at the end of its chain. This change may break the cycle, so relink those ends too.
  std::vector parents{former_parent, commit.parent, commit.sha};
  for (const auto& sha : {former_parent, commit.parent, commit.sha}) {
    if (position(sha) <= 0) continue;
    parents.push_back(
        m_db.value<std::string>("SELECT sha FROM commits WHERE position = ?", chain_of(position(sha)).last)
            .value_or(""));
  }
  for (const auto& parent : parents) link_heir_of(parent);
}

Position TrunkLayout::position(const std::string& sha) const {
  return position_of(m_db, m_repo, sha);
}

TrunkLayout::Chain TrunkLayout::chain_of(Position position) const {
  Chain chain{};
  m_db.query(
          "SELECT (SELECT min(position) FROM commits WHERE position > ?1 - ?2),"
          " (SELECT max(position) FROM commits WHERE position < ?1 + ?2)",
          position, whole_chain)
      .next(chain.first, chain.last);
  return chain;
}

Position TrunkLayout::new_chain() {
  const auto number = read_meta(m_db, "chains") + 1;
  write_meta(m_db, "chains", number);
  return number * 4 * whole_chain;
}

void TrunkLayout::move(Chain commits, Position to) {
  auto rows =
      m_db.query("SELECT sha, position FROM commits WHERE position BETWEEN ? AND ?", commits.first, commits.last);
  Position from = 0;
  for (std::string sha; rows.next(sha, from);) m_moved.emplace(sha, from);
  m_db.run("UPDATE commits SET position = position + ? WHERE position BETWEEN ? AND ?", to - commits.first,
           commits.first, commits.last);
}

void TrunkLayout::split_before(Position position) {
  const auto chain = chain_of(position);
  if (position == chain.first) return;
  const bool tail_is_shorter = chain.last - position < position - chain.first;
  move(tail_is_shorter ? Chain{position, chain.last} : Chain{chain.first, position - 1}, new_chain());
}

void TrunkLayout::link_heir_of(const std::string& parent) {
  const auto at = position(parent);
  if (at <= 0) return;
  const auto heir = m_db.value<std::string>(
      "SELECT sha FROM commits WHERE repo = ?1 AND parent = ?2 AND sha != ?2 AND position > 0 ORDER BY"
      " branch = (SELECT branch FROM commits WHERE repo = ?1 AND sha = ?2) DESC, time DESC, sha",
      m_repo, parent);
  const auto next = m_db.value<std::string>("SELECT sha FROM commits WHERE position = ?", at + 1);
  if (heir == next) return;
  if (next) split_before(at + 1);
  if (heir) join(parent, *heir);
}

void TrunkLayout::join(const std::string& parent, const std::string& child) {
  if (const auto chain = chain_of(position(child)); chain.last == position(parent)) {
    const auto least = m_db.value<Position>("SELECT position FROM commits WHERE position BETWEEN ? AND ? ORDER BY sha",
                                            chain.first, chain.last);
    if (least.value_or(chain.first) == chain.first) return;
    split_before(least.value_or(chain.first));
  }
  const auto earlier = chain_of(position(parent));
  const auto later = chain_of(position(child));
  if (later.last - later.first <= earlier.last - earlier.first) {
    move(later, earlier.last + 1);
  } else {
    move(earlier, later.first - 1 - (earlier.last - earlier.first));
  }
}

}  // namespace redcause
