#pragma once

#include <string>
#include <string_view>

namespace redcause {

class Matcher;

/// The last line of a growing log while it has not ended. A test runner names a test there, and then hangs in it.
class UnfinishedLine {
public:
  void feed(std::string_view text);
  /// Whether `take` may give something new.
  [[nodiscard]] bool changed() const { return m_changed; }
  /// The line, redacted. Half of a secret matches no pattern, so a word or a quotation that has not ended is left out.
  /// A long line gives nothing.
  std::string take(Matcher& matcher);

private:
  std::string m_end;  // The log's last bytes, since the line before may show that this one is a secret.
  bool m_holds_all = true;
  bool m_changed = false;
};

}  // namespace redcause
