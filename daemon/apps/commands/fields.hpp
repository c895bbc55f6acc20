// Reads the API's answers for a terminal.
#pragma once

#include <boost/json/object.hpp>

#include "service/api/http.hpp"

namespace redcause {

/// A string or a number as text; empty if it is null or missing.
std::string field(const boost::json::object& object, std::string_view name);
/// A commit id, shortened.
std::string sha_field(const boost::json::object& object, std::string_view name);
/// "2026-03-02 09:12", in UTC.
std::string time_field(const boost::json::object& object, std::string_view name);
/// Its `owners`, with spaces between.
std::string owners_field(const boost::json::object& object);
/// A failure's subject and message, or else its line.
std::string failure_title(const boost::json::object& failure, std::size_t limit = 160);
/// A verdict's name in its colour, padded to one width.
std::string verdict_label(std::string_view verdict);
/// The run's job, its PR or branch, and its commit.
std::string run_title(const boost::json::object& run);

void print_json(const boost::json::value& value);

/// Leaves out parameters that are empty or "0".
HttpRequest get(std::string path, Parameters query);

}  // namespace redcause
