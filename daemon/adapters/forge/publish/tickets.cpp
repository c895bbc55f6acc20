#include <algorithm>
#include <set>

#include "adapters/forge/publish/publish.hpp"
#include "adapters/forge/publish/ticket_text.hpp"
#include "adapters/forge/publish/windows.hpp"

namespace redcause::bot {
namespace {

using Topic = Ticket::Topic;
using Keys = std::set<std::string>;

/// One bad commit may break a thousand tests, and a ticket's hidden line has no room for all.
constexpr std::size_t max_keys = 200;
/// A window stays open for good if its job is dropped.
constexpr Time stale_after = 30 * day;

std::string key_of_window(const json::value& window, std::string_view field) {
  return to_hex(hash_of(text_at(window, field), hash_of(text_at(window, "/branch"))));
}

/// The windows that opened at one commit.
struct Breakage {
  std::string start;
  json::array windows;
  Keys keys;  ///< Its start and its failures.

  void add(const json::value& window) {
    if (windows.empty()) start = key_of_window(window, "/first_bad");
    windows.push_back(window);
    keys.insert({key_of_window(window, "/first_bad"), key_of_window(window, "/identity")});
  }
  [[nodiscard]] Time broken_at() const { return time_at(windows.front(), "/broken_at"); }
  [[nodiscard]] bool belongs_to(const Ticket& ticket) const {
    return std::ranges::any_of(ticket.keys, [&](const std::string& key) { return keys.contains(key); });
  }
};

/// In the order of their first windows.
std::vector<Breakage> breakages_in(const json::array& windows) {
  std::vector<Breakage> breakages;
  std::map<std::string, std::size_t> places;
  for (const auto& window : windows) {
    const auto [place, added] = places.try_emplace(key_of_window(window, "/first_bad"), breakages.size());
    if (added) breakages.emplace_back();
    breakages[place->second].add(window);
  }
  return breakages;
}

void add_keys(Ticket& ticket, const Keys& keys) {
  Keys missing = keys;
  for (const auto& key : ticket.keys) missing.erase(key);
  if (ticket.keys.size() + missing.size() > max_keys) {
    const auto is_past = [&](const std::string& key) { return !keys.contains(key); };
    ticket.keys.erase(std::remove_if(ticket.keys.begin() + 1, ticket.keys.end(), is_past), ticket.keys.end());
  }
  for (const auto& key : missing) {
    if (ticket.keys.size() < max_keys) ticket.keys.push_back(key);
  }
}

class Ticketer {
public:
  explicit Ticketer(Repo& repo) : m_repo{repo}, m_book{repo} {}

  Outcome run() {
    const auto breakages = update_breakages();
    const auto flakes = update_flakes();
    // Under the cap, the oldest breakages go first, and then the costliest flakes.
    for (const auto& breakage : breakages) {
      if (!m_book.has_room()) break;
      open_if_lasting(breakage);
    }
    for (const auto& flake : flakes) {
      if (!m_book.has_room()) break;
      m_book.open({.topic = Topic::flake, .keys = {text_at(flake, "/key")}}, text_of_flake(flake));
    }
    return m_book.next_turn();
  }

private:
  json::value run_at(const json::value& thing, std::string_view field) {
    const auto id = text_at(thing, field);
    return id.empty() ? json::value{} : m_repo.daemon.run(m_repo.name(), id);
  }

  TicketText text_of(const Breakage& breakage) {
    return breakage_text(breakage.windows, run_at(breakage.windows.front(), "/run"));
  }

  TicketText text_of_flake(const json::value& flake) { return flake_text(flake, run_at(flake, "/last_run")); }

  bool is_real(const Breakage& breakage) {
    Keys runs;
    return std::ranges::any_of(breakage.windows, [&](const json::value& window) {
      return time_at(window, "/last_bad_at") > now() - stale_after && runs.insert(text_at(window, "/run")).second &&
             !is_doubtful(window, run_at(window, "/run"));
    });
  }

  /// Gives the breakages that have no ticket.
  std::vector<Breakage> update_breakages() {
    auto tickets = m_book.tickets(Topic::breakage);
    std::ranges::stable_sort(tickets, {}, &Ticket::state);
    std::map<std::int64_t, Breakage> held;
    std::vector<Breakage> others;
    auto breakages = breakages_in(m_repo.daemon.list("windows", m_repo.name(), "", is_open));
    std::ranges::stable_sort(breakages, {}, &Breakage::broken_at);
    for (auto& breakage : breakages) {
      const auto ticket = std::ranges::find_if(tickets, [&](const Ticket& one) { return breakage.belongs_to(one); });
      if (ticket == tickets.end()) {
        others.push_back(std::move(breakage));
      } else if (ticket->state == Ticket::State::active || is_real(breakage)) {
        for (const auto& window : breakage.windows) held[ticket->number].add(window);
      }
    }
    for (auto& ticket : tickets) {
      if (const auto found = held.find(ticket.number); found != held.end()) {
        ticket.state = Ticket::State::active;
        add_keys(ticket, found->second.keys);
        m_book.update(ticket, text_of(found->second).body);
      } else if (ticket.state == Ticket::State::active) {
        close_breakage(ticket);
      }
    }
    return others;
  }

  void close_breakage(Ticket ticket) {
    if (!m_past) m_past = breakages_in(m_repo.daemon.list("windows", m_repo.name(), "", nullptr));
    ticket.state = Ticket::State::fixed;
    const auto latest = std::ranges::find_if(*m_past, [&](const Breakage& one) { return one.belongs_to(ticket); });
    if (latest == m_past->end()) {
      m_book.update(ticket, "This no longer counts as a breakage.\n");
    } else if (!is_open(latest->windows.front())) {
      m_book.update(ticket, text_of(*latest).body);
    }
  }

  void open_if_lasting(const Breakage& breakage) {
    if (breakage.broken_at() > now() - m_repo.config.ticket_after || !is_real(breakage)) return;
    // One that was opened just now may have the same failure.
    if (std::ranges::any_of(m_book.tickets(Topic::breakage),
                            [&](const Ticket& one) { return breakage.belongs_to(one); }))
      return;
    Ticket ticket{.topic = Topic::breakage, .keys = {breakage.start}};
    add_keys(ticket, breakage.keys);
    m_book.open(std::move(ticket), text_of(breakage));
  }

  /// Gives the costly flakes that have no ticket.
  json::array update_flakes() {
    const auto is_costly = [&](const json::value& flake) {
      return number_at(flake, "/runs") >= m_repo.config.ticket_after_runs;
    };
    const auto costly = m_repo.daemon.list("flaky", m_repo.name(), "&state=flaky,quarantined,back", is_costly);
    const auto tickets = m_book.tickets(Topic::flake);
    const auto returned = tickets.empty()
                              ? json::array{}
                              : m_repo.daemon.list("flaky", m_repo.name(), "&state=quarantined,back", nullptr);
    std::map<std::string, const json::value*> listed;
    for (const auto* list : {&costly, &returned}) {
      for (const auto& flake : *list) listed[text_at(flake, "/key")] = &flake;
    }
    Keys ticketed;
    for (auto ticket : tickets) {
      const auto key = ticket.keys.front();
      const auto found = listed.find(key);
      if (!ticketed.insert(key).second || (found == listed.end() && ticket.state == Ticket::State::fixed)) continue;
      const auto flake = found != listed.end() ? *found->second : m_repo.daemon.flake(m_repo.name(), key);
      ticket.state =
          flake.is_null() || text_at(flake, "/state") == "fixed" ? Ticket::State::fixed : Ticket::State::active;
      m_book.update(ticket, flake.is_null() ? "This no longer counts as a flake.\n" : text_of_flake(flake).body);
    }
    json::array others;
    for (const auto& flake : costly) {
      if (!ticketed.contains(text_at(flake, "/key"))) others.push_back(flake);
    }
    return others;
  }

  Repo& m_repo;
  TicketBook m_book;
  std::optional<std::vector<Breakage>> m_past;  ///< Fixed ones too, the open ones and then the newest first.
};

}  // namespace

Outcome keep_tickets(Repo& repo) {
  // With history half read, a breakage may look open or fixed when it is not.
  if (!repo.config.tickets || repo.state.next({.best = Rank::old_list})) return std::nullopt;
  return Ticketer{repo}.run();
}

}  // namespace redcause::bot
