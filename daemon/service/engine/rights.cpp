#include "service/engine/rights.hpp"

#include <algorithm>
#include <array>

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/error.hpp"
#include "store/runs.hpp"
#include "verdict/merge_reports.hpp"

namespace redcause {
namespace {

std::optional<StoredRun> finished_run(Database& db, const Run& report) {
  const auto key = find_run(db, report.repo, report.id);
  auto stored = key ? load_run(db, *key) : std::nullopt;
  return stored && stored->run.conclusion ? std::move(stored) : std::nullopt;
}

auto result_of(const Run& run) {
  return std::tuple{run.conclusion,
                    run.lost,
                    run.cut_short,
                    run.commit,
                    run.job,
                    run.attempt,
                    run.pr,
                    run.base,
                    run.branch,
                    run.step,
                    run.runner,
                    run.url,
                    run.log.value_or(LogRef{}).content,
                    run.junit.value_or(LogRef{}).content};
}

bool is_member(const passwd& user, const std::string& name) {
  std::vector<char> room(std::size_t{64} << 10U);
  group entry{};
  group* known = nullptr;
  ::getgrnam_r(name.c_str(), &entry, room.data(), room.size(), &known);
  std::array<gid_t, 1024> groups{};
  auto count = static_cast<int>(groups.size());
  return known != nullptr && ::getgrouplist(user.pw_name, user.pw_gid, groups.data(), &count) >= 0 &&
         std::count(groups.begin(), groups.begin() + count, entry.gr_gid) > 0;
}

}  // namespace

bool is_among(uid_t user, const std::vector<std::string>& names) {
  if (names.empty()) return false;
  std::array<char, 4096> room{};
  passwd entry{};
  passwd* known = nullptr;
  ::getpwuid_r(user, &entry, room.data(), room.size(), &known);
  return std::ranges::any_of(names, [&](const std::string& name) {
    if (name == std::to_string(user)) return true;
    return known != nullptr && (name.starts_with('@') ? is_member(entry, name.substr(1)) : name == entry.pw_name);
  });
}

Trust trust_of_user(uid_t user, const Config& config) {
  if (user == 0 || user == ::geteuid()) return Trust::operator_;
  return is_among(user, config.trusted_users) ? Trust::forge : Trust::job;
}

bool is_finished(Database& db, const Run& report) {
  return finished_run(db, report).has_value();
}

void refuse_finished_run(Database& db, const Run& report) {
  if (is_finished(db, report)) throw Forbidden{"the run " + report.id + " has finished, and a job may not change it"};
}

void refuse_rewriting(Database& db, const PreparedEvent& event) {
  if (std::holds_alternative<OwnersFile>(event.fact)) throw Forbidden{"a job may not say who owns the code"};
  const auto* claim = std::get_if<Run>(&event.fact);
  auto stored = claim != nullptr ? finished_run(db, *claim) : std::nullopt;
  if (!stored) return;
  auto report = *claim;
  if (event.log) report.log = {event.log->content, event.log->bytes};
  if (event.junit) report.junit = {event.junit->content};
  add_report(stored->reports, std::move(report));
  if (result_of(merged(stored->reports)) != result_of(stored->run)) refuse_finished_run(db, *claim);
}

}  // namespace redcause
