#pragma once

#include <string_view>
#include <vector>

namespace redcause {

/// Finds the base64 of a private key, whatever stands before and after it on each line, and whatever other lines come
/// between. All else is left, so a key that never ends hides no failure.
class PrivateKeyReader {
public:
  [[nodiscard]] bool is_open() const { return m_lines_left > 0; }

  /// `rest` is what follows the key's opening mark on its line.
  void open(std::string_view rest, std::vector<std::string_view>& secrets);
  /// Requires `is_open()`.
  void read_line(std::string_view line, std::vector<std::string_view>& secrets);

private:
  int m_lines_left = 0;
};

}  // namespace redcause
