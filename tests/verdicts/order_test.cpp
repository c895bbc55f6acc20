#include <algorithm>
#include <random>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "verdicts/history.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

/// A small project in which everything collides: few tests, authors and jobs, and facts that contradict each other.
class RandomHistory {
public:
  explicit RandomHistory(unsigned seed) : m_random{seed} {
    for (int number = 1; number <= commits; ++number) add_commit(number);
    for (int pr = 1; pr <= pulls; ++pr) add_pull(pr);
  }

  [[nodiscard]] std::string in_order() const { return join(m_events, ""); }
  std::string shuffled_with_repeats() {
    auto events = m_events;
    std::ranges::sample(m_events, std::back_inserter(events), 30, m_random);
    std::ranges::shuffle(events, m_random);
    return join(events, "");
  }

private:
  static constexpr int commits = 16;
  static constexpr int pulls = 14;

  int up_to(int most) { return std::uniform_int_distribution{1, most}(m_random); }
  bool one_in(int cases) { return up_to(cases) == 1; }
  json::array files() { return {one_in(6) ? "io.py" : fmt::format("lib/part{}.py", up_to(9))}; }

  std::string log_at(int base) {
    std::string log = base % 7 > 3 ? failed_test(fmt::format("test_broken_{}", base / 7)) : "";
    if (one_in(5)) log += failed_test(fmt::format("test_flaky_{}", up_to(3)));
    if (one_in(15)) log += "curl: (6) Could not resolve host: cache.example.com\n";
    if (one_in(15)) log += "the gizmo is askew\n";
    return log;
  }

  void add_runs(const std::string& prefix, const std::function<std::string(const json::object&)>& make_run) {
    for (const auto* job : {"linux / test 1/2", "linux / test 2/2", "mac / test"}) {
      for (int attempt = 1; !one_in(attempt == 1 ? 5 : 1 + up_to(2) / 2) && attempt <= 3; ++attempt) {
        const auto id = fmt::format("{}-{}-{}", prefix, job, attempt);
        json::object fields{{"id", id}, {"job", job}, {"attempt", attempt}};
        if (one_in(12)) fields["conclusion"] = one_in(2) ? "cancelled" : "timed_out";
        if (one_in(12)) fields["log"] = nullptr;
        if (one_in(12)) fields["base"] = nullptr;
        if (one_in(12)) fields.insert({{"started_at", nullptr}, {"finished_at", nullptr}});
        if (one_in(12)) fields["source"] = "job";
        m_events.push_back(make_run(fields));
        if (!one_in(8)) continue;
        fields["source"] = "forge";
        if (one_in(2)) fields["conclusion"] = nullptr;
        if (one_in(2)) fields["id"] = id + "-alias";
        fields["aliases"] = json::array{id};
        m_events.push_back(make_run(fields));
      }
    }
  }

  void add_commit(int number) {
    json::object fields{{"files", files()}};
    if (one_in(3)) fields["pr"] = up_to(pulls);
    if (one_in(6)) fields["reverts"] = fmt::format("c{}", up_to(number));
    if (one_in(14)) fields["parent"] = fmt::format("c{}", up_to(commits));
    if (!one_in(20)) m_events.push_back(commit(number, fields));
    if (one_in(10)) m_events.push_back(commit(number, {{"branch", one_in(2) ? "release" : "main"}}));
    add_runs(fmt::format("t{}", number),
             [&](const json::object& own) { return trunk_run(number, log_at(number), own); });
  }

  void add_pull(int pr) {
    json::object fields{{"files", files()}, {"author", fmt::format("user{}", up_to(10))}};
    if (one_in(5)) fields["parent_pr"] = up_to(pulls);
    if (one_in(5)) fields["patch_id"] = "shared";
    if (!one_in(8)) m_events.push_back(change(pr, fields));
    const int base = up_to(commits);
    const bool by_branch = one_in(6);
    add_runs(fmt::format("p{}", pr), [&](json::object own) {
      if (by_branch) own.insert({{"pr", nullptr}, {"branch", "feature"}});
      return pull_run(pr, base, log_at(base), own);
    });
  }

  std::mt19937 m_random;
  std::vector<std::string> m_events;
};

std::vector<std::string> conclusions(const Sandbox& box, const std::string& store) {
  std::vector<std::string> all;
  for (const auto& row :
       box.run(fmt::format("redcause verdicts --json --db {0}; redcause windows --json --db {0}", store)).rows()) {
    all.push_back(json::serialize(row));
  }
  std::ranges::sort(all);
  return all;
}

TEST_CASE("Judging event by event, in any order, ends where a rebuild from nothing does") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  const Sandbox box;
  RandomHistory history{seed};
  box.write("ordered.jsonl", history.in_order());
  box.write("shuffled.jsonl", history.shuffled_with_repeats());
  // Any change of settings makes the engine start from nothing. This one matches no job.
  box.write("other.toml", "[[family]]\njobs = ['none']\n");
  REQUIRE(box.run("redcause import --db rebuilt.db ordered.jsonl && redcause import --db rebuilt.db --config "
                  "other.toml /dev/null"
                  " && redcause import --db stepwise.db --emit shuffled.jsonl")
              .status == 0);

  const auto rebuilt = conclusions(box, "rebuilt.db");
  const auto stepwise = conclusions(box, "stepwise.db");
  REQUIRE(rebuilt.size() > 20);
  REQUIRE(stepwise.size() == rebuilt.size());
  for (std::size_t i = 0; i < rebuilt.size(); ++i) REQUIRE(stepwise[i] == rebuilt[i]);
}

}  // namespace
}  // namespace redcause::test
