#include <algorithm>
#include <set>
#include <span>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <malloc.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/pattern_flags.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "scan/extract/junit.hpp"
#include "scan/extract/select.hpp"
#include "service/engine/scan_file.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

struct Options {
  std::vector<std::string> logs;
  std::vector<std::string> baselines;
  std::vector<std::string> reports;
  PatternFlags patterns;
  std::int64_t jobs = 0;
  bool json = false;
  bool failed = false;
};

struct LogResult {
  std::string log;
  std::vector<Failure> failures;
  std::string cut;
  std::string error;
};

/// What to show for one file. An error ends the file, so there is at most one.
struct Printout {
  std::string text;
  std::string error;
};

std::string as_json(const LogResult& result) {
  boost::json::monotonic_resource memory;
  boost::json::object object{&memory};
  object["log"] = printable(result.log, 4096);
  auto& failures = object["failures"].emplace_array();
  for (const auto& failure : result.failures) failures.push_back(failure_json(failure, &memory));
  if (!result.cut.empty()) object["cut"] = result.cut;
  if (!result.error.empty()) object["error"] = printable(result.error, 4096);
  return boost::json::serialize(object) + '\n';
}

std::string as_text(const LogResult& result) {
  constexpr std::size_t max_excerpts = 5;
  if (!result.error.empty()) return {};
  const auto& failures = result.failures;
  auto text = fmt::format("{}: {}\n", styled(Style::bold, printable(result.log, 4096)),
                          failures.empty() ? "no failures" : counted(std::ssize(failures), "failure"));
  if (!result.cut.empty()) text += fmt::format("  Some may be missing: {}.\n", result.cut);
  for (std::size_t i = 0; i < failures.size(); ++i) {
    const auto& failure = failures[i];
    const auto* gap = !failure.subject.empty() && !failure.message.empty() ? ": " : "";
    text += fmt::format("{}  {} {}{}{} {}\n", i <= max_excerpts ? "\n" : "", styled(Style::red, name_of(failure.kind)),
                        styled(Style::bold, failure.subject), gap, failure.message,
                        styled(Style::dim, fmt::format("(line {}{}{})", failure.line,
                                                       failure.stream.empty() ? "" : ", in ", failure.stream)));
    if (i < max_excerpts) text += numbered_lines(failure.excerpt.text, failure.excerpt.first, failure.line);
  }
  return failures.empty() ? text : text + '\n';
}

/// GitHub's zip of a run holds each job's log, "2_build.txt", and again each of its steps, "build/3_Test.txt".
void drop_steps_of_whole_jobs(std::vector<LogResult>& results, std::size_t prefix) {
  std::set<std::string> jobs;
  for (const auto& result : results) {
    const auto member = result.log.substr(std::min(prefix, result.log.size()));
    const auto name = member.find_first_not_of("-0123456789");
    if (!has(member, "/") && member.ends_with(".txt") && member[name] == '_') {
      jobs.insert(member.substr(name + 1, member.size() - name - 5));
    }
  }
  std::erase_if(results, [&](const LogResult& result) {
    const auto slash = result.log.find('/', prefix);
    return slash != std::string::npos && jobs.contains(result.log.substr(prefix, slash - prefix));
  });
}

using Files = std::span<const std::filesystem::path>;

/// Takes about a megabyte of files from the front. Handing over one small log costs a good part of scanning it.
std::optional<Files> take_batch(Files& files, std::size_t threads) {
  if (files.empty()) return std::nullopt;
  constexpr std::uintmax_t enough = 1U << 20U;
  // The last batches are smaller, so that the threads end together.
  const auto most = 1 + files.size() / (8 * threads);
  std::size_t count = 0;
  std::error_code not_regular;  // Its size is then the greatest number.
  for (std::uintmax_t bytes = 0; count < most && bytes < enough; ++count)
    bytes += std::min(enough, file_size(files[count], not_regular));
  return std::exchange(files, files.subspan(count)).first(count);
}

class ScanCommand {
public:
  explicit ScanCommand(const Options& options)
      : m_options{options}, m_patterns{load_patterns(options.patterns.choice())} {
    Matcher matcher{m_patterns};
    for (const auto& path : options.baselines) {
      const auto printed = scan_file(matcher, path, {}).digest.printed;
      m_noise.insert(printed.begin(), printed.end());
    }
    std::vector<TestReport> reports;
    for (const auto& path : options.reports) {
      for (const auto& file : files_below(path)) {
        if (const auto ending = lower(file.extension().native());
            file == path || ending == ".xml" || ending == ".trx") {
          reports.push_back(parse_report(read_text(file, max_junit_bytes), file.native()));
          m_reports.push_back(scan_junit(matcher, reports.back()));
        }
      }
    }
    if (const auto problem = none_is_known(reports); !problem.empty()) throw InputError{"--junit: " + problem};
  }

  [[nodiscard]] int run() const {
    // Otherwise each log's memory goes back to the kernel, and the next log faults it in again.
    mallopt(M_TRIM_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe): there is one thread yet.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);  // NOLINT(concurrency-mt-unsafe)
    std::vector<std::filesystem::path> files;
    for (const auto& path : m_options.logs) std::ranges::move(files_below(path), std::back_inserter(files));
    if (!m_reports.empty() && files.size() > 1) throw InputError{"--junit belongs to one run, so give one log with it"};

    int status = exit_done;
    const auto show = [&](const std::vector<Printout>& printouts) {
      for (const auto& printout : printouts) {
        print(printout.text);
        if (printout.error.empty()) continue;
        complain(printout.error);
        status = exit_bad_input;
      }
    };
    const auto make_worker = [this] {
      return [this, matcher = Matcher{m_patterns}](Files batch) mutable {
        std::vector<Printout> printouts;
        for (const auto& path : batch) printouts.push_back(printout_of(scan_archive(matcher, path)));
        return printouts;
      };
    };
    const auto threads = std::min(thread_count(m_options.jobs), files.size());
    if (threads <= 1) {
      auto worker = make_worker();
      for (const auto& file : files) show(worker({&file, 1}));
      return status;
    }
    Files left = files;
    map_in_order(threads, 256, [&] { return take_batch(left, threads); }, make_worker, show);
    return status;
  }

private:
  [[nodiscard]] Printout printout_of(const std::vector<LogResult>& results) const {
    Printout printout{.error = results.empty() ? "" : results.back().error};
    for (const auto& result : results) printout.text += m_options.json ? as_json(result) : as_text(result);
    return printout;
  }

  std::vector<LogResult> scan_archive(Matcher& matcher, const std::filesystem::path& path) const {
    std::vector<LogResult> results;
    try {
      LogArchive archive{path};
      const bool thorough = m_options.failed || !m_noise.empty() || !m_reports.empty();
      while (const auto member = archive.next()) {
        auto name = member->empty() ? path.native() : path.native() + '/' + *member;
        auto scan = scan_member(matcher, archive, name, {.depth = thorough ? Depth::everything : Depth::failures});
        for (const auto& report : m_reports) add_report(scan, report);
        auto failures = select_failures(scan, m_options.failed ? Ended::failed : Ended::unknown,
                                        [&](Hash hash) { return m_noise.contains(hash); });
        if (failures.empty() && member->empty() && has(scan.cut, "cannot be read"))
          throw InputError{name + ": " + scan.cut};
        results.push_back({std::move(name), std::move(failures), scan.cut, {}});
      }
      drop_steps_of_whole_jobs(results, path.native().size() + 1);
      if (results.empty()) results.push_back({.log = path});
    } catch (const InputError& error) {
      results.push_back({.log = path, .error = error.what()});
    }
    return results;
  }

  const Options& m_options;
  SharedPatterns m_patterns;
  std::set<Hash> m_noise;
  std::vector<Scan> m_reports;
};

}  // namespace

Command scan_command() {
  const auto options = std::make_shared<Options>();
  Command command{
      "scan",
      "Find the failures in logs; needs no database",
      {{"LOG", &options->logs,
        "A log (plain, compressed, zip or tar), a test report, a folder, or - for standard input", true},
       {"--json", &options->json, "Print one JSON object for each log"},
       {"--jobs", &options->jobs, "How many logs to scan at once (default: one for each core)"},
       {"--failed", &options->failed, "The job is known to have failed, so always give a best guess"},
       {"--baseline", &options->baselines, "A passing log of the same job, whose errors are left out; repeatable"},
       {"--junit", &options->reports, "A test report of the same run, or a folder of them; repeatable"}},
      [options] { return ScanCommand{*options}.run(); }};
  options->patterns.add_to(command);
  return command;
}

}  // namespace redcause
