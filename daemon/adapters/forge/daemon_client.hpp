// The daemon's public API, which is all that the bot knows of it.
#pragma once

#include "adapters/forge/config.hpp"
#include "adapters/forge/net/fields.hpp"
#include "base/http/client.hpp"
#include "base/http/url.hpp"
#include "model/event.hpp"

namespace redcause::bot {

/// It is down or cannot take our facts, so no work is worth doing.
class DaemonAway : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Each call throws DaemonAway, or InputError with the daemon's reason for a refusal.
class DaemonClient {
public:
  explicit DaemonClient(const Config& config);

  /// Makes sure that it takes our word. Otherwise it would store our facts as a job's, and they would prove nothing.
  void check_trust();

  /// Asks for the right to write to a repository's PRs.
  json::value lease(const std::string& repo);

  void send(const std::vector<Fact>& facts);
  /// False if the log is too large, and nothing was sent.
  bool send(const Run& run, std::string_view log);
  void overrule(const Ruling& ruling);

  /// Each gives null for what the daemon does not know.
  json::value pull(const std::string& repo, std::int64_t pr);
  /// The PR with the jobs and the gate of its commit in a merge queue.
  json::value queued_pull(const std::string& repo, std::int64_t pr, const std::string& commit);
  json::value run(const std::string& repo, const std::string& id);
  json::value windows(const std::string& repo);
  json::value flake(const std::string& repo, const std::string& key);
  /// The pages of `GET /v1/NAME`, up to the first item that is not `wanted`, if that is given.
  json::array list(const std::string& name, const std::string& repo, const std::string& filter,
                   const std::function<bool(const json::value&)>& wanted);
  bool has_ever_failed(const std::string& repo, std::int64_t pr);
  std::string comment(const std::string& repo, std::int64_t pr);

  /// Calls `changed` for each PR that changes, until `stop` or the stream's end.
  /// No repository means that any PR may have: it comes first, and after a gap.
  void follow(const std::function<void(const std::string& repo, std::int64_t pr)>& changed, std::stop_token stop);

private:
  Reply exchange(Call call);
  Reply ask(Call call);
  json::value find(const std::string& target);

  HttpClient m_web;
  std::string m_url;
  std::string m_token;
};

}  // namespace redcause::bot
