#include "follow/live_log.hpp"

#include <boost/json/serialize.hpp>

#include "engine/scan_label.hpp"
#include "report/failure_json.hpp"
#include "store/live_logs.hpp"
#include "store/stream.hpp"
#include "store/timings.hpp"

namespace redcause {

LiveLog::LiveLog(Database& reader, WriteChain& writes, std::string name, std::shared_ptr<Matcher> matcher,
                 bool announced)
    : m_writes{writes},
      m_name{std::move(name)},
      m_matcher{std::move(matcher)},
      m_scanner{*m_matcher, {.recorder = [this](std::string_view lines) { record(lines); }}} {
  read_log(reader, load_live_log(reader, m_name).log, [&](LineNumber, std::string_view lines) {
    m_text.skip(lines);
    m_stored_before += count_lines(lines);
    m_newly_redacted -= std::ranges::count(lines, '*');
    m_scanner.feed(lines);
    if (announced) m_scanner.tentative_failures();
    return true;
  });
  m_saved_bytes = m_text.bytes();
}

void LiveLog::record(std::string_view lines) {
  const auto all = lines;
  m_stopwatch.add(lines);
  for (; m_stored_before > 0 && !lines.empty(); --m_stored_before) lines.remove_prefix(lines.find('\n') + 1);
  m_newly_redacted += std::ranges::count(all.substr(0, all.size() - lines.size()), '*');
  m_text.add(lines);
}

bool LiveLog::should_save(const Run* run) {
  if (m_full) return false;
  if (run != nullptr) std::ranges::move(m_scanner.tentative_failures(), std::back_inserter(m_news));
  return !m_news.empty() || m_text.has_frames();
}

void LiveLog::save(const Run* run, std::string checkpoint) {
  should_save(run);
  m_saved_bytes = m_text.bytes();
  // Past the limit no text is kept, so after a restart the rest must be read from the source again.
  m_full = m_text.full();
  if (m_full) return;
  std::vector<std::string> news;
  for (const auto& failure : std::exchange(m_news, {})) {
    if (run == nullptr) break;
    news.push_back(boost::json::serialize(boost::json::object{{"repo", run->repo},
                                                              {"run", run->id},
                                                              {"job", run->job},
                                                              {"pr", pr_or_null(run->pr)},
                                                              {"failure", failure_json(failure)}}));
  }
  m_writes.submit([name = m_name, repo = run != nullptr ? run->repo : "",
                   key = run != nullptr ? key_of(run->repo, run->id) : 0, frames = m_text.take(),
                   checkpoint = std::move(checkpoint), news = std::move(news)](Engine& engine) {
    extend_live_log(engine.db(), name, key, frames, checkpoint);
    for (const auto& data : news) publish(engine.db(), "failure", repo, data);
  });
}

void LiveLog::finish(PreparedEvent event, std::string checkpoint, std::string_view cut) {
  auto scan = m_scanner.finish();
  if (!cut.empty()) scan.cut = cut;
  if (m_text.bytes() > 0) {
    // With no label, the next `reclassify` redacts the frames that were stored before a secret pattern came.
    event.log.emplace(std::move(scan), m_text, m_newly_redacted == 0 ? scan_label(patterns()->hash()) : 0);
    event.log->timing = packed_timing(m_stopwatch.finish());
    event.patterns = patterns();
  }
  m_writes.submit(
      [name = m_name, event = std::move(event), checkpoint = std::move(checkpoint)](Engine& engine) mutable {
        event.log_id = end_live_log(engine.db(), name, checkpoint);
        if (!event.log) delete_log(engine.db(), std::exchange(event.log_id, 0));
        engine.add(event);
      });
}

}  // namespace redcause
