#include "views/links.hpp"

#include <fmt/core.h>

namespace redcause {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool plain = is_alnum(c) || has("/._-", {&c, 1});
    encoded += plain ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

Links::Links(std::string_view public_url, std::string_view repo, std::string_view key)
    : m_base{public_url.substr(0, public_url.find_last_not_of('/') + 1)}, m_repo{repo}, m_key{key} {}

std::string Links::log(const Run& run, LineNumber line) const {
  if (m_base.empty() || !run.log) return {};
  return page("log", "id", run.id) + (line > 0 ? fmt::format("#L{}", line) : "");
}

std::string Links::history(const Run& run, const Failure& failure) const {
  if (m_base.empty() || failure.nameless) return {};
  return page("failure", "signature", to_hex(failure.signature)) +
         (failure.kind == Kind::opaque ? "&run=" + percent_encoded(run.id) : "");
}

std::string Links::page(std::string_view view, std::string_view name, std::string_view value) const {
  if (m_base.empty()) return {};
  return fmt::format("{}/{}?repo={}&{}={}{}{}", m_base, view, percent_encoded(m_repo), name, percent_encoded(value),
                     m_key.empty() ? "" : "&key=", m_key);
}

}  // namespace redcause
