#include "service/follow/uploads.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/journal.hpp"
#include "service/engine/rights.hpp"
#include "store/live_logs.hpp"
#include "store/runs.hpp"

namespace redcause {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view name_prefix = "upload:";
constexpr std::size_t max_job_uploads = 4096;
constexpr std::size_t max_trusted_uploads = 8192;
constexpr std::chrono::seconds longest_silence{90};
/// Between wrapped steps nobody is there to send anything.
constexpr std::chrono::hours longest_pause{6};

}  // namespace

/// If a write fails, drop it: a new one goes on from what is stored.
class Uploads::Upload {
public:
  Upload(Following& following, std::string name)
      : m_following{following}, m_name{std::move(name)}, m_writes{following.service.writer()} {
    const auto row = load_live_log(*following.reader, m_name);
    if (row.checkpoint.empty()) return;
    (row.log != 0 ? m_state : m_receipt.emplace()) = unpack<UploadCheckpoint>(row.checkpoint);
  }
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload() { m_writes.wait(); }

  Receipt take(const Chunk& chunk, Shares& places) {
    m_writes.check();
    if (m_receipt && chunk.done && chunk.part == m_receipt->part &&
        chunk.offset + std::ssize(chunk.bytes) == m_receipt->offset) {
      return {.offset = m_receipt->offset, .done = true, .writes = m_writes};
    }
    if (!m_place) m_place.emplace(places, chunk.holder);
    if (!m_place->grow_to(1)) throw TooMuch{"too many logs are being uploaded already; try again when one has ended"};
    if (!is_begun()) begin(chunk);
    if (chunk.part != m_state.part) {
      if (!m_state.part_done) return {.busy = true, .writes = m_writes};
      m_state.part = chunk.part;
      m_state.offset = 0;
      m_state.part_done = false;
    }
    // Refuse to end the run through a finished part, or the sender would be told the verdict of someone else's report.
    if (m_state.part_done && chunk.run.ended() && !m_state.run.ended()) throw InputError{"this part has ended already"};
    m_heard = Clock::now();
    if (chunk.offset == m_state.offset && !m_state.part_done) add(chunk);
    if (m_overtaken) refuse_finished_run(*m_following.reader, chunk.run);
    return {.offset = m_state.offset, .done = m_state.part_done, .writes = m_writes};
  }

  void tick() {
    m_writes.check();
    if (!is_open()) return;
    if (Clock::now() - m_heard > (m_state.part_done ? longest_pause : longest_silence)) {
      m_state.run.lost = !m_state.run.conclusion;
      m_state.cut = m_state.cut || m_state.run.conclusion;
      finish();
    } else if (m_log && m_log->unsaved() > 0) {
      save();
    }
  }

  [[nodiscard]] bool is_open() const { return is_begun() && !m_finished; }
  [[nodiscard]] bool is_over() const { return !is_open() && m_writes.idle(); }
  /// Whether the chunk is one that was sent again, because the answer to it was lost.
  [[nodiscard]] bool repeats(const Chunk& chunk) const { return chunk.part == m_state.part; }

private:
  [[nodiscard]] bool is_begun() const { return !m_state.part.empty(); }

  void begin(const Chunk& chunk) {
    if (!is_trusted(chunk.sender)) refuse_finished_run(*m_following.reader, chunk.run);
    m_state = {.run = chunk.run, .sender = chunk.sender, .part = chunk.part};
    auto& run = m_state.run;
    run.conclusion.reset();
    run.lost = false;
    run.finished_at = 0;
    run.step.clear();
    store_run();
    save();
  }

  void add(const Chunk& chunk) {
    log().feed(chunk.bytes);
    m_state.offset += std::ssize(chunk.bytes);
    m_state.cut = m_state.cut || chunk.cut;
    m_state.part_done = chunk.done;
    const bool ends_now = chunk.run.ended() && !m_state.run.ended();
    if (ends_now) {
      const auto started = m_state.run.started_at;
      m_state.run = chunk.run;
      m_state.run.started_at = started;
    }
    if (chunk.done && m_state.run.ended()) {
      finish();
      return;
    }
    // A pass needs no log to count, so a job need not wait for a long one to be read.
    if (ends_now && m_state.run.conclusion == Conclusion::success) {
      store_run();
      m_state.result_stored = true;
    }
    if (chunk.done) m_log->end_part();
    if (chunk.done || ends_now || m_log->should_save(&m_state.run)) save();
  }

  LiveLog& log() {
    if (!m_log) {
      const auto patterns = m_following.service.patterns()->for_repo(m_state.run.repo);
      m_log.emplace(*m_following.reader, m_writes, m_name, m_following.matchers.of(patterns), true, m_state.encoding);
    }
    return *m_log;
  }

  void save() {
    auto saved = m_state;
    saved.offset -= log().pending();
    saved.encoding = log().encoding();
    log().save(&m_state.run, pack(saved));
  }

  void store_run() {
    m_writes.submit([run = m_state.run](Engine& engine) { engine.add({run}); });
  }

  /// The log of another command that has failed under this run's id.
  std::optional<LogRef> other_failure() {
    const auto& run = m_state.run;
    if (run.conclusion < Conclusion::failure) return std::nullopt;
    // Its end may still be on its way to the store.
    m_writes.submit([](Engine&) {});
    m_writes.wait();
    const auto key = find_run(*m_following.reader, run.repo, run.id);
    const auto stored = key ? load_run(*m_following.reader, *key) : std::nullopt;
    if (!stored) return std::nullopt;
    const auto other = std::ranges::find_if(stored->reports, [&](const Run& report) {
      const bool is_whole_job = report.started_at <= run.started_at && report.finished_at > run.finished_at;
      return report.source == run.source && report.failed() && report.log && !is_whole_job;
    });
    return other != stored->reports.end() ? other->log : std::nullopt;
  }

  /// Appends the other command's log to this one, since a run keeps only its longest log.
  void append(const LogRef& other) {
    log().end_part();
    log().feed("##[redcause] another command of this job failed too:\n");
    read_log(*m_following.reader, other.id, [&](LineNumber, std::string_view lines) {
      log().feed(lines);
      return true;
    });
  }

  /// What is kept of a finished upload, in case the answer to its last chunk is lost. The log would else be sent
  /// again, and taken for a second command's.
  [[nodiscard]] std::string receipt() const {
    if (!m_state.part_done || m_state.run.lost) return {};
    return pack(UploadCheckpoint{.part = m_state.part, .offset = m_state.offset});
  }

  void finish() {
    m_finished = true;
    // Another sender ended the run meanwhile. Its log may be missing, and this one must not stand in for it.
    const bool overtaken = (!is_trusted(m_state.sender) || m_state.run.lost) && !m_state.result_stored &&
                           is_finished(*m_following.reader, m_state.run);
    m_overtaken = overtaken && !is_trusted(m_state.sender);
    if (overtaken) {
      m_writes.submit(
          [name = m_name](Engine& engine) { delete_log(engine.db(), end_live_log(engine.db(), name, {})); });
    } else if (const auto other = other_failure()) {
      append(*other);
      // Mark the scan as cut: a failure that no pattern knows could otherwise be excused with the other command's.
      log().finish({m_state.run}, receipt(), "more than one of the job's commands failed");
    } else {
      log().finish({m_state.run}, receipt(), m_state.cut ? "the job's output was not all kept" : "");
    }
    m_log.reset();
  }

  Following& m_following;
  std::string m_name;
  WriteChain m_writes;
  UploadCheckpoint m_state;
  std::optional<UploadCheckpoint> m_receipt;
  Clock::time_point m_heard = Clock::now();
  bool m_finished = false;
  bool m_overtaken = false;
  std::optional<Shares::Part> m_place;
  std::optional<LiveLog> m_log;
};

Uploads::Uploads(Following& following)
    : m_following{following}, m_of_jobs{max_job_uploads}, m_of_trusted{max_trusted_uploads} {
  for (const auto& name : live_log_names(*following.reader, std::string{name_prefix})) {
    if (load_live_log(*following.reader, name).log != 0) m_uploads[name];
  }
}

Uploads::~Uploads() = default;

Uploads::Receipt Uploads::take(const Chunk& chunk) {
  const auto& run = chunk.run;
  const auto name =
      fmt::format("{}{}", name_prefix, pack(std::vector{run.repo, run.id, chunk.holder, chunk.step ? "" : chunk.part}));
  auto& upload = m_uploads[name];
  if (upload && !upload->is_open() && !upload->repeats(chunk)) upload.reset();
  try {
    if (!upload) upload = std::make_unique<Upload>(m_following, name);
    return upload->take(chunk, is_trusted(chunk.sender) ? m_of_trusted : m_of_jobs);
  } catch (const std::exception&) {
    upload.reset();
    throw;
  }
}

void Uploads::tick() {
  for (auto entry = m_uploads.begin(); entry != m_uploads.end();) {
    auto& [name, upload] = *entry;
    try {
      if (!upload) upload = std::make_unique<Upload>(m_following, name);
      upload->tick();
    } catch (const std::exception& error) {
      journal(fmt::format("cannot store {} for now: {}", name, error.what()));
      upload.reset();
    }
    entry = upload && upload->is_over() ? m_uploads.erase(entry) : std::next(entry);
  }
}

}  // namespace redcause
