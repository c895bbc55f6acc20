#include "views/dashboard/log_lines.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "scan/match/line.hpp"
#include "store/live_logs.hpp"
#include "store/logs.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::size_t max_line_bytes = 4000;

struct OpenLog {
  LogId id = 0;
  bool live = false;
};

OpenLog log_of(Database& db, const StoredRun& stored) {
  const auto& run = stored.run;
  const auto live = growing_log_of(db, key_of(run.repo, run.id));
  if (live && (!run.log || !run.ended())) return {*live, true};
  if (!run.log && run.ended()) throw NotFound{"this run has no log"};
  return {run.log ? run.log->id : 0, !run.ended()};
}

LineNumber stored_lines(Database& db, LogId log) {
  LineNumber last = 0;
  const auto count = [&](LineNumber first, std::string_view text) {
    last = first + count_lines(text) - 1;
    return true;
  };
  read_log(db, log, count, INT64_MAX);
  return last;
}

/// The line as a terminal would leave it, apart from the prefix that its CI system gave it.
json::array line_json(std::string_view raw) {
  const auto shown = visible_line(0, raw).tagged;
  const auto first = clean_line(0, raw.substr(0, raw.find('\r'))).tagged;
  const auto prefix = without_bom(raw.substr(0, static_cast<std::size_t>(first.data() - raw.data())));
  return {printable(prefix, 200), printable(shown, max_line_bytes)};
}

}  // namespace

json::object lines_json(Database& db, const StoredRun& stored, LineNumber from, std::int64_t limit) {
  const auto log = log_of(db, stored);
  const auto total = stored_lines(db, log.id);
  if (from == 0) from = std::max<LineNumber>(total - limit + 1, 1);
  json::array lines;
  const auto take = [&](LineNumber number, std::string_view text) {
    for (; !text.empty() && std::ssize(lines) < limit; ++number) {
      const auto raw = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), raw.size() + 1));
      if (number >= from) lines.push_back(line_json(raw));
    }
    return std::ssize(lines) < limit;
  };
  read_log(db, log.id, take, from);
  const auto scanned = line_count(db, log.id);
  json::object object{
      {"first", from}, {"total", total}, {"missing", std::max<LineNumber>(scanned - total, 0)}, {"live", log.live}};
  object["lines"] = std::move(lines);
  return object;
}

LineNumber find_line(Database& db, const StoredRun& stored, std::string_view text, LineNumber from) {
  const auto wanted = lower(text);
  LineNumber found = 0;
  const auto look = [&](LineNumber number, std::string_view lines) {
    for (; number < from && !lines.empty(); ++number)
      lines.remove_prefix(std::min(lines.find('\n'), lines.size() - 1) + 1);
    const auto folded = lower(lines);
    const auto* hit = static_cast<const char*>(::memmem(folded.data(), folded.size(), wanted.data(), wanted.size()));
    if (hit != nullptr) found = number + count_lines({folded.data(), hit});
    return hit == nullptr;
  };
  read_log(db, log_of(db, stored).id, look, from);
  return found;
}

}  // namespace redcause
