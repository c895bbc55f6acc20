#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/intake/intake.hpp"
#include "adapters/forge/intake/unread.hpp"

namespace redcause::bot {
namespace {

/// Each poll looks back this much further, since clocks differ and a forge's lists lag.
constexpr Time overlap = 10 * minute;
/// How far back to look, now and then, for a pipeline that was run again while nobody was looking.
constexpr Time sweep_reach = 3 * day;

constexpr std::size_t max_listed = 1000;

struct Cursor {
  Time earliest = 0;
  Time polled_at = 0;
  Time swept_at = 0;
};
BOOST_DESCRIBE_STRUCT(Cursor, (), (earliest, polled_at, swept_at))

void add_period(Repo& repo, Time from, Time until, Rank rank) {
  repo.state.add({Task::Kind::period, fmt::format("{} {}", from, until), rank});
}

/// On the hour, so that one poll asks what the last did, and the forge can answer "not modified".
Time rounded(Time time) {
  return (time - overlap) / hour * hour;
}

std::set<std::string> open_heads(Repo& repo) {
  std::set<std::string> heads;
  for (const auto& name : repo.state.names("pull")) {
    const auto pull = repo.state.load<PullRecord>(PullRecord::key(leading_number(name))).pull;
    if (pull.state == PullState::open) heads.insert(pull.head);
  }
  return heads;
}

}  // namespace

bool notice(Repo& repo, std::vector<Pipeline> pipelines, const std::string& commit) {
  std::optional<std::set<std::string>> heads;
  const auto rank_of = [&](const Pipeline& pipeline, bool is_history) {
    if (!is_history) return pipeline.failed ? Rank::failure : Rank::news;
    if (!pipeline.failed) return Rank::old;
    if (!heads) heads = commit.empty() ? open_heads(repo) : std::set{commit};
    return heads->contains(pipeline.commit) ? Rank::open_failure : Rank::old_failure;
  };
  bool settled = true;
  repo.state.transaction([&] {
    for (auto& pipeline : pipelines) {
      auto record = repo.state.load<PipelineRecord>(PipelineRecord::key(pipeline.id));
      if (record.subject && record.subject->kind == Subject::Kind::nothing) continue;
      const bool changed = record.stamp != pipeline.stamp;
      if ((changed || !pipeline.done) && (!record.subject || record.subject->commit == commit)) settled = false;
      if (!changed) continue;
      const bool is_history = !record.stamp && pipeline.done && pipeline.updated_at < repo.history_until();
      repo.state.add({Task::Kind::pipeline, pipeline.id, rank_of(pipeline, is_history)});
      if (!is_history && record.unread_on.empty()) {
        mark_unread(repo, pipeline.id, record, record.subject ? record.subject->commit : pipeline.commit);
        if (!record.unread_on.empty()) repo.state.save(PipelineRecord::key(pipeline.id), record);
      }
      repo.listed.erase(pipeline.id);
      if (pipeline.done && repo.listed.size() < max_listed) repo.listed[pipeline.id] = std::move(pipeline);
    }
  });
  return settled;
}

Outcome poll(Repo& repo) {
  const auto start = now();
  auto cursor = repo.state.load<Cursor>("cursor");
  const bool first = cursor.polled_at == 0;
  if (first) cursor = {start - repo.settings.fresh - repo.settings.backfill, start - repo.settings.fresh, start};

  for (const auto& branch : repo.trunks()) read_trunk(repo, {Task::Kind::trunk, branch});
  const auto pulls = repo.forge->pulls_updated_since(first ? cursor.earliest : rounded(cursor.polled_at));
  repo.state.transaction([&] {
    for (const auto& pull : pulls) notice(repo, pull);
  });
  if (auto pipelines = repo.forge->pipelines(rounded(cursor.polled_at), 0)) {
    notice(repo, std::move(*pipelines));
  } else {
    add_period(repo, cursor.polled_at - overlap, start, Rank::news);
  }

  if (first) {
    const auto length = repo.forge->lists_by_time() ? day : repo.settings.backfill;
    for (auto until = cursor.polled_at; until > cursor.earliest; until -= length)
      add_period(repo, std::max(until - length, cursor.earliest), until, Rank::old_list);
  } else if (start - cursor.swept_at > hour || start - cursor.polled_at > repo.settings.poll + overlap ||
             repo.mode.once) {
    add_period(repo, std::max(rounded(cursor.polled_at - sweep_reach), cursor.earliest), rounded(start), Rank::watch);
    cursor.swept_at = start;
  }
  cursor.polled_at = start;
  repo.state.save("cursor", cursor);
  if (!repo.config.chat_url.empty() || repo.config.tell_suspects)
    repo.state.add({Task::Kind::alerts, "", Rank::publish});
  notice_owners(repo);
  if (repo.config.tickets) repo.state.add({Task::Kind::tickets, "", Rank::publish});
  if (repo.mode.once) return std::nullopt;
  return Again{Rank::news, now() + repo.settings.poll};
}

Outcome read_period(Repo& repo, const Task& task) {
  const auto from = leading_number(task.key);
  const auto until = leading_number(after(task.key, " "));
  if (from >= until) return std::nullopt;
  if (auto pipelines = repo.forge->pipelines(from, until)) {
    notice(repo, std::move(*pipelines));
  } else if (until - from > 1) {
    add_period(repo, (from + until) / 2, until, task.rank);
    add_period(repo, from, (from + until) / 2, task.rank);
  }
  return std::nullopt;
}

}  // namespace redcause::bot
