#include "verdict/merge_reports.hpp"

#include <algorithm>
#include <tuple>

#include "base/codec.hpp"
#include "base/sorted.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_reports = 32;

template <class Report>
std::string content(const Report& report) {
  return pack(report);
}

std::string content(Run report) {
  if (report.log) report.log->id = 0;
  if (report.junit) report.junit->id = 0;
  return pack(report);
}

auto rank(const Commit& commit) {
  // A commit that several trunks share belongs to the main one.
  return std::tuple{commit.source, commit.branch == "main" || commit.branch == "master", !commit.parent.empty()};
}

auto rank(const Change& change) {
  return std::tuple{change.source, change.time, change.state};
}

auto rank(const Run& run) {
  return std::tuple{is_trusted(run.source),       run.ended(), run.conclusion.has_value(), run.source, run.conclusion,
                    run.log ? run.log->bytes : -1};
}

auto rank(const Ruling& ruling) {
  return std::tuple{ruling.source, ruling.time, ruling.withdrawn};
}

template <class T>
bool is_missing(const T& field) {
  if constexpr (requires { field.has_value(); }) {
    return !field.has_value();
  } else {
    return field == T{};
  }
}

template <class Report, class... Fields>
void fill(Report& to, const Report& from, Fields... fields) {
  ((is_missing(to.*fields) ? void(to.*fields = from.*fields) : void()), ...);
}

bool has_trusted_output(const std::vector<Run>& reports) {
  const auto has = [&](bool trusted, std::optional<LogRef> Run::* output) {
    return std::ranges::any_of(reports,
                               [&](const Run& one) { return is_trusted(one.source) == trusted && one.*output; });
  };
  // JUnit reports leave out what is not a test, so they do not stand in for a log that a job has sent.
  return has(true, &Run::log) || (has(true, &Run::junit) && !has(false, &Run::log));
}

}  // namespace

template <class Report>
bool add_report(std::vector<Report>& reports, Report report) {
  if constexpr (!std::is_same_v<Report, Run>) {
    // A job's report is ignored once there is a trusted one, so keeping it would only slow down reading.
    if (!reports.empty() && is_trusted(reports.front().source) != is_trusted(report.source)) {
      if (!is_trusted(report.source)) return false;
      reports.clear();
    }
  }
  std::string own;
  auto place = reports.begin();
  for (; place != reports.end() && rank(*place) >= rank(report); ++place) {
    if (rank(*place) > rank(report)) continue;
    if (own.empty()) own = content(report);
    const auto other = content(*place);
    if (other == own) return false;
    if (other < own) break;
  }
  if (place - reports.begin() >= std::ptrdiff_t{max_reports}) return false;
  reports.insert(place, std::move(report));
  reports.resize(std::min(reports.size(), max_reports));
  return true;
}

template bool add_report(std::vector<Commit>&, Commit);
template bool add_report(std::vector<Change>&, Change);
template bool add_report(std::vector<Run>&, Run);
template bool add_report(std::vector<Ruling>&, Ruling);

Commit merged(const std::vector<Commit>& reports) {
  auto result = reports.front();
  for (const auto& other : reports) {
    fill(result, other, &Commit::parent, &Commit::pr, &Commit::reverts, &Commit::author, &Commit::files);
  }
  return result;
}

Change merged(const std::vector<Change>& reports) {
  auto result = reports.front();
  for (const auto& other : reports) {
    fill(result, other, &Change::state, &Change::branch, &Change::author, &Change::files, &Change::parent_pr,
         &Change::patch_id, &Change::required_jobs);
    // A later report only changes the state. The head was pushed at the first.
    result.time = std::min(result.time, other.time);
  }
  return result;
}

Run merged(const std::vector<Run>& reports) {
  auto result = reports.front();
  result.experiments.reset();
  const bool needs_output = !has_trusted_output(reports);
  for (const auto& other : reports) {
    if (needs_output || is_trusted(other.source)) fill(result, other, &Run::log, &Run::junit);
    if (other.experiments && !result.experiments) result.experiments.emplace(*other.experiments).source = other.source;
    fill(result, other, &Run::step, &Run::runner, &Run::cut_short);
    if (is_trusted(other.source) == is_trusted(reports.front().source)) {
      fill(result, other, &Run::attempt, &Run::pr, &Run::base, &Run::branch, &Run::started_at, &Run::finished_at,
           &Run::required, &Run::summary, &Run::external, &Run::url);
    } else if (!result.ended() && other.ended()) {
      // The job has ended and the forge has yet to say so.
      fill(result, other, &Run::conclusion, &Run::lost, &Run::finished_at);
      result.source = other.source;
    }
  }
  // Every other id that a trusted report gives is an alias.
  result.aliases.clear();
  for (const auto& other : reports) {
    result.aliases.push_back(other.id);
    if (is_trusted(other.source))
      result.aliases.insert(result.aliases.end(), other.aliases.begin(), other.aliases.end());
  }
  std::erase(result.aliases, result.id);
  sort_without_repeats(result.aliases);
  result.attempt = std::max<std::int64_t>(result.attempt, 1);
  return result;
}

Ruling merged(const std::vector<Ruling>& reports) {
  return reports.front();
}

bool has_unconfirmed_output(const Run& run, const std::vector<Run>& reports) {
  return is_trusted(run.source) && (run.log || run.junit) && !has_trusted_output(reports);
}

bool counts_in_history(const Run& run, const std::vector<Run>& reports) {
  return is_trusted(run.source) && run.ended() && !(run.failed() && has_unconfirmed_output(run, reports));
}

}  // namespace redcause
