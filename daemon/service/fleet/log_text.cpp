#include "service/fleet/log_text.hpp"

#include "base/codec.hpp"
#include "base/error.hpp"
#include "store/parcels.hpp"
#include "store/runs.hpp"

namespace redcause {
namespace {

/// A few megabytes can unpack to terabytes. Of a longer log, a hub keeps the start.
constexpr std::int64_t max_text_bytes = std::int64_t{1} << 30U;

struct LogHead {
  std::string run;
  Hash content = 0;
  bool dropped = false;
};
BOOST_DESCRIBE_STRUCT(LogHead, (), (run, content, dropped))

/// A run's reports may each have a copy. A sender may give text only to those that it could have made.
std::vector<LogRef> copies_of(Database& db, const Address& sender, const LogHead& head) {
  std::vector<LogRef> copies;
  const auto key = find_run(db, sender.repo, head.run);
  const auto stored = key ? load_run(db, *key) : std::nullopt;
  if (!stored) return copies;
  for (const auto& report : stored->reports) {
    if (report.source <= sender.right && report.log && report.log->content == head.content) {
      copies.push_back(*report.log);
    }
  }
  return copies;
}

bool has_text(Database& db, const LogRef& log) {
  return stored_bytes(db, log.id) > 0;
}

}  // namespace

std::string log_parcel(Database& db, const std::string& repo, const std::string& run, Hash content) {
  const LogHead head{run, content};
  for (const auto& log : copies_of(db, {.right = Trust::operator_, .repo = repo}, head)) {
    if (!has_text(db, log)) continue;
    auto parcel = wrap_parcel(pack(head));
    append_log_frames(db, log.id, parcel);
    return parcel;
  }
  return wrap_parcel(pack(LogHead{run, content, true}));
}

std::optional<LogText> open_log_parcel(Database& db, const Address& sender, std::string_view parcel) {
  const auto head = unpack<LogHead>(take_frame(parcel));
  const auto copies = copies_of(db, sender, head);
  if (copies.empty()) throw InputError{"no report that the sender could have made has this log"};
  if (std::ranges::all_of(copies, [&](const LogRef& log) { return has_text(db, log); })) return std::nullopt;
  if (head.dropped) return LogText{.dropped = true};

  const bool was_cut = parcel.size() >= FrameWriter::max_stored_bytes;
  FrameWriter text;
  while (!parcel.empty() && text.bytes() < max_text_bytes) {
    const auto lines = take_frame(parcel);
    if (!lines.ends_with('\n') || lines.size() > FrameWriter::max_stored_bytes / 8) {
      throw InputError{"a log's frame must be whole lines, and at most 8 MiB"};
    }
    text.add(lines);
  }
  const bool is_start = (was_cut || !parcel.empty()) && text.bytes() < copies.front().bytes;
  if (!is_start && text.content() != head.content) throw InputError{"the text is not that of the run's log"};
  return LogText{sender, head.run, head.content, text.take()};
}

void store_log_text(Database& db, const LogText& text) {
  for (const auto& log : copies_of(db, text.sender, {text.run, text.content})) {
    if (!has_text(db, log)) add_frames(db, log.id, text.frames);
  }
}

}  // namespace redcause
