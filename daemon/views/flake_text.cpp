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
    return fixed.at("by").is_null()
               ? fmt::format("Fixed: by {} its job had passed often enough.", date_at(fixed, "time"))
               : fmt::format("Marked as fixed on {} by {}: {}.", date_at(fixed, "time"), text_at(fixed, "by"),
                             text_at(fixed, "why"));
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
  if (record.at("last_seen").is_null()) text += " No flake of a test with this name is known.";
  if (record.at("fixed").is_null() && !record.at("passes").is_null()) {
    text +=
        number("passes") < number("passes_needed")
            ? fmt::format(" Its job has passed {} since it last failed, and {} passes that run it would show a fix.",
                          counted(number("passes"), "time"), number("passes_needed"))
            : " Its job has passed often enough since, but did not run it, so that shows no fix.";
  }
  if (const auto* excused = record.if_contains("excused"); excused != nullptr && !excused->is_null()) {
    text += fmt::format(
        " Ruling {} excuses its failure for any change until {}, unless it is withdrawn or the test is marked as "
        "fixed.",
        text_at(*excused, "ruling"), date_at(*excused, "expires_at"));
  }
  return text;
}

}  // namespace redcause
