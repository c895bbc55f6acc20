#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace redcause {

/// Turns reads of any size into blocks of whole lines, in bounded memory.
///
/// A line longer than `max_line` loses its middle. A GitLab continuation is joined to the line that it continues,
/// and leaves an empty line so that numbers hold.
class LineAssembler {
public:
  static constexpr std::size_t max_line = std::size_t{1} << 20U;
  static constexpr std::size_t max_block = std::size_t{128} << 10U;
  /// Each block ends in LF, and lasts only for the call.
  using Sink = std::function<void(std::string_view)>;

  void feed(std::string_view bytes, const Sink& sink);
  void finish(const Sink& sink);

  /// How many of the bytes fed so far have not reached the sink.
  [[nodiscard]] std::uint64_t pending() const { return m_carried + m_held_source; }
  [[nodiscard]] bool cut_a_line() const { return m_cut; }

private:
  void carry(std::string_view bytes);
  void emit_carried(const Sink& sink);
  void emit(std::string_view lines, std::uint64_t source_size, const Sink& sink);
  void release_held(std::string& to);

  std::string m_carry;
  std::uint64_t m_carried = 0;
  bool m_cut = false;

  bool m_started = false;
  bool m_gitlab = false;
  std::string m_held;  // The last GitLab line, which the next may continue.
  std::size_t m_held_lines = 0;
  std::uint64_t m_held_source = 0;
};

}  // namespace redcause
