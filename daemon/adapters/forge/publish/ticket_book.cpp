#include "adapters/forge/publish/ticket_book.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace redcause::bot {
namespace {

constexpr std::string_view marker_start = "<!-- redcause ticket ";
constexpr auto record_key = "tickets";
/// More would hold up the comments and the statuses.
constexpr int writes_per_turn = 10;
/// Counts change with every run, and are not worth a write each time.
constexpr Time polls_between_edits = 10;

std::string body_of(const Ticket& ticket, const std::string& text) {
  return fmt::format("{}{} {} {} -->\n\n{}", marker_start, name_of(ticket.topic), name_of(ticket.state),
                     join(ticket.keys, " "), text);
}

std::optional<Ticket> ticket_in(const Issue& issue) {
  const auto marker = after(issue.body, marker_start);
  const auto words = split(marker.substr(0, marker.find("-->")), " ");
  if (words.size() < 3) return std::nullopt;
  const auto topic = enum_named<Ticket::Topic>(words[0]);
  const auto state = enum_named<Ticket::State>(words[1]);
  if (!topic || !state ||
      !std::all_of(words.begin() + 2, words.end(), [](auto key) { return from_hex(key).has_value(); }))
    return std::nullopt;
  return Ticket{.topic = *topic,
                .state = *state,
                .keys = {words.begin() + 2, words.end()},
                .number = issue.number,
                .created_at = issue.created_at,
                .body = hash_of(trim(issue.body))};
}

}  // namespace

TicketBook::TicketBook(Repo& repo) : m_repo{repo}, m_record{repo.written.load<Record>(record_key)} {
  if (repo.mode.once || now() > m_record.listed_at + hour) read_from_forge();
  close_duplicates();
}

void TicketBook::save() {
  m_repo.written.save(record_key, m_record);
}

/// What the list lacks is kept: a list may lag, and someone may have edited the hidden line away.
void TicketBook::read_from_forge() {
  std::map<std::int64_t, Ticket> by_number;
  for (const auto& ticket : m_record.tickets) by_number[ticket.number] = ticket;
  for (const auto& issue : m_repo.forge->issues_by(m_repo.own_login())) {
    // Anyone can paste the hidden line, so the author must be right too.
    auto ticket = equal_caseless(issue.author, m_repo.own_login()) ? ticket_in(issue) : std::nullopt;
    if (!ticket || (m_repo.mode.dry_run && by_number.contains(issue.number))) continue;
    ticket->edited_at = by_number[issue.number].edited_at;
    if (ticket->keys.front() == m_record.sent_key) m_record.sent_at = 0;
    by_number[issue.number] = std::move(*ticket);
  }
  m_record.tickets.clear();
  for (auto& [number, ticket] : by_number) m_record.tickets.push_back(std::move(ticket));
  m_record.listed_at = now();
  m_is_fresh = true;
  save();
}

/// A request that was under way when the state was lost may have made a second one.
void TicketBook::close_duplicates() {
  std::map<std::string, std::int64_t> originals;
  for (auto ticket : std::vector{m_record.tickets}) {
    if (ticket.deleted || ticket.state == Ticket::State::duplicate) continue;
    const auto [original, is_first] = originals.try_emplace(ticket.keys.front(), ticket.number);
    if (is_first) continue;
    ticket.state = Ticket::State::duplicate;
    update(std::move(ticket), fmt::format("Duplicate of #{}\n", original->second));
  }
}

std::vector<Ticket> TicketBook::tickets(Ticket::Topic topic) const {
  auto found = m_record.tickets;
  std::erase_if(found, [&](const Ticket& one) { return one.topic != topic || one.state == Ticket::State::duplicate; });
  return found;
}

bool TicketBook::has_room() const {
  const auto is_new = [](const Ticket& ticket) { return ticket.created_at > now() - day; };
  return !m_next_turn && std::ranges::count_if(m_record.tickets, is_new) < m_repo.config.tickets_per_day;
}

bool TicketBook::take_write() {
  if (++m_writes <= writes_per_turn) return true;
  m_next_turn = {Rank::publish, now()};
  return false;
}

void TicketBook::open(Ticket ticket, const TicketText& text) {
  if (!has_room() || !take_write()) return;
  // Only a list of just now shows that it is not there, and a request that timed out may still be on its way.
  if (const auto settled_at = m_record.sent_at + 2 * m_repo.settings.timeout; !m_is_fresh || now() <= settled_at) {
    m_record.listed_at = 0;
    save();
    m_next_turn = {Rank::publish, m_is_fresh ? settled_at + 1 : now()};
    return;
  }
  const auto body = body_of(ticket, text.body);
  if (m_repo.skips_write(fmt::format("open the ticket \"{}\":", text.title), text.body)) {
    ticket.number = -1 - std::ssize(m_record.tickets);
  } else {
    m_repo.written.save(record_key, Record{m_record.tickets, 0, ticket.keys.front(), now()});
    try {
      ticket.number = m_repo.forge->open_issue(text.title, body);
    } catch (const Throttled&) {
      save();
      throw;
    } catch (const Refused& refusal) {
      if (refusal.status < 500) save();
      throw;
    }
    m_repo.note(fmt::format("opened ticket {}: {}", ticket.number, text.title));
  }
  ticket.created_at = ticket.edited_at = now();
  ticket.body = hash_of(trim(body));
  m_record.tickets.push_back(std::move(ticket));
  save();
  if (!has_room()) m_repo.note("tickets_per_day is reached, so any further ticket waits");
}

void TicketBook::update(Ticket ticket, const std::string& text) {
  const auto known = std::ranges::find(m_record.tickets, ticket.number, &Ticket::number);
  const bool changes_state = ticket.state != known->state;
  if (known->deleted) {
    // A deleted ticket is not reopened for the same problem. Forget it when its state changes, so that a recurrence
    // gets a new one.
    if (changes_state) m_record.tickets.erase(known);
    if (changes_state) save();
    return;
  }
  const auto body = body_of(ticket, text);
  ticket.body = hash_of(trim(body));
  const bool can_wait = !changes_state && ticket.keys == known->keys && !m_repo.mode.once &&
                        now() < known->edited_at + polls_between_edits * m_repo.settings.poll;
  if (ticket.body == known->body || can_wait || !take_write()) return;

  const bool is_active = ticket.state == Ticket::State::active;
  const auto what = fmt::format("{} ticket {}",
                                !changes_state ? "edit"
                                : is_active    ? "reopen"
                                               : "close",
                                ticket.number);
  const auto write = [&] {
    try {
      m_repo.forge->edit_issue(ticket.number, body, changes_state ? std::optional{is_active} : std::nullopt);
    } catch (const Refused& refusal) {
      // If it is still listed, it is the right to edit that has gone.
      if (!refusal.is_gone() ||
          std::ranges::count(m_repo.forge->issues_by(m_repo.own_login()), ticket.number, &Issue::number) > 0)
        throw;
      ticket.state = known->state;
      ticket.deleted = true;
    }
  };
  if (!m_repo.skips_write(what + ':', text)) {
    const auto listed_at = std::exchange(m_record.listed_at, 0);
    save();
    // One ticket that is locked must not hold up the others.
    if (!m_repo.try_part("being able to " + what, write)) {
      --m_writes;
      return;
    }
    m_record.listed_at = listed_at;
  }
  ticket.edited_at = now();
  *known = std::move(ticket);
  save();
}

}  // namespace redcause::bot
