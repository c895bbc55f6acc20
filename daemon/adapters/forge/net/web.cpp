#include "adapters/forge/net/web.hpp"

#include <boost/json/parse.hpp>
#include <curl/curl.h>
#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause::bot {
namespace {

struct Transfer {
  const Call& call;
  Reply reply;
};

std::size_t take_body(const char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) noexcept {
  auto& [call, reply] = *transfer;
  if (call.sink) {
    call.sink({data, size});
    return size;
  }
  const auto room = call.max_bytes - reply.body.size();
  reply.body.append(data, std::min(size, room));
  reply.cut = size > room;
  return reply.cut ? 0 : size;
}

std::size_t take_header(const char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) noexcept {
  const std::string_view line{data, size};
  if (has(line, ":")) transfer->reply.headers[lower(line.substr(0, line.find(':')))] = trim(after(line, ":"));
  return size;
}

int should_stop(Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return transfer->call.stop.stop_requested() ? 1 : 0;
}

std::string part_of(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed{curl_url(), &curl_url_cleanup};
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return {};
  curl_url_get(parsed.get(), part, &text, CURLU_DEFAULT_PORT);
  const std::unique_ptr<char, decltype(&curl_free)> owner{text, &curl_free};
  return text != nullptr ? lower(text) : "";
}

bool is_loopback(const std::string& url) {
  return is_among(part_of(url, CURLUPART_HOST), "localhost 127.0.0.1 [::1]");
}

}  // namespace

std::string Reply::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

json::value Reply::parsed() const {
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  json::error_code error;
  auto value = body.empty() ? json::value{} : json::parse(body, error, {}, options);
  if (error) throw std::runtime_error{"the answer is not JSON: " + error.message()};
  return value;
}

void Web::Close::operator()(void* handle) const {
  curl_easy_cleanup(handle);
}

Web::Web(Time patience, std::string socket)
    : m_handle{curl_easy_init()}, m_patience{patience}, m_socket{std::move(socket)} {}

Reply Web::send(const Call& call) {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{curl_slist_append(nullptr, "Expect:"),
                                                                      &curl_slist_free_all};
  for (const auto& [name, value] : call.headers)
    curl_slist_append(headers.get(), fmt::format("{}: {}", name, value).c_str());
  auto* curl = m_handle.get();
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl, option, value); };
  Transfer transfer{call, {}};
  curl_easy_reset(curl);
  set(CURLOPT_URL, call.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
  set(CURLOPT_USERAGENT, "redcause-bot");
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, m_patience);
  set(CURLOPT_LOW_SPEED_TIME, m_patience);
  set(CURLOPT_LOW_SPEED_LIMIT, call.sink ? 0L : 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_WRITEFUNCTION, take_body);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_HEADERFUNCTION, take_header);
  set(CURLOPT_HEADERDATA, &transfer);
  set(CURLOPT_XFERINFOFUNCTION, should_stop);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);
  if (is_loopback(call.url)) set(CURLOPT_PROXY, "");
  if (!m_socket.empty()) set(CURLOPT_UNIX_SOCKET_PATH, m_socket.c_str());
  if (call.method == "POST") set(CURLOPT_FRESH_CONNECT, 1L);  // libcurl sends again if a kept connection dies.
  if (call.method != "GET") {
    curl_slist_append(headers.get(), "Content-Type: application/json");
    set(CURLOPT_POSTFIELDS, call.body.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
  }
  set(CURLOPT_HTTPHEADER, headers.get());

  auto& reply = transfer.reply;
  if (const auto result = curl_easy_perform(curl); result != CURLE_OK && !reply.cut) {
    long sent = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
    throw NoAnswer{fmt::format("{}: {}", m_socket.empty() ? origin_of(call.url) : m_socket, curl_easy_strerror(result)),
                   sent > 0};
  }
  const char* location = nullptr;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
  if (location != nullptr) reply.location = location;
  return std::move(reply);
}

std::string origin_of(const std::string& url) {
  const auto scheme = part_of(url, CURLUPART_SCHEME);
  if (!is_among(scheme, "http https")) return {};
  return fmt::format("{}://{}:{}", scheme, part_of(url, CURLUPART_HOST), part_of(url, CURLUPART_PORT));
}

bool is_private_channel(const std::string& url) {
  const auto origin = origin_of(url);
  return origin.starts_with("https:") || (!origin.empty() && is_loopback(url));
}

std::string escaped(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> result{
      curl_easy_escape(nullptr, std::string{text}.c_str(), static_cast<int>(text.size())), &curl_free};
  return result.get();
}

}  // namespace redcause::bot
