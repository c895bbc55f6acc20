#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "scan/match/matcher.hpp"
#include "scan/match/secrets/names.hpp"
#include "scan/match/secrets/private_key.hpp"

namespace redcause {

/// Applies the `secret` patterns to the lines of one log, in order.
///
/// Every pattern reads the line as it was printed, and only then is anything overwritten, so none can undo another.
/// Secrets are overwritten in place, so offsets hold.
class Redactor {
public:
  /// Where literals start in a line, in order. Nothing if a pattern may match without one.
  using Places = std::optional<std::span<const char* const>>;

  /// While true, a secret may go on in the next line, which must be passed in even if no pattern suspects it.
  [[nodiscard]] bool is_open() const {
    return m_continued != nullptr || m_key.is_open() || m_value_below != Secrecy::none;
  }

  /// `line` is a view of `bytes`, and `suspects` are secret patterns. Returns true if it changed the bytes.
  bool redact(Matcher& matcher, std::span<char> bytes, const Line& line, std::span<const PatternIndex> suspects,
              Places literals);

private:
  using Secrets = std::vector<std::string_view>;

  void find_continued(const Line& line, Secrets& secrets);
  /// Returns whether the regex matched.
  bool find(const Regex& regex, std::string_view text, Places literals, Secrets& secrets);

  const CompiledPattern* m_continued = nullptr;  // One whose `each` takes the following lines.
  PrivateKeyReader m_key;
  Secrecy m_value_below = Secrecy::none;
};

}  // namespace redcause
