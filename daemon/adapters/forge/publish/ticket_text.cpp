#include "adapters/forge/publish/ticket_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/publish/windows.hpp"
#include "base/random_tokens.hpp"
#include "model/verdict.hpp"
#include "views/markdown.hpp"

namespace redcause::bot {
namespace {

using markdown::code;

constexpr std::size_t max_failures_named = 20;
constexpr std::size_t max_suspects_named = 5;
constexpr std::size_t max_command_bytes = 4000;

/// A title is not Markdown, so a space of no width keeps each sign from starting a mention, a reference or a link.
std::string for_title(std::string_view text) {
  constexpr std::size_t max_bytes = 230;
  std::string title;
  for (const char c : printable(with_hex_tokens_cut(without_random_tokens(text)), max_bytes)) {
    title += c;
    if (has("@#!<", {&c, 1}) || title.ends_with(":/")) title += "\u200B";
  }
  return printable(title, max_bytes);
}

std::string name_of_failure(const json::value& failure) {
  for (const auto* field : {"/subject", "/message"}) {
    if (auto name = text_at(failure, field); !name.empty()) return name;
  }
  return "a failure with no message";
}

std::string date_at(const json::value& from, std::string_view path) {
  return text_at(from, path).substr(0, 10);
}

std::string commit_at(const json::value& from, std::string_view path) {
  return code(short_sha(text_at(from, path)));
}

/// The only mentions in a ticket. These names come from trunk's CODEOWNERS, never from a log.
std::string owners_line(const json::array& things) {
  auto names = owners_of(things);
  for (auto& name : names) {
    const auto is_plain = [](char c) { return is_alnum(c) || has("/._-", {&c, 1}); };
    const bool is_handle = name.starts_with('@') && std::all_of(name.begin() + 1, name.end(), is_plain);
    if (!is_handle || equal_caseless(name, "@all") || name.size() > 200) name = code(name, 200);
  }
  return names.empty() ? "" : fmt::format("\nOwned by {}.\n", join(names, ", "));
}

std::string evidence(const json::value& run, const std::string& identity, const std::string& rerun) {
  const auto& failures = list_at(run, "/failures");
  const auto failure =
      std::ranges::find(failures, identity, [](const json::value& one) { return text_at(one, "/identity"); });
  std::string text;
  if (failure != failures.end()) {
    const auto link = markdown::outside_link("the run", text_at(run, "/url"));
    text = fmt::format("\nFrom {} at {}{}:\n\n", code(text_at(run, "/job"), 150), commit_at(run, "/commit"),
                       link.empty() ? "" : " (" + link + ')');
    text += markdown::excerpt({number_at(*failure, "/excerpt/first"), number_at(*failure, "/excerpt/last"),
                               text_at(*failure, "/excerpt/text")},
                              number_at(*failure, "/line"));
  }
  if (!rerun.empty() && rerun.size() <= max_command_bytes)
    text += "\nTo run it again:\n\n" + markdown::block("sh", rerun);
  return text;
}

std::string suspects_line(const json::value& window) {
  const auto suspects = suspects_of(window);
  if (suspects.empty()) return " No earlier commit is known to pass.";
  std::vector<std::string> names;
  for (const auto& suspect : suspects) {
    if (names.size() == max_suspects_named) {
      names.push_back(fmt::format("and {} more", suspects.size() - max_suspects_named));
      break;
    }
    const auto pr = number_at(suspect, "/pr");
    names.push_back(commit_at(suspect, "/sha") + (pr != 0 ? fmt::format(" (PR {})", pr) : ""));
  }
  return fmt::format(" Suspected: {}.", join(names, ", "));
}

std::string flake_headline(const json::value& flake) {
  const auto name = code(name_of_failure(flake));
  const auto state = text_at(flake, "/state");
  if (state == "back") return fmt::format("**{} is flaky again**, after it had counted as fixed.", name);
  if (state == "quarantined")
    return fmt::format("**{} is flaky**, and in quarantine until {}.", name, date_at(flake, "/quarantine/expires_at"));
  if (state != "fixed") return fmt::format("**{} is flaky.**", name);
  const auto by = text_at(flake, "/fixed/by");
  return fmt::format("**{} is fixed**: {}.", name,
                     by.empty()
                         ? "it has passed often enough since it last failed"
                         : fmt::format("{} said so, with the reason {}", code(by), code(text_at(flake, "/fixed/why"))));
}

constexpr auto footer =
    "\n<sub>redcause rewrites this text, closes the issue on the fix and reopens it on a return.</sub>\n";

}  // namespace

TicketText breakage_text(const json::array& windows, const json::value& run) {
  const auto& first = windows.front();
  const auto branch = text_at(first, "/branch");
  auto body = is_open(first) ? fmt::format("**{} is broken since {}**, of {}.", code(branch),
                                           commit_at(first, "/first_bad"), date_at(first, "/broken_at"))
                             : fmt::format("**{} is fixed since {}.** It broke at {}.", code(branch),
                                           commit_at(first, "/fixed_by"), commit_at(first, "/first_bad"));
  body += suspects_line(first) + '\n' + owners_line(windows);
  body += failures_of(windows, for_forge, max_failures_named) + '\n';
  body += evidence(run, text_at(first, "/identity"), text_at(run, "/rerun")) + footer;
  const auto others = windows.size() > 1 ? fmt::format(" and {} more", windows.size() - 1) : "";
  return {for_title(fmt::format("Broken on {}: {}", branch, name_of_failure(first))) + others,
          with_hex_tokens_cut_in_code(body)};
}

TicketText flake_text(const json::value& flake, const json::value& run) {
  auto body = flake_headline(flake) + '\n' + owners_line(json::array(1, flake));
  body += fmt::format("\n- In 30 days it cost {} and {}, on {}.\n", counted(number_at(flake, "/runs"), "run"),
                      counted(number_at(flake, "/minutes"), "minute"), counted(number_at(flake, "/prs"), "PR"));
  body += fmt::format("- It was first seen on {}, and last on {}.\n", date_at(flake, "/first_seen"),
                      date_at(flake, "/last_seen"));
  if (const auto first_bad = commit_at(flake, "/since/first_bad"); !first_bad.empty())
    body += fmt::format("- It has been flaky since {}.\n", first_bad);
  if (const auto needed = number_at(flake, "/passes_needed"); needed > 0 && text_at(flake, "/state") != "fixed")
    body += fmt::format("- It counts as fixed after {} passes in a row.\n", needed);
  body += evidence(run, text_at(flake, "/signature"), text_at(flake, "/rerun")) + footer;
  return {for_title("Flaky: " + name_of_failure(flake)), with_hex_tokens_cut_in_code(body)};
}

}  // namespace redcause::bot
