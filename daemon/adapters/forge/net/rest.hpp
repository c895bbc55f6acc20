// A forge's REST API: credentials, limits, redirects, pages and conditional requests.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <unordered_map>

#include "adapters/forge/net/budget.hpp"

namespace redcause::bot {

/// Nothing is wrong with the request, but it must wait for the budget.
class Throttled : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// An answer that is not a success.
class Refused : public std::runtime_error {
public:
  Refused(const std::string& message, long code) : std::runtime_error{message}, status{code} {}
  [[nodiscard]] bool is_gone() const { return status == 404 || status == 410; }
  long status;
};

/// What all the repositories of one forge share.
struct Connection {
  std::string url;
  std::int64_t hourly_limit = 0;
  HttpClient web;
  Budget budget;
  std::chrono::steady_clock::time_point last_write;
};

/// Where forges' APIs differ.
struct Dialect {
  /// Pages are asked for by `page` and `limit`, since the `Link` header cannot be relied on.
  bool numbered_pages = false;
  std::chrono::seconds between_writes{1};
};

class Rest {
public:
  /// Gets a page's items, and the whole page. Returns whether to go on.
  using PageReader = std::function<bool(std::span<const json::value> items, const json::value& page)>;
  /// Gives the headers that carry the credentials. `renew` is set once they have been refused.
  using Credentials = std::function<Headers(bool renew)>;

  /// Paths are below `root`, which is a path in the API.
  Rest(Connection& connection, std::string root, Credentials credentials, Dialect dialect = {})
      : m_connection{connection}, m_root{std::move(root)}, m_credentials{std::move(credentials)}, m_dialect{dialect} {}

  /// Each throws Throttled, Refused or NoAnswer.
  json::value get(const std::string& path);
  /// Null if it does not exist.
  json::value find(const std::string& path);
  /// Reads a list whose items are at `field` of each page. Where a server fails on large pages, it tries smaller ones.
  void pages(const std::string& path, std::string_view field, const PageReader& read);
  json::array all(const std::string& path, std::string_view field = "");
  json::array first_page(const std::string& path, std::string_view field = "");
  /// Nothing if it does not exist.
  std::optional<Reply> download(const std::string& path, std::size_t max_bytes);
  json::value write(const std::string& method, const std::string& path, const json::object& body = {});

private:
  [[nodiscard]] std::string url_of(const std::string& path) const;
  Reply send(Call call);
  Reply send_once(Call call, bool renew);
  Reply get_unless_cached(const std::string& url);
  /// `seen` counts the items that have been passed on, which are skipped when the list is read again.
  void pages_of_size(int size, const std::string& path, std::string_view field, const PageReader& read,
                     std::size_t& seen);

  Connection& m_connection;
  std::string m_root;
  Credentials m_credentials;
  Dialect m_dialect;
  std::unordered_map<std::string, Reply> m_cache;
  std::size_t m_cached_bytes = 0;
};

}  // namespace redcause::bot
