#pragma once

#include <string>
#include <vector>

namespace redcause {

/// Hides the job's own secrets. Its CI system does that too, but only after we have seen the output.
class Masker {
public:
  /// Takes the values of the variables whose names say that they are secret.
  Masker();

  /// Overwrites each with asterisks, so that offsets stay as they are.
  void mask(std::string& text) const;

private:
  std::vector<std::string> m_secrets;
};

}  // namespace redcause
