#include "adapters/forge/daemon_client.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "model/event_json.hpp"

namespace redcause::bot {
namespace {

constexpr Time patience = 10 * minute;

json::object event_of(const Fact& fact) {
  auto event = event_json(fact);
  event["source"] = "forge";
  return event;
}

}  // namespace

DaemonClient::DaemonClient(const Config& config)
    : m_web{patience, has(config.daemon, "://") ? "" : config.daemon},
      m_url{has(config.daemon, "://") ? config.daemon : "http://localhost"},
      m_token{config.daemon_token} {}

Reply DaemonClient::exchange(Call call) try {
  call.url.insert(0, m_url);
  if (!m_token.empty()) call.headers["Authorization"] = "Bearer " + m_token;
  auto reply = m_web.send(call);
  if (reply.status == 401 || reply.status == 403) {
    throw DaemonAway{
        "the daemon does not take the bot's word: list the bot's user in its trusted_users, or give the bot a token "
        "with the forge's rights"};
  }
  if (reply.status > 500) throw DaemonAway{fmt::format("the daemon answers with status {}", reply.status)};
  return reply;
} catch (const NoAnswer& error) {
  throw DaemonAway{fmt::format("the daemon does not answer at {}", error.what())};
}

Reply DaemonClient::ask(Call call) {
  auto reply = exchange(std::move(call));
  if (!reply.ok()) throw InputError{"the daemon refuses: " + text_at(reply.parsed(), "/detail")};
  return reply;
}

json::value DaemonClient::find(const std::string& target) {
  const auto reply = exchange({.url = target + "&settled=true"});
  if (!reply.ok() && reply.status != 404) throw InputError{fmt::format("{}: status {}", target, reply.status)};
  return reply.ok() ? reply.parsed() : nullptr;
}

void DaemonClient::check_trust() {
  // Post an empty ruling: an untrusted sender is refused with 403, and a trusted one gets as far as 400.
  if (const auto status = exchange({.method = "POST", .url = "/v1/rulings"}).status; status != 400) {
    throw DaemonAway{fmt::format("what answers with status {} is not the daemon", status)};
  }
}

json::value DaemonClient::lease(const std::string& repo) {
  return ask({.method = "POST", .url = "/v1/fleet/lease?repo=" + escaped(repo)}).parsed();
}

void DaemonClient::send(const std::vector<Fact>& facts) {
  std::string lines;
  for (const auto& fact : facts) lines += json::serialize(event_of(fact)) + '\n';
  if (!lines.empty()) ask({.method = "POST", .url = "/v1/events", .body = std::move(lines)});
}

bool DaemonClient::send(const Run& run, std::string_view log) {
  auto line = json::serialize(event_of(run));
  line.pop_back();
  line.reserve(line.size() + log.size() + log.size() / 4);
  line += R"(,"log":")";
  // Piece by piece, so that there is no third copy of the log.
  constexpr std::size_t piece = 65536;
  for (std::size_t at = 0; at < log.size() && line.size() < max_event_bytes; at += piece) {
    const auto quoted = json::serialize(log.substr(at, piece));
    line.append(quoted, 1, quoted.size() - 2);
  }
  line += R"("})";
  if (line.size() >= max_event_bytes) return false;
  mask_own_secrets(line);
  ask({.method = "POST", .url = "/v1/events", .body = std::move(line)});
  return true;
}

void DaemonClient::overrule(const Ruling& ruling) {
  ask({.method = "POST", .url = "/v1/rulings", .body = json::serialize(event_of(ruling))});
}

json::value DaemonClient::pull(const std::string& repo, std::int64_t pr) {
  return find(fmt::format("/v1/pr?repo={}&pr={}", escaped(repo), pr));
}

json::value DaemonClient::queued_pull(const std::string& repo, std::int64_t pr, const std::string& commit) {
  return find(fmt::format("/v1/pr?repo={}&pr={}&queued={}", escaped(repo), pr, escaped(commit)));
}

json::value DaemonClient::run(const std::string& repo, const std::string& id) {
  return find(fmt::format("/v1/run?repo={}&id={}", escaped(repo), escaped(id)));
}

json::value DaemonClient::windows(const std::string& repo) {
  return find("/v1/windows?limit=1000&repo=" + escaped(repo));
}

json::value DaemonClient::flake(const std::string& repo, const std::string& key) {
  return find(fmt::format("/v1/flake?repo={}&key={}", escaped(repo), escaped(key)));
}

json::array DaemonClient::list(const std::string& name, const std::string& repo, const std::string& filter,
                               const std::function<bool(const json::value&)>& wanted) {
  json::array items;
  for (std::string next = "0"; !next.empty();) {
    const auto page = find(fmt::format("/v1/{}?limit={}&repo={}{}{}", name, next == "0" ? 100 : 1000, escaped(repo),
                                       filter, next == "0" ? "" : "&after=" + escaped(next)));
    for (const auto& item : list_at(page, '/' + name)) {
      if (wanted && !wanted(item)) return items;
      items.push_back(item);
    }
    next = text_at(page, "/next");
  }
  return items;
}

bool DaemonClient::has_ever_failed(const std::string& repo, std::int64_t pr) {
  return !list_at(find(fmt::format("/v1/verdicts?limit=1&repo={}&pr={}", escaped(repo), pr)), "/verdicts").empty();
}

std::string DaemonClient::comment(const std::string& repo, std::int64_t pr) {
  return ask({.url = fmt::format("/v1/comment?repo={}&pr={}", escaped(repo), pr)}).body;
}

void DaemonClient::follow(const std::function<void(const std::string&, std::int64_t)>& changed, std::stop_token stop) {
  std::string pending;
  const auto take = [&](std::string_view bytes) {
    pending += bytes;
    for (std::size_t end = 0; (end = pending.find("\n\n")) != std::string::npos; pending.erase(0, end + 2)) {
      const auto event = std::string_view{pending}.substr(0, end);
      if (event == ": open" || has(event, "\nevent: reset\n")) changed("", 0);
      json::error_code error;
      const auto data = json::parse(after(event, "\nevent: pr\ndata: "), error);
      if (!error) changed(text_at(data, "/repo"), number_at(data, "/pr"));
    }
  };
  exchange({.url = "/v1/stream", .sink = take, .stop = std::move(stop)});
}

}  // namespace redcause::bot
