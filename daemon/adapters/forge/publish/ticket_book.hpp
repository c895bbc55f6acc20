#pragma once

#include "adapters/forge/repo.hpp"

namespace redcause::bot {

/// One of our issues. A hidden line in it holds its topic, state and keys, so the forge alone can tell what is there.
struct Ticket {
  enum class Topic : std::uint8_t { breakage, flake };
  BOOST_DESCRIBE_NESTED_ENUM(Topic, breakage, flake)
  /// As we last wrote it. People may close or reopen the issue, and we go along with that until this changes.
  enum class State : std::uint8_t { active, fixed, duplicate };
  BOOST_DESCRIBE_NESTED_ENUM(State, active, fixed, duplicate)

  Topic topic = Topic::breakage;
  State state = State::active;
  std::vector<std::string> keys;  ///< Hashes of what it is about. The first never changes.
  std::int64_t number = 0;
  Time created_at = 0;
  Time edited_at = 0;
  Hash body = 0;
  bool deleted = false;
};
BOOST_DESCRIBE_STRUCT(Ticket, (), (topic, state, keys, number, created_at, edited_at, body, deleted))

struct TicketText {
  std::string title;
  std::string body;
};

/// Keeps a repository's tickets on the forge: none twice, and no more new ones than the daily cap. Use one for a turn.
class TicketBook {
public:
  explicit TicketBook(Repo& repo);

  /// The oldest first, and no duplicates.
  [[nodiscard]] std::vector<Ticket> tickets(Ticket::Topic topic) const;

  /// Whether a new one may be opened under the cap and in this turn.
  [[nodiscard]] bool has_room() const;
  void open(Ticket ticket, const TicketText& text);
  /// Writes whatever differs. `ticket` is one of `tickets`, with the state and the keys that it should have.
  void update(Ticket ticket, const std::string& text);

  /// When to go on with what this turn has put off.
  [[nodiscard]] Outcome next_turn() const { return m_next_turn; }

  struct Record {
    std::vector<Ticket> tickets;
    Time listed_at = 0;  ///< 0 while a write may have changed the forge without our knowing.
    /// A new ticket that got no answer.
    std::string sent_key;
    Time sent_at = 0;
  };

private:
  void read_from_forge();
  void close_duplicates();
  bool take_write();
  void save();

  Repo& m_repo;
  Record m_record;
  bool m_is_fresh = false;
  int m_writes = 0;
  Outcome m_next_turn;
};
BOOST_DESCRIBE_STRUCT(TicketBook::Record, (), (tickets, listed_at, sent_key, sent_at))

}  // namespace redcause::bot
