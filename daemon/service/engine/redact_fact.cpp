#include "service/engine/redact_fact.hpp"

#include "base/codec.hpp"
#include "base/secrets.hpp"
#include "scan/extract/junit.hpp"

namespace redcause {
namespace {

std::string redacted_line(Matcher& matcher, std::string_view line) {
  return std::string{trim(redacted(matcher, line))};
}

/// A forge may require "WORKFLOW / JOB" by its last part, so that is redacted as it would be alone.
std::string redacted_in_parts(Matcher& matcher, std::string_view name) {
  const auto last = name.rfind(" / ");
  if (last == std::string_view::npos) return redacted_name(matcher, name);
  return redacted_name(matcher, name.substr(0, last)) + " / " + redacted_name(matcher, name.substr(last + 3));
}

bool is_free_text(std::string_view field) {
  return field == "url" || field == "step" || field == "runner" || field == "why";
}

void redact_packed_field(json::value& value, std::string_view field, Matcher& matcher) {
  if (auto* text = value.if_string()) {
    if (is_free_text(field)) *text = redacted_line(matcher, *text);
    if (field == "job" || field == "required_jobs") *text = redacted_in_parts(matcher, *text);
  } else if (auto* array = value.if_array()) {
    for (auto& item : *array) redact_packed_field(item, field, matcher);
  } else if (auto* object = value.if_object()) {
    for (auto& member : *object) redact_packed_field(member.value(), member.key(), matcher);
  }
}

template <class Report, class Visit>
void for_each_text(Report& report, Visit visit) {
  for_each_member<Report>([&](auto member) {
    auto& field = report.*member.pointer;
    if constexpr (std::is_same_v<decltype(field), std::string&>) {
      if (!field.empty()) visit(member.name, field);
    }
  });
  if constexpr (std::is_same_v<Report, Run>) {
    for (auto& alias : report.aliases) visit("id", alias);
    if (!report.experiments) return;
    for (auto& result : report.experiments->results) visit("why", result.doubt);
  } else if constexpr (std::is_same_v<Report, Change>) {
    if (!report.required_jobs) return;
    for (auto& job : *report.required_jobs) visit("job", job);
  }
}

template <class Report>
void redact_report(Report& report, Matcher& matcher) {
  // Hardly any fact has a secret, so one look at all its fields comes first.
  std::string all;
  for_each_text(report, [&](std::string_view, const std::string& text) { all.append(text) += '\n'; });
  if (redacted(matcher, all) == all) return;
  for_each_text(report, [&](std::string_view field, std::string& text) {
    text = is_free_text(field) ? redacted_line(matcher, text) : redacted_in_parts(matcher, text);
  });
}

}  // namespace

void redact_fact(Fact& fact, const PatternCatalog& catalog) {
  // A line such as "/auth/password @acme/security" would lose its owner.
  if (std::holds_alternative<OwnersFile>(fact)) return;
  thread_local Matchers matchers;
  std::visit([&](auto& report) { redact_report(report, *matchers.of(catalog.for_repo(report.repo))); }, fact);
}

void redact_packed_facts(json::value& value, Matcher& matcher) {
  redact_packed_field(value, {}, matcher);
}

void redact_messages(const SharedPatterns& patterns) {
  redact_messages_with(
      [matcher = std::make_shared<Matcher>(patterns)](std::string_view text) { return redacted_line(*matcher, text); });
}

}  // namespace redcause
