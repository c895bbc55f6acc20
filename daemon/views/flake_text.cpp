#include "views/flake_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

std::string text_at(const json::value& object, std::string_view name) {
  const auto* text = object.at(name).if_string();
  return text != nullptr ? printable(*text, 200) : "";
}

std::string date_at(const json::value& object, std::string_view name) {
  return text_at(object, name).substr(0, 10);
}

std::string state_sentence(const json::object& record) {
  if (const auto& quarantine = record.at("quarantine"); !quarantine.is_null()) {
    return fmt::format("{} until it is fixed, or until {}, by ruling {} of {}: {}.",
                       quarantine.at("waiting").as_bool() ? "Waiting for a place in quarantine" : "In quarantine",
                       date_at(quarantine, "expires_at"), text_at(quarantine, "ruling"), text_at(quarantine, "by"),
                       text_at(quarantine, "why"));
  }
  if (const auto& fixed = record.at("fixed"); !fixed.is_null()) {
    return fixed.at("by").is_null() ? fmt::format("Fixed: by {} it had passed often enough.", date_at(fixed, "time"))
                                    : fmt::format("Marked as fixed on {} by {}: {}.", date_at(fixed, "time"),
                                                  text_at(fixed, "by"), text_at(fixed, "why"));
  }
  const auto& since = record.at("since");
  if (since.is_null()) return "Flaky.";
  return fmt::format("{} since {}.", record.at("state") == "back" ? "Back again after a fix," : "Flaky",
                     date_at(since, "time"));
}

}  // namespace

std::string flake_summary(const json::object& record) {
  const auto number = [&](std::string_view name) { return record.at(name).to_number<std::int64_t>(); };
  auto text = fmt::format("{} Lately it cost {} and {}, and the trend is {}.", state_sentence(record),
                          counted(number("runs"), "run"), counted(number("minutes"), "minute"),
                          std::string_view{record.at("trend").as_string()});
  if (record.at("fixed").is_null() && !record.at("passes").is_null()) {
    text += fmt::format(" Its job has passed {} of the {} times in a row that would show a fix.", number("passes"),
                        number("passes_needed"));
  }
  return text;
}

}  // namespace redcause
