#include "service/follow/live_log.hpp"

#include <boost/json/serialize.hpp>

#include "service/engine/scanner_hash.hpp"
#include "service/follow/full_scan.hpp"
#include "store/live_logs.hpp"
#include "store/stream.hpp"
#include "store/timings.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

/// A log up to this size is scanned in full only when it ends, which takes 20 to 40 ms.
constexpr std::int64_t small_log = std::int64_t{4} << 20U;
constexpr std::int64_t slice_bytes = std::int64_t{512} << 10U;
constexpr std::int64_t all_bytes = std::int64_t{1} << 60U;
/// More than a scanner can hold back.
constexpr std::size_t longest_pending = 4 * LineAssembler::max_line;
constexpr std::size_t short_look_back = std::size_t{4} << 10U;
/// Frames that average less than this compress badly, and have no index.
constexpr std::int64_t small_frame = std::int64_t{8} << 10U;

/// A counting semaphore for one thread. It limits how many logs hold a costly resource at once.
class Permits {
public:
  explicit Permits(int count) : m_count{count} {}

  /// Null if all are taken.
  [[nodiscard]] std::shared_ptr<const void> take() const {
    return m_holders.use_count() <= m_count ? m_holders : nullptr;
  }

private:
  int m_count;
  std::shared_ptr<const void> m_holders = std::make_shared<char>();
};

thread_local const Permits long_look_backs{128}, early_scans{32}, closing_scans{16}, unwritten_scans{16};

}  // namespace

LiveLog::LiveLog(Database& reader, WriteChain& writes, std::string name, std::shared_ptr<Matcher> matcher,
                 bool announced, Encoding encoding)
    : m_reader{reader},
      m_writes{writes},
      m_name{std::move(name)},
      m_matcher{std::move(matcher)},
      m_decoder{encoding},
      m_long_look_back{long_look_backs.take()},
      m_light_scanner{*m_matcher,
                      {.depth = Depth::failures,
                       .recorder = [this](std::string_view lines) { record(lines); },
                       .reach = m_long_look_back ? LineScanner::reach : short_look_back}} {
  const auto log = load_live_log(reader, m_name).log;
  m_text.count_stored(compressed_bytes(reader, log));
  m_lost_text = load_scan(reader, log).cut;
  read_log(reader, log, [&](LineNumber, std::string_view lines) {
    m_text.skip(lines);
    ++m_frames_saved;
    for (auto rest = lines; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
      m_stored_lines.push_back(hash_of(rest.substr(0, rest.find('\n') + 1)));
    }
    m_light_scanner.feed(lines);
    if (announced) {
      m_light_scanner.tentative_failures();
      m_light_scanner.forget_findings();
    }
    return true;
  });
  m_saved_bytes = m_text.bytes();
}

LiveLog::~LiveLog() = default;

void LiveLog::end_part() {
  take(m_decoder.finish());
  if (m_light_scanner.pending() > 0) take("\n");
}

void LiveLog::take(std::string_view text) {
  // Text past the storage limit cannot be read back, so the full scan must start before the limit is reached.
  if (!m_scan && m_text.bytes() > small_log) {
    m_scan_permit = early_scans.take();
    if (m_scan_permit || m_text.stored() > FrameWriter::max_stored_bytes / 2) begin_full_scan(false);
  }
  const bool near_limit = m_text.stored() + text.size() + longest_pending > FrameWriter::max_stored_bytes;
  if (near_limit) begin_full_scan(false);
  if (m_scan) catch_up(near_limit ? all_bytes : slice_bytes / 4 + 2 * std::ssize(text));
  m_light_scanner.feed(text);
  m_unfinished.feed(text);
  scan_just_recorded();
}

void LiveLog::record(std::string_view lines) {
  while (!m_stored_lines.empty() && !lines.empty()) {
    const auto line = lines.substr(0, lines.find('\n') + 1);
    m_stored_text_changed = m_stored_text_changed || hash_of(line) != m_stored_lines.front();
    m_stored_lines.pop_front();
    lines.remove_prefix(line.size());
  }
  m_text.add(lines);
  if (m_caught_up) m_just_recorded += lines;
}

void LiveLog::scan_just_recorded() {
  std::string lines;
  lines.swap(m_just_recorded);
  if (!lines.empty()) m_scan->add(m_scan->next_line, lines);
}

void LiveLog::begin_full_scan(bool at_end) {
  if (m_scan) return;
  const bool has_small_frames =
      m_frames_saved > 1 && m_text.bytes() < std::min(m_frames_saved * small_frame, 4 * small_log);
  m_scan = std::make_unique<FullScan>(*m_matcher, at_end && has_small_frames);
}

void LiveLog::catch_up(std::int64_t bytes) {
  if (m_caught_up) return;
  // Hold the unwritten frames before reading the store, so that one which commits meanwhile is not missed in both.
  std::vector<std::shared_ptr<const Frames>> unwritten;
  unwritten.reserve(m_unwritten.size());
  for (const auto& frames : m_unwritten) unwritten.push_back(frames.lock());
  const auto until = m_scan->bytes + bytes;
  const auto add = std::bind_front(&FullScan::add, m_scan.get());
  const auto add_stored = [&](LineNumber first, std::string_view lines) {
    add(first, lines);
    return m_scan->bytes < until;
  };
  read_log(m_reader, load_live_log(m_reader, m_name).log, add_stored, m_scan->next_line);
  if (m_scan->bytes >= until) return;
  for (const auto& frames : unwritten) {
    if (frames) read_frames(*frames, add);
  }
  m_text.read(add);
  m_caught_up = true;
}

bool LiveLog::prepare_to_finish() {
  if (!m_scan && m_text.bytes() > slice_bytes) {
    m_scan_permit = closing_scans.take();
    if (!m_scan_permit) return false;
  }
  begin_full_scan(true);
  catch_up(slice_bytes + 1);
  return m_caught_up;
}

bool LiveLog::should_save(const Run* run) {
  if (run != nullptr && !m_full)
    std::ranges::move(m_light_scanner.tentative_failures(), std::back_inserter(m_unannounced));
  if (run != nullptr || m_full) m_light_scanner.forget_findings();
  return !m_full && (!m_unannounced.empty() || m_text.has_frames());
}

void LiveLog::save(const Run* run, std::string checkpoint) {
  should_save(run);
  m_saved_bytes = m_text.bytes();
  auto unfinished = m_unfinished.take(*m_matcher);
  // Past the limit no text is kept, so after a restart the rest must be read from the source again.
  m_full = m_text.full();
  if (m_full) return;
  std::vector<std::string> announcements;
  for (const auto& failure : std::exchange(m_unannounced, {})) {
    if (run == nullptr) break;
    announcements.push_back(boost::json::serialize(boost::json::object{{"repo", run->repo},
                                                                       {"run", run->id},
                                                                       {"job", run->job},
                                                                       {"pr", pr_or_null(run->pr)},
                                                                       {"failure", failure_json(failure)}}));
  }
  auto frames = std::make_shared<const Frames>(m_text.take());
  m_frames_saved += std::ssize(*frames);
  std::erase_if(m_unwritten, [](const auto& earlier) { return earlier.expired(); });
  m_unwritten.emplace_back(frames);
  m_writes.submit(
      [name = m_name, repo = run != nullptr ? run->repo : "", key = run != nullptr ? key_of(run->repo, run->id) : 0,
       frames = std::move(frames), checkpoint = std::move(checkpoint), announcements = std::move(announcements),
       unfinished = std::move(unfinished), lost = std::string{m_light_scanner.lost_text()}](Engine& engine) {
        extend_live_log(engine.db(), name, key, *frames, checkpoint);
        set_unfinished_line(engine.db(), name, unfinished);
        if (!lost.empty()) note_lost_text(engine.db(), name, lost);
        for (const auto& data : announcements) publish(engine.db(), "failure", repo, data);
      });
}

void LiveLog::finish(PreparedEvent event, std::string checkpoint, std::string_view cut) {
  take(m_decoder.finish());
  begin_full_scan(true);
  catch_up(all_bytes);
  if (const auto lost = m_light_scanner.finish_recording(); cut.empty()) cut = lost;
  scan_just_recorded();
  if (cut.empty()) cut = m_lost_text;
  if (m_scan->bytes != m_text.bytes()) cut = "a part of the log went from the store while it grew";
  auto scan = m_scan->scanner.finish();
  if (!cut.empty()) scan.cut = cut;
  const bool repacked = m_scan->text.has_value();
  if (m_text.bytes() > 0) {
    // With no scanner hash, the next `reclassify` redacts the frames that were stored before a secret pattern came.
    const auto scanner = repacked || !m_stored_text_changed ? scanner_hash(patterns()->hash()) : 0;
    event.log.emplace(std::move(scan), repacked ? *m_scan->text : m_text, scanner);
    event.log->timing = packed_timing(m_scan->stopwatch.finish());
    event.patterns = patterns();
  }
  const auto permit = unwritten_scans.take();
  m_writes.submit([name = m_name, event = std::move(event), checkpoint = std::move(checkpoint), repacked,
                   permit](Engine& engine) mutable {
    event.log_id = end_live_log(engine.db(), name, checkpoint);
    if (!event.log || repacked) delete_log(engine.db(), std::exchange(event.log_id, 0));
    engine.add(event);
  });
  // When many runs end together, their scans must not pile up before the writer.
  if (!permit) m_writes.wait();
}

}  // namespace redcause
