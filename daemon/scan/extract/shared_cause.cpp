#include "scan/extract/shared_cause.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include <fmt/core.h>

#include "base/text.hpp"
#include "scan/extract/identity.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_files_named = 3;

std::string_view first_group(const Regex& regex, std::string_view text) {
  if (!regex.matches(text)) return {};
  const auto groups = regex.groups(text);
  const auto found = std::find_if(groups.begin() + 1, groups.end(), [](auto group) { return !group.empty(); });
  return found == groups.end() ? "" : *found;
}

std::string_view missing_header(const Failure& failure) {
  thread_local const Regex header{
      R"(^(\S+): No such file or directory|^'([^']+)' file not found|Cannot open include file: '([^']+)')"};
  return failure.kind == Kind::compile ? first_group(header, failure.message) : "";
}

/// Only names that mean the same in every file. A relative import is known by its last part.
std::string_view missing_name(const Failure& failure) {
  thread_local const Regex name{
      R"((?:No module named|cannot import name|[Cc]annot find module|Can't resolve|no such module|Unresolved reference:?)"
      R"(|unresolved import|undeclared (?:crate or module|type)|has no exported member(?: named)?|no member named)"
      R"(|unknown type name|implicit declaration of function|call to undeclared function|undefined reference to)"
      R"(|type or namespace name|no required module provides package|cannot find symbol: class|undefined:))"
      R"( (?:['"`]|‘)?(?:\.\.?/(?:[\w.-]+/)*)?([\w@][\w@/.:-]*)|^package (\S+) does not exist)"};
  // A test that ran is a failure of its own, unlike a file of tests that could not be loaded.
  const bool is_a_file = !has(failure.subject, "::") && !has(failure.subject, " > ") && has(failure.subject, "/");
  const bool is_built = failure.kind == Kind::compile || failure.kind == Kind::link || failure.kind == Kind::dependency;
  return is_built || (failure.kind == Kind::test && is_a_file) ? first_group(name, failure.message) : "";
}

std::string also_in(const std::vector<Failure*>& members) {
  std::vector<std::string> files;
  std::set<std::string_view> seen{members.front()->subject};
  for (const auto* member : members) {
    if (seen.insert(member->subject).second && files.size() < max_files_named) files.push_back(member->subject);
  }
  const auto more = std::ssize(seen) - 1 - std::ssize(files);
  if (files.empty()) return {};
  return fmt::format(" (also in {}{})", join(files, ", "), more > 0 ? " and " + counted(more, "more file") : "");
}

}  // namespace

void join_shared_causes(std::vector<Failure>& failures) {
  std::map<Hash, std::vector<Failure*>> causes;
  for (auto& failure : failures) {
    if (failure.tier != Tier::cause || failure.nameless) continue;
    const auto header = missing_header(failure);
    const auto name = header.empty() ? missing_name(failure) : header;
    if (!name.empty())
      causes[hash_of(name, hash_of(name_of(failure.kind), hash_of(failure.stream)))].push_back(&failure);
  }

  std::vector<bool> joined(failures.size());
  for (const auto& [cause, members] : causes) {
    auto& first = *members.front();
    // A missing header stops a parallel build at once, so chance decides which files get to report it.
    const bool any_file_will_do = !missing_header(first).empty();
    if (members.size() == 1 && !any_file_will_do) continue;
    std::uint64_t files = 0;  // Unsigned, since the sum wraps.
    for (const auto* member : members) {
      if (!any_file_will_do) files += static_cast<std::uint64_t>(member->details);
      joined[static_cast<std::size_t>(member - failures.data())] = member != &first;
    }
    const auto& least = **std::ranges::min_element(members, {}, &Failure::subject);
    first.former_signature = least.former_signature != 0 ? least.former_signature : least.signature;
    first.signature = first.variant = cause;
    const auto values = static_cast<Hash>(static_cast<std::uint64_t>(cause) + (2 * files));
    first.details = marked_as_partial(details_of(cause, values), are_partial(first.details));
    first.message += also_in(members);
  }
  std::vector<Failure> kept;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    if (!joined[i]) kept.push_back(std::move(failures[i]));
  }
  failures = std::move(kept);
}

}  // namespace redcause
