#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/progress.hpp"
#include "base/cli/terminal.hpp"
#include "base/parallel.hpp"
#include "model/event_json.hpp"
#include "service/engine/importer.hpp"
#include "service/engine/kept_scans.hpp"
#include "service/engine/upgrade.hpp"
#include "service/upkeep/quarantine_policy.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

struct Options {
  Settings settings;
  std::vector<std::string> files;
  std::int64_t jobs = 0;
  bool emit = false;
};

std::string whole_log(const std::filesystem::path& path) {
  std::string text;
  LogArchive archive{path};
  if (!archive.next()) return text;
  for (auto bytes = archive.read(); !bytes.empty(); bytes = archive.read()) {
    text += bytes;
    if (text.size() > max_event_bytes / 2) {
      throw InputError{
          fmt::format("{}: a running daemon takes logs of up to {} MiB this way; put it in a watched folder",
                      path.native(), max_event_bytes >> 21U)};
    }
  }
  return text;
}

/// The daemon reads no file on another's word, so the files that an event names travel in it.
std::string with_files_inside(std::string_view line, const std::filesystem::path& folder) {
  auto event = parse_event(line, Trust::operator_);
  if (event.log_file.empty() && event.junit_files.empty()) return std::string{line};
  boost::json::parse_options any_bytes;
  any_bytes.allow_invalid_utf8 = true;
  auto object = event_json(event.fact);
  const auto sent = boost::json::parse(without_bom(line), {}, any_bytes);
  if (const auto* kept = sent.as_object().if_contains(kept_scans_field)) object[kept_scans_field] = *kept;
  if (!event.log_file.empty()) event.log = whole_log(folder / event.log_file);
  if (event.log) object["log"] = *event.log;
  for (const auto& path : event.junit_files) event.junit.push_back(whole_log(folder / path));
  object["junit"] = boost::json::array(event.junit.begin(), event.junit.end());
  return boost::json::serialize(object);
}

/// Requests are small, so that live work gets its turn between them.
void send_events(Client& client, const CheckedEvents& events, Progress& progress) {
  constexpr std::size_t bytes_per_request = std::size_t{256} << 10U;
  HttpRequest request{.method = "POST", .path = "/v1/events"};
  std::int64_t sent = 0;
  const auto send = [&] {
    sent += client.call(request).json.at("stored").as_int64();
    request.body.clear();
    progress.show(sent, events.count());
  };
  for (auto next = events.blocks(); const auto block = next();) {
    for_each_event_line(block->text, block->first, [&](std::string_view line, LineNumber number) {
      request.body += at_line(block->name, number, [&] { return with_files_inside(line, block->folder); }) + '\n';
      if (request.body.size() >= bytes_per_request) send();
    });
  }
  send();
}

void store_events(const Options& options, const Config& config, const PatternCatalog& catalog, const WriteLock& lock,
                  const CheckedEvents& events, Progress& progress) {
  const auto db = open_upgraded(config, lock);
  Engine engine{*db, config.judge};
  ImportHooks hooks{.on_progress = [&](std::int64_t done) { progress.show(done, events.count()); }};
  if (options.emit) hooks.on_verdict = [&](RunKey run) { print_json(VerdictWriter{*db}.json(run)); };
  import_events(engine, events, catalog, thread_count(options.jobs), hooks);

  Transaction transaction{*db};
  for (const auto& ruling : rulings_due_by_policy(*db, config)) engine.add({ruling});
  for (const auto run : engine.settle().verdicts) {
    if (hooks.on_verdict) hooks.on_verdict(run);
  }
  transaction.commit();
}

int import(const Options& options) {
  auto client = options.settings.client();
  const PatternCatalog catalog{client.config()};
  const CheckedEvents events{options.files, thread_count(options.jobs)};
  {
    Progress progress{"events"};
    if (const auto lock = client.lock_store()) {
      store_events(options, client.config(), catalog, *lock, events, progress);
    } else if (options.emit || options.settings.names_patterns()) {
      throw InputError{
          "a running daemon holds this store. It scans with its own patterns and publishes verdicts on "
          "/v1/stream, so leave out --emit, --patterns and --no-builtin"};
    } else {
      send_events(client, events, progress);
    }
  }
  complain(fmt::format("imported {}", counted(events.count(), "event")));
  return exit_done;
}

}  // namespace

Command import_command() {
  const auto options = std::make_shared<Options>();
  Command command{
      "import",
      "Store and judge a file of events; if any line is malformed, nothing is stored",
      {{"EVENTS", &options->files,
        "JSON Lines, plain or compressed; a folder with events.jsonl; or - for standard input", true},
       {"--emit", &options->emit, "Print each verdict and revision as JSON, knowing only the events so far"},
       {"--jobs", &options->jobs, "How many logs to scan at once (default: one for each core)"}},
      [options] { return import(*options); }};
  options->settings.add_store_flags(command);
  options->settings.add_pattern_flags(command);
  return command;
}

}  // namespace redcause
