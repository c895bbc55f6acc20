#include "report/failure_json.hpp"

namespace redcause {

boost::json::value or_null(std::string_view text) {
  return text.empty() ? boost::json::value{} : boost::json::value(text);
}

boost::json::value pr_or_null(std::int64_t pr) {
  return pr != 0 ? boost::json::value(pr) : boost::json::value{};
}

boost::json::object failure_json(const Failure& failure) {
  boost::json::object excerpt(3);
  excerpt["first"] = failure.excerpt.first;
  excerpt["last"] = failure.excerpt.last;
  excerpt["text"] = failure.excerpt.text;
  boost::json::object result(16);
  result["line"] = failure.line;
  result["text"] = failure.text;
  result["excerpt"] = std::move(excerpt);
  result["pattern"] = or_null(failure.pattern);
  result["kind"] = name_of(failure.kind);
  result["subject"] = or_null(failure.subject);
  result["message"] = or_null(failure.message);
  result["file"] = or_null(failure.file);
  result["step"] = or_null(failure.step);
  result["transient"] = failure.transient;
  result["signature"] = to_hex(failure.signature);
  return result;
}

}  // namespace redcause
