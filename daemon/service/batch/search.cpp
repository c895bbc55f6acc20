#include "service/batch/search.hpp"

#include <ranges>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "scan/match/line_scanner.hpp"
#include "service/batch/literal_search.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::size_t max_regex_bytes = 8192;
constexpr std::size_t max_lines_shown = 5;
constexpr std::size_t max_jobs_listed = 1000;

/// A run whose log has the regex.
struct Hit {
  Time time = 0;
  std::string repo, id, job;
  bool failed = false;
  std::int64_t count = 0;
  json::object object;

  bool operator<(const Hit& other) const {
    return std::tie(time, repo, id) < std::tie(other.time, other.repo, other.id);
  }
};

struct Found {
  std::vector<Hit> hits;
  std::int64_t searched = 0, pruned = 0, incomplete = 0;
};

class Searcher final : private LineScanner::Sink {
public:
  Searcher(Database& db, const SharedPatterns& regex) : m_db{db}, m_matcher{regex}, m_literals{{(*regex)[0].regex}} {}
  Searcher(const Searcher&) = delete;
  Searcher& operator=(const Searcher&) = delete;
  ~Searcher() = default;

  void search(const StoredRun& stored, Found& to) {
    const auto& run = stored.run;
    if (!run.log) return;
    const auto bytes = stored_bytes(m_db, run.log->id);
    ++(bytes == run.log->bytes ? to.searched : bytes > 0 ? to.incomplete : to.pruned);
    m_count = m_last = 0;
    m_literals.for_each_frame(m_db, run.log->id, [&](LineNumber first, std::string_view text) {
      m_offset = first - 1;
      LineScanner scanner{m_matcher, Depth::everything, *this};
      scanner.feed(text);
      scanner.finish();
      return true;
    });
    if (m_count == 0) return;
    auto object = run_json(stored);
    object["count"] = m_count;
    object["lines"] = std::exchange(m_lines, {});
    to.hits.push_back({stored.facts.time, run.repo, run.id, run.job, run.failed(), m_count, std::move(object)});
  }

private:
  void on_line(const Line& line, std::span<const PatternIndex> /*suspects*/) override {
    const auto& regex = m_matcher.compiled(0).regex;
    const auto number = m_offset + line.number;
    const bool has_tag = line.tagged.size() != line.text.size();
    if (number == m_last || !(regex.matches(line.text) || (has_tag && regex.matches(line.tagged)))) return;
    m_last = number;
    ++m_count;
    if (m_lines.size() < max_lines_shown)
      m_lines.push_back(json::object{{"line", number}, {"text", printable(line.tagged)}});
  }
  [[nodiscard]] bool wants_every_line() const override { return false; }

  Database& m_db;
  Matcher m_matcher;
  LiteralSearch m_literals;
  LineNumber m_offset = 0, m_last = 0;
  std::int64_t m_count = 0;
  json::array m_lines;
};

/// Sums up the hits, in memory that does not grow with their number.
class Summary {
public:
  explicit Summary(std::size_t limit) : m_limit{limit} {}

  void add(Found found) {
    m_logs.searched += found.searched;
    m_logs.pruned += found.pruned;
    m_logs.incomplete += found.incomplete;
    for (auto& hit : found.hits) {
      ++m_runs;
      m_lines += hit.count;
      auto& job = m_jobs[{hit.repo, hit.job}];
      job = {job.runs + 1, job.failed + (hit.failed ? 1 : 0), std::min(job.first, hit.time),
             std::max(job.last, hit.time)};
      if (!m_first || hit < *m_first) m_first = hit;
      m_latest.insert(std::move(hit));
      if (m_latest.size() > m_limit) m_latest.erase(m_latest.begin());
    }
  }

  [[nodiscard]] json::object answer() const {
    json::array hits;
    std::ranges::transform(m_latest | std::views::reverse, std::back_inserter(hits), std::mem_fn(&Hit::object));
    return {{"runs", m_runs},
            {"lines", m_lines},
            {"first", m_first ? json::value(m_first->object) : json::value{}},
            {"last", hits.empty() ? json::value{} : hits.front()},
            {"jobs", jobs()},
            {"sightings", hits},
            {"logs", json::object{
                         {"searched", m_logs.searched}, {"pruned", m_logs.pruned}, {"incomplete", m_logs.incomplete}}}};
  }

private:
  struct Job {
    std::int64_t runs = 0, failed = 0;
    Time first = INT64_MAX, last = INT64_MIN;
  };

  [[nodiscard]] json::array jobs() const {
    std::vector<std::pair<std::pair<std::string, std::string>, Job>> ranked(m_jobs.begin(), m_jobs.end());
    std::ranges::sort(ranked, {},
                      [](const auto& entry) { return std::pair{-entry.second.runs, std::tie(entry.first)}; });
    ranked.resize(std::min(ranked.size(), max_jobs_listed));
    json::array all;
    for (const auto& [name, job] : ranked) {
      all.push_back(json::object{{"repo", name.first},
                                 {"job", name.second},
                                 {"runs", job.runs},
                                 {"failed", job.failed},
                                 {"first_seen", time_or_null(job.first)},
                                 {"last_seen", time_or_null(job.last)}});
    }
    return all;
  }

  std::size_t m_limit;
  Found m_logs;
  std::int64_t m_runs = 0, m_lines = 0;
  std::optional<Hit> m_first;
  std::set<Hit> m_latest;
  std::map<std::pair<std::string, std::string>, Job> m_jobs;
};

}  // namespace

json::object search_logs(Database& db, const std::string& regex, const RunWalk& walk, std::size_t limit) {
  if (regex.size() > max_regex_bytes)
    throw InputError{fmt::format("a regex may have at most {} bytes", max_regex_bytes)};
  if (const auto error = Regex{regex}.error(); !error.empty()) throw InputError{"the regex is not valid: " + error};
  const auto patterns = std::make_shared<const PatternSet>(std::vector<Pattern>{{.regex = regex}});
  const auto make_searcher = [&](Database& own) {
    return std::bind_front(&Searcher::search, std::make_shared<Searcher>(own, patterns));
  };
  Summary summary{limit};
  walk_runs<Found>(db, walk, make_searcher, [&](Found found) { summary.add(std::move(found)); });
  return summary.answer();
}

}  // namespace redcause
