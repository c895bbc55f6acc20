#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "embedded_web.hpp"
#include "service/api/dashboard_routes.hpp"

namespace redcause {
namespace {

/// With Trusted Types required and no policy allowed, the browser itself refuses to turn a string into markup.
constexpr std::string_view content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

std::string_view file_for(std::string_view path) {
  constexpr std::string_view assets = "/assets/";
  if (path.starts_with(assets)) return path.substr(assets.size());
  const bool is_page = path == "/" || !find_embedded(embedded_web(), fmt::format("{}-page.js", path.substr(1))).empty();
  return is_page ? "index.html" : "";
}

std::string type_of(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  return fmt::format("text/{}; charset=utf-8", name.ends_with(".js") ? "javascript" : name.substr(name.rfind('.') + 1));
}

}  // namespace

std::optional<Response> dashboard_file(const Request& request) {
  if (request.method != "GET" || request.path.empty()) return std::nullopt;
  const auto name = file_for(request.path);
  const auto bytes = find_embedded(embedded_web(), name);
  if (bytes.empty()) return std::nullopt;
  const auto tag = fmt::format("\"{}\"", to_hex(hash_of(bytes)));
  const bool cached = request.header("if-none-match") == tag;
  return Response{.status = cached ? 304U : 200U,
                  .text = std::string{cached ? "" : bytes},
                  .type = type_of(name),
                  .headers = {{"Cache-Control", "no-cache"},
                              {"Content-Security-Policy", std::string{content_policy}},
                              {"ETag", tag},
                              {"Referrer-Policy", "no-referrer"}}};
}

std::optional<Response> not_found_page(const Request& request) {
  if (request.method != "GET" || !has(request.header("accept"), "text/html")) return std::nullopt;
  // Its links are relative, like all others, so they climb out of the address's folders.
  std::string root = "./";
  for (auto depth = std::ranges::count(request.path, '/'); depth > 1; --depth) root += "../";
  return Response{
      .status = 404,
      .text = fmt::format(fmt::runtime(find_embedded(embedded_web(), "not-found.html")), root),
      .type = type_of("not-found.html"),
      .headers = {{"Content-Security-Policy", std::string{content_policy}}, {"Referrer-Policy", "no-referrer"}}};
}

}  // namespace redcause
