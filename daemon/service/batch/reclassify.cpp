#include "service/batch/reclassify.hpp"

#include <random>
#include <sstream>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "service/engine/scanner_hash.hpp"
#include "service/follow/poller.hpp"
#include "store/pattern_sets.hpp"

namespace redcause {
namespace {

constexpr std::chrono::seconds step_time{1};
/// A pass whose caller has not come back for this long is dropped.
constexpr std::chrono::minutes abandoned_after{10};

struct Cursor {
  std::int64_t pass = 0;
  bool applied = false;
  std::int64_t at = 0;  ///< A run's key, or once the scans are applied, how many verdicts were listed.

  [[nodiscard]] std::string text() const { return fmt::format("{}-{:d}-{}", pass, applied, at); }
};

Cursor cursor_of(std::string_view text) {
  Cursor cursor;
  char dash = 0;
  std::istringstream in{std::string{text}};
  in >> cursor.pass >> dash >> cursor.applied >> dash >> cursor.at;
  if (!text.empty() && (in.fail() || cursor.pass <= 0 || cursor.at < 0)) {
    throw InputError{R"(the parameter "after" is not the "next" of the last answer)"};
  }
  return cursor;
}

/// Whether another release made some stored scans, and this one has yet to look at them all.
bool has_outdated_scans(Database& db) {
  const auto is_outdated = [&](Hash scanner) {
    return scanner_hash(hash_of(load_pattern_set(db, scanner))) != scanner;
  };
  return read_meta(db, "caught_up_with") != scanner_hash(0) && std::ranges::any_of(known_scanners(db), is_outdated);
}

}  // namespace

void Reclassifier::start(std::shared_ptr<const PatternCatalog> patterns, bool dry_run) {
  m_pass_number = 0;
  m_pass.emplace(m_service, std::move(patterns), dry_run);
}

json::object Reclassifier::step(const ReclassifyRequest& request, std::string_view after) {
  ++m_callers;
  const std::lock_guard lock{m_mutex};
  --m_callers;
  auto cursor = cursor_of(after);
  if (cursor.pass == 0) {
    start(request.patterns(), request.dry_run);
    cursor.pass = m_pass_number = std::random_device{}() / 4 + 1;
  } else if (!m_pass || cursor.pass != m_pass_number) {
    throw InputError{"another reclassify has started since this one, or the daemon has restarted; run it again"};
  }
  m_last_step = Clock::now();
  json::object answer{{"verdicts", json::array{}}, {"next", nullptr}};

  if (!cursor.applied) {
    const auto counts = m_pass->scan_some(request.walk);
    auto& logs = answer["logs"].emplace_object();
    for_each_member<LogCounts>([&](auto member) { logs[member.name] = counts.*member.pointer; });
    cursor.at = m_pass->scanned_to();
    answer["total"] = m_pass->last_run();
    answer["done"] = cursor.at != 0 ? cursor.at : m_pass->last_run();
    if (auto summary = cursor.at == 0 ? m_pass->apply(request.slicing) : std::nullopt) {
      answer["summary"] = std::move(*summary);
      cursor.applied = true;
    }
    m_last_step = Clock::now();
  }
  if (cursor.applied) {
    answer["verdicts"] = m_pass->changed_verdicts(cursor.at, request.limit);
    cursor.at += request.limit;
    if (cursor.at >= m_pass->changed_count()) {
      m_pass.reset();
      return answer;
    }
  }
  answer["next"] = cursor.text();
  return answer;
}

bool Reclassifier::catch_up(Database& reader, const std::stop_token& stop) {
  if (m_callers > 0) return false;
  const std::lock_guard lock{m_mutex};
  const Slicing slicing{.should_stop = [&] { return stop.stop_requested(); }};
  if (is_reclassifying(reader) && !apply_rescans(m_service.writer(), reader, slicing)) return false;
  if (m_pass && m_pass_number != 0) {
    if (Clock::now() < m_last_step + abandoned_after) return false;
    m_pass.reset();
  }
  if (!m_pass) {
    m_up_to_date = m_up_to_date || !has_outdated_scans(reader);
    if (m_up_to_date) return false;
    journal("scanning again the stored logs that another release scanned");
    start(m_service.patterns(), false);
  }
  m_pass->scan_some({.threads = thread_count(0), .yields = true, .deadline = Clock::now() + step_time});
  if (m_pass->scanned_to() != 0) return true;
  if (!m_pass->apply(slicing)) return false;
  m_service.writer().write([](Engine& engine) { write_meta(engine.db(), "caught_up_with", scanner_hash(0)); });
  journal(fmt::format("stored logs are scanned again, and {} changed", counted(m_pass->changed_count(), "verdict")));
  m_pass.reset();
  return false;
}

std::jthread start_catching_up(Service& service, Reclassifier& reclassifier) {
  const std::shared_ptr reader = open_for_reading(service.config()->db);
  return start_polling([&reclassifier, reader, complaints = Complaints{}](const std::stop_token& stop) mutable {
    bool more = false;
    complaints.attempt("cannot reclassify for now", [&] { more = reclassifier.catch_up(*reader, stop); });
    return more;
  });
}

}  // namespace redcause
