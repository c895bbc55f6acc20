#include "views/failure_json.hpp"

namespace redcause {

boost::json::value or_null(std::string_view text) {
  return text.empty() ? boost::json::value{} : boost::json::value(text);
}

boost::json::value pr_or_null(std::int64_t pr) {
  return pr != 0 ? boost::json::value(pr) : boost::json::value{};
}

std::string signature_text(const Failure& failure) {
  return to_hex(failure.details != 0 ? failure.details : failure.signature);
}

boost::json::object failure_json(const Failure& failure, const boost::json::storage_ptr& memory) {
  boost::json::object excerpt(3, memory);
  excerpt["first"] = failure.excerpt.first;
  excerpt["last"] = failure.excerpt.last;
  excerpt["text"] = failure.excerpt.text;
  boost::json::object result(16, memory);
  const auto set_or_null = [&](std::string_view key, std::string_view text) {
    auto& value = result[key];
    if (!text.empty()) value = text;
  };
  result["line"] = failure.line;
  result["text"] = failure.text;
  result["excerpt"] = std::move(excerpt);
  set_or_null("pattern", failure.pattern);
  result["kind"] = name_of(failure.kind);
  set_or_null("subject", failure.subject);
  set_or_null("message", failure.message);
  set_or_null("file", failure.file);
  set_or_null("step", failure.step);
  set_or_null("stream", failure.stream);
  set_or_null("suite", failure.suite);
  result["transient"] = failure.transient;
  result["signature"] = signature_text(failure);
  result["identity"] = to_hex(failure.signature);
  return result;
}

}  // namespace redcause
