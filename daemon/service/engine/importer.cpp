#include "service/engine/importer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/parallel.hpp"
#include "model/event_json.hpp"
#include "service/engine/kept_scans.hpp"
#include "store/open.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t events_per_settle = 10'000;
/// A commit writes every page that was touched, and in a large store that is most of each index that is keyed by a
/// hash.
constexpr std::int64_t events_per_commit = 200'000;
constexpr std::int64_t log_bytes_per_commit = std::int64_t{512} << 20U;

Descriptor copy_to_unnamed_file(const std::string& path) {
  const auto input = open_input(path);
  Descriptor copy{::open(fs::temp_directory_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
  for (std::string bytes; read_more(input, bytes, 1U << 16U, path); bytes.clear()) {
    if (::write(copy.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      throw std::runtime_error{with_errno("cannot keep a copy of the events in the temporary folder")};
    }
  }
  return copy;
}

std::int64_t check_block(const CheckedEvents::Block& block) {
  std::int64_t count = 0;
  for_each_event_line(block.text, block.first, [&](std::string_view line, LineNumber number) {
    at_line(block.name, number, [&] {
      auto event = parse_event(line, Trust::operator_);
      if (!event.log_file.empty()) event.junit_files.push_back(event.log_file);
      for (const auto& path : event.junit_files) LogArchive{block.folder / path};
      PreparedEvent unused;
      take_kept_scans(line, Trust::operator_, unused);
    });
    ++count;
  });
  return count;
}

/// One event, or a block of them. An event with a log in a file may take long, and so travels alone.
std::function<std::optional<CheckedEvents::Block>()> work_items(const CheckedEvents& events) {
  return [next = events.blocks(), rest = CheckedEvents::Block{}, at = std::size_t{0}]() mutable {
    if (at == rest.text.size()) {
      auto block = next();
      if (!block || !has(block->text, "\"log_file\"")) return block;
      rest = std::move(*block);
      at = 0;
    }
    const auto start = std::exchange(at, std::min(rest.text.find('\n', at), rest.text.size() - 1) + 1);
    return std::optional{
        CheckedEvents::Block{rest.text.substr(start, at - start), rest.first++, rest.name, rest.folder}};
  };
}

}  // namespace

CheckedEvents::Input CheckedEvents::input_for(const std::string& path) {
  Input input{.name = path == "-" ? "standard input" : path, .path = path};
  std::error_code error;
  if (fs::is_directory(path, error)) {
    const auto files = files_below(path);
    const auto found = std::ranges::find_if(files, [&](const fs::path& file) {
      return file.filename().native().starts_with("events.jsonl") && equivalent(file.parent_path(), path);
    });
    if (found == files.end()) throw InputError{fmt::format("{}: this folder has no events.jsonl", path)};
    input.name = input.path = *found;
  }
  if (path == "-" || !fs::is_regular_file(input.path, error)) {
    input.copy = copy_to_unnamed_file(input.path);
    input.path = fmt::format("/proc/self/fd/{}", input.copy.get());
  } else {
    input.folder = input.path.parent_path();
  }
  return input;
}

CheckedEvents::CheckedEvents(const std::vector<std::string>& paths, std::size_t threads) {
  for (const auto& path : paths) m_inputs.push_back(input_for(path));
  map_in_order(
      threads, 4 * threads, blocks(), [] { return check_block; }, [&](std::int64_t count) { m_count += count; });
}

std::function<std::optional<CheckedEvents::Block>()> CheckedEvents::blocks() const {
  return [this, input = m_inputs.begin(), file = std::shared_ptr<EventFile>{}]() mutable -> std::optional<Block> {
    for (; input != m_inputs.end(); ++input, file.reset()) {
      if (!file) file = std::make_shared<EventFile>(input->path, input->name);
      if (auto block = file->next()) return Block{std::move(block->text), block->first, input->name, input->folder};
    }
    return std::nullopt;
  };
}

void import_events(Engine& engine, const CheckedEvents& events, const PatternCatalog& catalog, std::size_t threads,
                   const ImportHooks& hooks) {
  auto& db = engine.db();
  begin_bulk_writes(db);
  std::optional<Transaction> transaction{std::in_place, db};
  std::int64_t count = 0;
  std::int64_t log_bytes = 0;
  const auto settle = [&] {
    for (const auto run : engine.settle().verdicts) {
      if (hooks.on_verdict) hooks.on_verdict(run);
    }
  };

  const auto make_worker = [&] {
    return [&, matchers = Matchers{}](const CheckedEvents::Block& block) mutable {
      std::vector<PreparedEvent> prepared;
      for_each_event_line(block.text, block.first, [&](std::string_view line, LineNumber number) {
        prepared.push_back(at_line(block.name, number, [&] {
          auto event = prepare(parse_event(line, Trust::operator_), catalog, matchers, block.folder);
          take_kept_scans(line, Trust::operator_, event);
          return event;
        }));
      });
      return prepared;
    };
  };
  map_in_order(threads, 4 * threads, work_items(events), make_worker, [&](const std::vector<PreparedEvent>& batch) {
    for (const auto& event : batch) {
      log_bytes += event.log ? event.log->bytes : 0;
      engine.add(event);
      const bool commit = ++count % events_per_commit == 0 || log_bytes > log_bytes_per_commit;
      if (hooks.on_verdict || commit || count % events_per_settle == 0) settle();
      if (!commit) continue;
      transaction->commit();
      transaction.emplace(db);
      log_bytes = 0;
    }
    if (hooks.on_progress) hooks.on_progress(count);
  });
  settle();
  transaction->commit();

  end_bulk_writes(db);
  // A bot that resumes the stream later has missed all this.
  publish(db, "reset", "", "{}");
}

}  // namespace redcause
