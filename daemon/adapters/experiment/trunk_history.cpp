#include "adapters/experiment/trunk_history.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr int commits_read = 41;
constexpr std::size_t max_jobs_compared = 3;
constexpr std::int64_t max_log_lines = 500'000;

std::string text_of(const json::value& object, std::string_view name) {
  const auto* text = object.at(name).if_string();
  return text != nullptr ? std::string{*text} : "";
}

class TrunkReader {
public:
  TrunkReader(Client& client, std::string repo, const std::string& base)
      : m_client{client},
        m_repo{std::move(repo)},
        m_trunk(get("/v1/trunk", {{"at", base}, {"limit", std::to_string(commits_read)}})) {
    const auto is_base = [&](const json::value& commit) { return text_of(commit, "sha") == base; };
    m_base = std::ranges::find_if(commits(), is_base) - commits().begin();
  }

  /// The jobs of the windows that hold this failure.
  [[nodiscard]] std::vector<std::string> jobs_with(const Failure& failure) const {
    std::vector<std::string> jobs;
    for (const auto& window : m_trunk.at("windows").as_array()) {
      if (text_of(window, "identity") != to_hex(failure.signature)) continue;
      for (const auto& job : window.at("jobs").as_array()) jobs.emplace_back(job.as_string());
    }
    return jobs;
  }

  /// The commits, and that job's nearest result on each side of the base.
  std::vector<Event> events_for(const std::string& job) {
    std::vector<Event> events;
    std::string parent;
    for (const auto& commit : commits() | std::views::reverse) {
      auto sha = text_of(commit, "sha");
      events.push_back({Commit{m_repo, branch(), sha, parent, parse_time(text_of(commit, "time")).value_or(1)}});
      parent = std::move(sha);
    }
    if (add_result(m_base, job, events)) return events;
    for (const int step : {1, -1}) {
      for (auto at = m_base + step; at >= 0 && at < std::ssize(commits()) && !add_result(at, job, events);) at += step;
    }
    return events;
  }

private:
  [[nodiscard]] const json::array& commits() const { return m_trunk.at("commits").as_array(); }
  [[nodiscard]] std::string branch() const { return text_of(m_trunk, "branch"); }

  json::value get(std::string path, Parameters query) {
    query["repo"] = m_repo;
    return m_client.call({.path = std::move(path), .query = std::move(query)}).json;
  }

  /// Returns whether the job has a result at that commit.
  bool add_result(std::ptrdiff_t index, const std::string& job, std::vector<Event>& events) {
    const auto& commit = commits().at(static_cast<std::size_t>(index));
    const auto& results = commit.at("runs").as_array();
    const auto* result = std::ranges::find(results, job, [](const json::value& run) { return text_of(run, "job"); });
    if (result == results.end()) return false;
    const auto id = text_of(*result, "run");
    const auto run = get("/v1/run", {{"id", id}});
    const auto conclusion = enum_named<Conclusion>(text_of(run, "conclusion"));
    if (conclusion != Conclusion::success && conclusion != Conclusion::failure) return false;
    // A run that flaked does not show that trunk is broken.
    const bool is_witness = conclusion == Conclusion::failure && text_of(*result, "result") != name_of(Label::flaky);
    events.push_back({.fact = Run{.repo = m_repo,
                                  .id = id,
                                  .job = job,
                                  .commit = text_of(commit, "sha"),
                                  .branch = branch(),
                                  .finished_at = parse_time(text_of(run, "time")).value_or(0),
                                  .conclusion = conclusion,
                                  .source = enum_named<Trust>(text_of(run, "source")).value_or(Trust::job)},
                      .log = is_witness ? log_of(id) : std::nullopt});
    return true;
  }

  std::optional<std::string> log_of(const std::string& id) {
    std::string log;
    for (std::int64_t from = 1, total = 1; from <= total; from += max_page_items) {
      const auto page =
          get("/v1/lines", {{"id", id}, {"from", std::to_string(from)}, {"limit", std::to_string(max_page_items)}});
      total = page.at("total").as_int64();
      if (total > max_log_lines || page.at("missing") != 0) return std::nullopt;
      for (const auto& line : page.at("lines").as_array())
        log.append(line.at(0).as_string()).append(line.at(1).as_string()) += '\n';
    }
    return log;
  }

  Client& m_client;
  std::string m_repo;
  json::value m_trunk;
  std::ptrdiff_t m_base = 0;  // Among the commits, of which the newest is first.
};

}  // namespace

std::optional<json::object> proof_from_history(Client& client, const std::string& repo, const std::string& base,
                                               const Trial& failed, const LocalJudge& judge) try {
  TrunkReader trunk{client, repo, base};
  const auto jobs = trunk.jobs_with(failed.failures.front());
  for (const auto& job : jobs | std::views::take(max_jobs_compared)) {
    auto verdict = judge.with_history(failed.log, trunk.events_for(job), job);
    if (is_proven_innocent(verdict)) return verdict;
  }
  return std::nullopt;
} catch (const NotFound&) {
  return std::nullopt;
}

}  // namespace redcause
