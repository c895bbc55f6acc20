#pragma once

#include "scan/timing/duration.hpp"
#include "scan/timing/formats.hpp"
#include "scan/timing/ledger.hpp"

namespace redcause {

/// Times one log's steps and tests as it is read or as it grows.
class Stopwatch {
public:
  explicit Stopwatch(Detail detail) : m_detail{detail}, m_ledger{detail} {}

  /// Takes whole lines as a scanner records them: redacted, and without escapes.
  void add(std::string_view lines);
  /// Call once.
  Timing finish();

private:
  struct Step {
    std::string name;
    std::optional<Millis> started;  // By the lines' timestamps.
    std::optional<Millis> marked;   // By its marker, which may be on another clock.
    Pace pace{.first = 1};
    Millis quiet_until = 0;
    std::optional<Millis> last_result;
    LineNumber stamped = 0;
    bool awaits_name = false;
    bool holds_sections = false;  // It ends only at its own marker.
  };
  struct PendingTest {
    std::string name;
    Millis millis;
    LineNumber line;
  };

  void add_line(std::string_view raw);
  void advance(Millis now);
  void on_step(const TimedLine& line);
  void on_result(const TimedLine& line);
  void on_test(const TimedLine& line, std::optional<Millis> took);
  void end_step(std::optional<Millis> at, std::optional<Millis> took = {});
  void enter_pending(std::string_view suite);

  Detail m_detail;
  Ledger m_ledger;
  StampReader m_stamps;
  Timing m_timing;

  LineNumber m_line = 0;
  LineNumber m_stamped = 0;
  LineNumber m_last_stamped = 0;
  std::optional<Millis> m_first, m_now;
  Millis m_before = 0;  // When the line before this one was printed.
  std::string m_previous_text;

  Step m_step;
  std::string_view m_running_tool;
  Ledger::Test m_running;
  Millis m_running_since = 0;
  std::vector<PendingTest> m_pending;
  std::string m_jest_file;
  bool m_in_recap = false;
};

}  // namespace redcause
