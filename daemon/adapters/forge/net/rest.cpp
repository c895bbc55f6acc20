#include "adapters/forge/net/rest.hpp"

#include <array>
#include <thread>
#include <utility>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause::bot {
namespace {

constexpr int max_redirects = 5;
constexpr int max_pages = 500;
constexpr std::array page_sizes{100, 30, 10};
constexpr std::size_t max_cached_bytes = std::size_t{32} << 20U;

std::string next_page(const Reply& reply) {
  const auto links = reply.header("link");
  for (const auto link : split(links, "<")) {
    if (has(after(link, ">"), R"(rel="next")")) return std::string{link.substr(0, link.find('>'))};
  }
  return {};
}

/// What the forge says is wrong. Its text may repeat the request's, credentials included.
std::string error_in(const Reply& reply, const Headers& credentials) try {
  const auto body = reply.parsed();
  auto text = text_at(body, "/message") + text_at(body, "/error");
  for (const auto& [name, value] : credentials) {
    if (value.starts_with("Bearer ") && has(text, after(value, " "))) return {};
  }
  if (const auto needs = reply.header("x-accepted-github-permissions"); !needs.empty() && reply.status == 403) {
    text += fmt::format(" (it needs {})", needs);
  }
  return text.empty() ? "" : ": " + printable(text, 300);
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

std::string Rest::url_of(const std::string& path) const {
  return m_connection.url + m_root + path;
}

Reply Rest::send_once(Call call, bool renew) {
  auto& [url, hourly_limit, web, budget, last_write] = m_connection;
  if (origin_of(call.url) != origin_of(url)) return web.send(call);

  const auto throttled = [&] {
    return Throttled{
        fmt::format("{}: waiting until {}", origin_of(m_connection.url), rfc3339(m_connection.budget.ready_at(false)))};
  };
  if (budget.ready_at(false) > now()) throw throttled();
  call.headers.merge(m_credentials(renew));
  if (call.method != "GET") {
    std::this_thread::sleep_until(last_write + m_dialect.between_writes);
    last_write = std::chrono::steady_clock::now();
  }
  try {
    auto reply = web.send(call);
    if (budget.count(reply, hourly_limit)) throw throttled();
    return reply;
  } catch (const NoAnswer&) {
    budget.count_outage();
    throw;
  }
}

Reply Rest::send(Call call) {
  const auto name = call.method + ' ' + call.url.substr(0, call.url.find('?'));
  for (int redirects = 0;; ++redirects) {
    auto reply = send_once(call, false);
    if (reply.status == 401) reply = send_once(call, true);
    if (reply.ok() || reply.status == 304) return reply;
    // Logs are kept on other hosts. Writes stay with the forge, and nothing leaves TLS.
    const auto target = origin_of(reply.location);
    const bool is_safe =
        target.starts_with("https:") || (m_connection.url.starts_with("http:") && is_private_channel(target));
    const bool may_follow = call.method == "GET" ? is_safe : target == origin_of(m_connection.url);
    if (!may_follow || redirects == max_redirects) {
      throw Refused{fmt::format("{}: status {}{}", name, reply.status, error_in(reply, m_credentials(false))),
                    reply.status};
    }
    call.url = reply.location;
  }
}

Reply Rest::get_unless_cached(const std::string& url) {
  Call call{.url = url};
  const auto cached = m_cache.find(url);
  if (cached != m_cache.end()) call.headers["If-None-Match"] = cached->second.header("etag");
  auto reply = send(std::move(call));
  if (reply.status == 304 && cached != m_cache.end()) return cached->second;
  if (reply.header("etag").empty()) return reply;
  constexpr std::size_t header_bytes = 4096;
  m_cached_bytes += reply.body.size() + header_bytes;
  if (m_cached_bytes > max_cached_bytes) {
    m_cache.clear();
    m_cached_bytes = 0;
  }
  return m_cache[url] = std::move(reply);
}

json::value Rest::get(const std::string& path) {
  return get_unless_cached(url_of(path)).parsed();
}

json::value Rest::find(const std::string& path) try { return get(path); } catch (const Refused& refusal) {
  if (!refusal.is_gone()) throw;
  return nullptr;
}

void Rest::pages_of_size(int size, const std::string& path, std::string_view field, const PageReader& read,
                         std::size_t& seen) {
  const auto start = url_of(path) + (has(path, "?") ? '&' : '?');
  auto url = fmt::format("{}per_page={}", start, size);
  std::size_t position = 0;
  for (int number = 1; number <= max_pages; ++number) {
    if (m_dialect.numbered_pages) url = fmt::format("{}limit={}&page={}", start, size, number);
    const auto reply = get_unless_cached(url);
    const auto page = reply.parsed();
    const auto* list = value_at(page, field).if_array();
    if (list == nullptr) throw std::runtime_error{url_of(path) + ": the answer is not a list"};
    const auto fresh = std::span{list->data(), list->size()}.subspan(std::min(seen - position, list->size()));
    position += list->size();
    seen += fresh.size();
    if (!read(fresh, page)) return;
    if (m_dialect.numbered_pages) {
      const auto total = std::max(leading_number(reply.header("x-total-count")), number_at(page, "/total_count"));
      if (list->empty() || (total > 0 && std::cmp_greater_equal(position, total))) return;
      continue;
    }
    url = next_page(reply);
    if (url.empty()) return;
    if (origin_of(url) != origin_of(m_connection.url)) {
      throw std::runtime_error{fmt::format("{}: its next page is on another host, {}", url_of(path), origin_of(url))};
    }
  }
  throw std::runtime_error{fmt::format("{}: over {} pages", url_of(path), max_pages)};
}

void Rest::pages(const std::string& path, std::string_view field, const PageReader& read) {
  auto& budget = m_connection.budget;
  std::size_t seen = 0;
  for (const int size : page_sizes) {
    const auto failures = budget.failures_in_a_row;
    const auto is_last_try = [&] { return size == page_sizes.back() || budget.ready_at(false) > now(); };
    try {
      pages_of_size(size, path, field, read, seen);
      return;
    } catch (const Refused& refusal) {
      if (refusal.status < 500 || is_last_try()) throw;
    } catch (const NoAnswer&) {
      if (is_last_try()) throw;
    }
    budget.failures_in_a_row = failures;  // One list that fails is no outage.
  }
}

json::array Rest::all(const std::string& path, std::string_view field) {
  json::array found;
  pages(path, field, [&](auto items, const json::value& /*page*/) {
    found.insert(found.end(), items.begin(), items.end());
    return true;
  });
  return found;
}

json::array Rest::first_page(const std::string& path, std::string_view field) {
  json::array found;
  pages(path, field, [&](auto items, const json::value& /*page*/) {
    found.insert(found.end(), items.begin(), items.end());
    return false;
  });
  return found;
}

std::optional<Reply> Rest::download(const std::string& path, std::size_t max_bytes) try {
  return send({.url = url_of(path), .max_bytes = max_bytes});
} catch (const Refused& refusal) {
  if (!refusal.is_gone()) throw;
  return std::nullopt;
}

json::value Rest::write(const std::string& method, const std::string& path, const json::object& body) {
  return send({.method = method, .url = url_of(path), .body = json::serialize(body)}).parsed();
}

}  // namespace redcause::bot
