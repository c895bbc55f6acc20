#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"
#include "adapters/forge/publish/windows.hpp"
#include "base/random_tokens.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t max_suspects_told = 3;
constexpr std::size_t max_failures_named = 5;

/// The windows that opened at one commit. One bad commit may break a thousand tests, and is one piece of news.
struct Breakage {
  std::string branch;
  std::string first_bad;
  Time broken_at = 0;
  std::vector<std::string> signatures;
  std::vector<std::int64_t> told_pulls;
  bool told_of_start = false;
  bool told_of_end = false;
};
BOOST_DESCRIBE_STRUCT(Breakage, (), (branch, first_bad, broken_at, signatures, told_pulls, told_of_start, told_of_end))

/// Chat services read mentions and links even between backticks.
std::string for_chat(std::string_view text) {
  static const std::map<char, std::string_view> safe{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'`', "'"}, {'@', "@\u200B"}};
  std::string quoted = "`";
  for (const char c : printable(with_hex_tokens_cut(without_random_tokens(text)), 150))
    quoted += safe.contains(c) ? safe.at(c) : std::string_view{&c, 1};
  return quoted + '`';
}

bool holds(const Breakage& breakage, const json::value& window) {
  return breakage.branch == text_at(window, "/branch") &&
         std::ranges::count(breakage.signatures, text_at(window, "/identity")) > 0;
}

std::string owners_sentence(const json::array& windows, Quote quote) {
  auto names = owners_of(windows);
  for (auto& name : names) name = quote(name);
  return names.empty() ? "" : fmt::format(" Owned by {}.", join(names, ", "));
}

class Alerter {
public:
  explicit Alerter(Repo& repo) : m_repo{repo}, m_breakages{repo.written.load<std::vector<Breakage>>("breakages")} {}

  Outcome run() {
    const auto answer = m_repo.daemon.windows(m_repo.name());
    const auto& windows = answer.at("windows").as_array();
    for (const auto& window : windows) {
      if (is_open(window)) take_in(window);
    }
    save();
    bool finished = true;
    for (auto breakage = m_breakages.begin(); breakage != m_breakages.end();) {
      json::array open;
      json::value fixed;
      for (const auto& window : windows) {
        if (!holds(*breakage, window)) continue;
        if (is_open(window)) open.push_back(window);
        if (fixed.is_null() && time_at(window, "/fixed_at") >= breakage->broken_at) fixed = window;
      }
      // Only the first page is read, and the open windows come first.
      if (open.empty() && !windows.empty() && is_open(windows.back()) && !text_at(answer, "/next").empty()) break;
      const bool told = open.empty() ? tell_of_end(*breakage, fixed) : tell_of_start(*breakage, open);
      finished = finished && told;
      breakage = open.empty() && told ? m_breakages.erase(breakage) : breakage + 1;
      save();
    }
    return finished ? std::nullopt : Outcome{{Rank::publish, now() + m_repo.settings.timeout}};
  }

private:
  void save() { m_repo.written.save("breakages", m_breakages); }

  void take_in(const json::value& window) {
    if (std::ranges::any_of(m_breakages, [&](const Breakage& one) { return holds(one, window); })) return;
    const auto run = m_repo.daemon.run(m_repo.name(), text_at(window, "/run"));
    if (is_doubtful(window, run) || time_at(run, "/time") < m_repo.history_until()) return;
    auto found = std::ranges::find(m_breakages, text_at(window, "/first_bad"), &Breakage::first_bad);
    if (found == m_breakages.end())
      found = m_breakages.insert(
          found, {text_at(window, "/branch"), text_at(window, "/first_bad"), time_at(window, "/broken_at")});
    found->signatures.push_back(text_at(window, "/identity"));
  }

  bool tell_of_start(Breakage& breakage, const json::array& open) {
    const auto first_bad = short_sha(text_at(open.front(), "/first_bad"));
    const auto suspects = suspects_of(open.front());
    const bool few = suspects.size() <= max_suspects_told;
    std::vector<std::string> names;
    for (const auto& suspect : suspects) {
      const auto pr = number_at(suspect, "/pr");
      names.push_back(for_chat(short_sha(text_at(suspect, "/sha"))) + (pr != 0 ? fmt::format(" (PR {})", pr) : ""));
      if (few && pr != 0 && m_repo.config.tell_suspects && std::ranges::count(breakage.told_pulls, pr) == 0)
        breakage.told_pulls.push_back(pr);
    }
    const auto blame = names.empty() ? ""
                       : few         ? fmt::format(" Suspected: {}.", join(names, ", "))
                                     : fmt::format(" {} commits are suspected.", names.size());
    chat(breakage.told_of_start,
         fmt::format("{}: {} is broken since {}.{}{}\n{}", m_repo.name(), for_chat(breakage.branch),
                     for_chat(first_bad), blame + owners_sentence(open, for_chat),
                     failures_of(open, for_chat, max_failures_named), m_repo.project().url));
    save();
    return tell_pulls(breakage, [&](std::int64_t pr) {
      const bool suspected =
          std::ranges::any_of(suspects, [&](const auto& one) { return number_at(one, "/pr") == pr; });
      if (!suspected)
        return fmt::format("{} broke, but later results point away from this PR.\n", for_forge(breakage.branch));
      return fmt::format("**{} is broken since {}**, and this PR {}.{}\n{}\n", for_forge(breakage.branch),
                         for_forge(first_bad),
                         suspects.size() == 1 ? "is the likely cause"
                                              : fmt::format("landed one of the {} suspected commits", suspects.size()),
                         owners_sentence(open, for_forge), failures_of(open, for_forge, max_failures_named));
    });
  }

  bool tell_of_end(Breakage& breakage, const json::value& fixed) {
    const auto news = [&](Quote quote) {
      const auto since = quote(short_sha(breakage.first_bad));
      if (fixed.is_null()) return fmt::format("{} no longer counts as broken at {}.", quote(breakage.branch), since);
      return fmt::format("{} broke at {}, and is fixed since {}.", quote(breakage.branch), since,
                         quote(short_sha(text_at(fixed, "/fixed_by"))));
    };
    if (breakage.told_of_start) chat(breakage.told_of_end, fmt::format("{}: {}", m_repo.name(), news(for_chat)));
    return tell_pulls(breakage, [&](std::int64_t) { return news(for_forge) + '\n'; });
  }

  bool tell_pulls(const Breakage& breakage, const std::function<std::string(std::int64_t)>& text_for) {
    const auto name = to_hex(hash_of(breakage.first_bad));
    bool told = true;
    for (const auto pr : breakage.told_pulls) {
      try {
        told &= keep_comment(m_repo, fmt::format("posting/{} {}", pr, name), pr,
                             fmt::format("<!-- redcause breakage {} -->", name), text_for(pr));
      } catch (const Refused& refusal) {
        if (refusal.status >= 500) throw;
        m_repo.note(refusal.what());  // It may be locked, which must not hold up other news.
      }
    }
    return told;
  }

  /// A chat cannot be asked what it has received, so only a message that surely did not arrive is sent again.
  void chat(bool& told, const std::string& text) {
    if (told) return;
    told = true;
    save();
    if (m_repo.config.chat_url.empty() || m_repo.skips_write("tell the chat:", text)) return;
    std::string error;
    try {
      const auto reply = HttpClient{m_repo.settings.timeout}.send(
          {.method = "POST", .url = m_repo.config.chat_url, .body = json::serialize(json::object{{"text", text}})});
      if (reply.ok()) return;
      told = reply.status == 504;
      error = fmt::format("status {}", reply.status);
    } catch (const NoAnswer& silence) {
      told = silence.may_have_arrived;
      error = silence.what();
    }
    save();
    throw std::runtime_error{"the chat webhook: " + error};
  }

  Repo& m_repo;
  std::vector<Breakage> m_breakages;
};

}  // namespace

Outcome send_alerts(Repo& repo) {
  return Alerter{repo}.run();
}

}  // namespace redcause::bot
