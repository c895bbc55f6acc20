#include "adapters/jenkins/ended_build.hpp"

#include <charconv>
#include <deque>

#include <fmt/core.h>

#include "adapters/jenkins/flow.hpp"
#include "adapters/jenkins/xml.hpp"
#include "scan/extract/scanner.hpp"
#include "scan/source/log_archive.hpp"
#include "scan/timing/stopwatch.hpp"
#include "service/engine/scanner_hash.hpp"
#include "store/timings.hpp"

namespace redcause::jenkins {
namespace {

/// From this offset on, the log is that of this run.
struct Switch {
  std::int64_t offset = 0;
  std::size_t run = 0;
};

std::deque<Switch> read_index(const Folder& home, const Build& build, const Flow& flow) {
  std::deque<Switch> switches;
  const auto text = flow.runs.size() > 1 ? read_text(home, build.folder / "log-index").value_or("") : "";
  for (const auto line : split(text, "\r\n")) {
    const auto* end = line.data() + line.size();
    Switch next;
    std::int64_t node = -1;
    const auto* space = std::from_chars(line.data(), line.data() + line.size(), next.offset).ptr;
    if (space != end) std::from_chars(space + 1, end, node);
    if (const auto found = flow.run_of_node.find(node); found != flow.run_of_node.end()) next.run = found->second;
    switches.push_back(next);
  }
  return switches;
}

struct RunLog {
  RunLog(Matcher& matcher, const Run& run)
      : scanner{matcher, {.may_have_failed = run.failed(), .recorder = [this](std::string_view lines) {
                            text.add(lines);
                            stopwatch.add(lines);
                          }}} {}

  FrameWriter text;
  Stopwatch stopwatch{Detail::stored};
  Scanner scanner;
};

}  // namespace

std::vector<PreparedEvent> prepare_runs(const Folder& home, const Build& build,
                                        const std::shared_ptr<Matcher>& matcher) {
  auto flow = read_flow(home, build);
  auto switches = read_index(home, build, flow);
  // With no index, the branches' lines cannot be told apart.
  if (switches.empty() && flow.runs.size() > 1) flow.runs = {flow.whole};
  std::deque<RunLog> logs;
  for (const auto& run : flow.runs) logs.emplace_back(*matcher, run);

  auto file = home.open(build.folder / "log");
  if (!file) file = home.open(build.folder / "log.gz");
  if (file) {
    LogArchive archive{fmt::format("/proc/self/fd/{}", file.get())};
    Switch at;
    for (auto bytes = archive.next() ? archive.read() : ""; !bytes.empty();
         bytes = bytes.empty() ? archive.read() : bytes) {
      for (; !switches.empty() && switches.front().offset <= at.offset; switches.pop_front())
        at.run = switches.front().run;
      const auto part =
          switches.empty() ? bytes : bytes.substr(0, static_cast<std::size_t>(switches.front().offset - at.offset));
      logs[at.run].scanner.feed(part);
      at.offset += std::ssize(part);
      bytes.remove_prefix(part.size());
    }
  }

  std::vector<PreparedEvent> events;
  for (std::size_t i = 0; i < flow.runs.size(); ++i) {
    auto scan = logs[i].scanner.finish();
    auto& event = events.emplace_back(PreparedEvent{.fact = flow.runs[i], .patterns = matcher->shared_patterns()});
    // A summary's log would only make "Failed in branch" look like a breakage of its own.
    if (logs[i].text.bytes() == 0 || flow.runs[i].summary) continue;
    event.log.emplace(std::move(scan), logs[i].text, scanner_hash(event.patterns->hash())).timing =
        packed_timing(logs[i].stopwatch.finish());
  }
  return events;
}

}  // namespace redcause::jenkins
