#include "views/dashboard/log_lines.hpp"

#include <algorithm>

#include <re2/re2.h>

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
  const auto unfinished = log.live ? unfinished_line_of(db, key_of(stored.run.repo, stored.run.id)) : "";
  object["unfinished"] = unfinished.empty() ? json::value{} : json::value(line_json(unfinished));
  object["lines"] = std::move(lines);
  return object;
}

std::vector<LineNumber> find_lines(Database& db, const StoredRun& stored, std::string_view text, LineNumber from,
                                   std::size_t most) {
  RE2::Options options{RE2::Quiet};
  options.set_literal(true);
  options.set_case_sensitive(false);
  const RE2 wanted{std::string{text}, options};
  if (!wanted.ok()) throw InputError{R"(the parameter "find" is too long, or is not UTF-8)"};
  std::vector<LineNumber> found;
  const auto look = [&](LineNumber number, std::string_view lines) {
    re2::StringPiece hit;
    while (found.size() < most &&
           wanted.Match({lines.data(), lines.size()}, 0, lines.size(), RE2::UNANCHORED, &hit, 1)) {
      const auto offset = static_cast<std::size_t>(hit.data() - lines.data());
      number += std::ranges::count(lines.substr(0, offset), '\n');
      if (number >= from) found.push_back(number);
      lines.remove_prefix(std::min(lines.find('\n', offset), lines.size() - 1) + 1);
      ++number;
    }
    return found.size() < most;
  };
  read_log(db, log_of(db, stored).id, look, from);
  return found;
}

}  // namespace redcause
