#include "batch/switch_over.hpp"

#include <boost/json/serialize.hpp>

#include "report/failure_json.hpp"
#include "report/verdict_json.hpp"
#include "store/judgements.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// Compares verdicts inside the writer's transaction with those that are committed.
class Comparison {
public:
  Comparison(Database& before, Database& after, Staging& staging)
      : m_before{before}, m_after{after}, m_staging{staging}, m_verdicts{after} {}

  void add(RunKey run) {
    const auto before = load_verdict(m_before, run);
    const auto after = load_verdict(m_after, run);
    if (!before || !after) return;
    const auto was = before->decision.label;
    const bool moved = was != after->decision.label;
    std::set<std::string> patterns;
    count_unshared(*after, *before, &Tally::found, patterns);
    count_unshared(*before, *after, &Tally::lost, patterns);
    m_with_other_failures += patterns.empty() ? 0 : 1;
    if (!moved) return;

    ++m_moves[{was, after->decision.label}];
    for (const auto& pattern : patterns) ++m_patterns[pattern].verdicts;
    auto verdict = m_verdicts.json(load_run(m_after, run).value(), *after);
    verdict["was"] = name_of(was);
    m_staging.add_to_report(json::serialize(verdict));
  }

  [[nodiscard]] json::object summary() const {
    json::array moves, patterns;
    std::int64_t changed = 0;
    for (const auto& [move, runs] : m_moves) {
      moves.push_back(json::object{{"was", name_of(move.first)}, {"verdict", name_of(move.second)}, {"runs", runs}});
      changed += runs;
    }
    std::vector<std::pair<std::string, Tally>> tallies(m_patterns.begin(), m_patterns.end());
    std::ranges::sort(tallies, {}, [](const auto& entry) {
      return std::tuple{-entry.second.found, -entry.second.lost, std::string_view{entry.first}};
    });
    for (const auto& [id, tally] : tallies) {
      patterns.push_back(json::object{
          {"pattern", or_null(id)}, {"found", tally.found}, {"lost", tally.lost}, {"verdicts", tally.verdicts}});
    }
    return {{"verdicts_changed", changed},
            {"failures_changed", m_with_other_failures},
            {"verdicts", std::move(moves)},
            {"patterns", std::move(patterns)}};
  }

private:
  struct Tally {
    std::int64_t found = 0, lost = 0, verdicts = 0;
  };

  void count_unshared(const Verdict& in, const Verdict& other, std::int64_t Tally::* counter,
                      std::set<std::string>& patterns) {
    std::set<std::pair<std::string_view, Hash>> known;
    for (const auto& [failure, decision] : other.failures) known.emplace(failure.pattern, failure.signature);
    for (const auto& [failure, decision] : in.failures) {
      if (known.contains({failure.pattern, failure.signature})) continue;
      ++(m_patterns[failure.pattern].*counter);
      patterns.insert(failure.pattern);
    }
  }

  Database& m_before;
  Database& m_after;
  Staging& m_staging;
  VerdictWriter m_verdicts;
  std::map<std::pair<Label, Label>, std::int64_t> m_moves;
  std::map<std::string, Tally> m_patterns;
  std::int64_t m_with_other_failures = 0;
};

}  // namespace

bool store_scan(Database& db, StagedScan staged) {
  const auto log = staged.log.id;
  const auto row = load_log_row(db, log);
  if (!row || stamp_of(log, *row).stamp != staged.log.stamp) return false;
  if (!staged.scan) {
    set_label(db, log, staged.label);
    return true;
  }
  FrameWriter no_text;
  ScannedLog scanned{std::move(*staged.scan), no_text, staged.label};
  scanned.bytes = row->bytes;
  save_log(db, scanned, log);
  return true;
}

json::object switch_over(Writer& writer, Database& reader, Staging& staging, bool dry_run) {
  std::set<RunKey> runs;
  json::object summary;
  const auto apply = [&](Engine& engine) {
    bool hides_secrets = false;
    // A dry run has stored no pattern set, and judging compares labels only if there are several.
    if (dry_run) engine.db().run("INSERT OR IGNORE INTO pattern_sets VALUES (0, '[]')");
    staging.for_each([&](StagedScan staged) {
      const auto run = staged.run;
      // A run that has been merged into another is left for the next time.
      const bool rescanned = staged.scan && load_run(engine.db(), run);
      if (staged.scan && !rescanned) return;
      hides_secrets = hides_secrets || (rescanned && staged.hides_secrets);
      if (store_scan(engine.db(), std::move(staged)) && rescanned) runs.insert(run);
    });
    for (const auto run : runs) engine.facts().refresh(run);
    engine.facts().labels_changed();
    if (hides_secrets) erase_stream(engine.db());
  };
  writer.write_alone(apply, [&](Engine& engine, const Engine::Changes& changes) {
    const Transaction snapshot{reader};
    runs.insert(changes.verdicts.begin(), changes.verdicts.end());
    Comparison comparison{reader, engine.db(), staging};
    for (const auto run : runs) comparison.add(run);
    summary = comparison.summary();
    return !dry_run;
  });
  return summary;
}

}  // namespace redcause
