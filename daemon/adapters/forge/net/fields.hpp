// Reads other programs' JSON. A path is a JSON pointer; what is missing, null or of another sort reads as nothing.
#pragma once

#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "base/time.hpp"

namespace redcause {
namespace json = boost::json;
}

namespace redcause::bot {

const json::value& value_at(const json::value& from, std::string_view path);
/// A number gives its digits, since ids come as either.
std::string text_at(const json::value& from, std::string_view path);
/// Throws if it is empty: the answer is not what the API describes.
std::string required_at(const json::value& from, std::string_view path);
std::int64_t number_at(const json::value& from, std::string_view path);
bool is_true_at(const json::value& from, std::string_view path);
Time time_at(const json::value& from, std::string_view path);
const json::array& list_at(const json::value& from, std::string_view path);

/// The number that the text starts with, or 0.
std::int64_t leading_number(std::string_view text);
/// What follows the first `marker`, or nothing.
std::string_view after(std::string_view text, std::string_view marker);
/// Whether `word` is among the `words`, which spaces separate.
bool is_among(std::string_view word, std::string_view words);

}  // namespace redcause::bot
