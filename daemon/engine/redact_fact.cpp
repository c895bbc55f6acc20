#include "engine/redact_fact.hpp"

#include "extract/junit.hpp"
#include "model/codec.hpp"
#include "model/secrets.hpp"

namespace redcause {
namespace {

std::string redacted_line(Matcher& matcher, std::string_view line) {
  return std::string{trim(redacted(matcher, line))};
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
  }
}

template <class Report>
void redact_report(Report& report, Matcher& matcher) {
  // Hardly any fact has a secret, so one look at all its fields comes first.
  std::string all;
  for_each_text(report, [&](std::string_view, const std::string& text) { all.append(text) += '\n'; });
  if (redacted(matcher, all) == all) return;
  for_each_text(report, [&](std::string_view field, std::string& text) {
    auto safe = redacted_line(matcher, text);
    const bool is_name = field != "url" && field != "step" && field != "runner" && field != "why";
    if (is_name && safe != text) safe += " #" + to_hex(hash_of(text)).substr(0, 6);
    text = std::move(safe);
  });
}

}  // namespace

void redact_fact(Fact& fact, const PatternCatalog& catalog) {
  thread_local Matchers matchers;
  std::visit([&](auto& report) { redact_report(report, *matchers.of(catalog.for_repo(report.repo))); }, fact);
}

void redact_messages(const SharedPatterns& patterns) {
  redact_messages_with(
      [matcher = std::make_shared<Matcher>(patterns)](std::string_view text) { return redacted_line(*matcher, text); });
}

}  // namespace redcause
