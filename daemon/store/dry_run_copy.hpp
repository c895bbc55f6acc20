#pragma once

#include "store/database.hpp"

namespace redcause {

/// A copy of all in a store that judging reads, for trying a change out. It lacks the logs' text, lies beside the
/// store as `DB-dry-run`, and is removed with this object.
class DryRunCopy {
public:
  explicit DryRunCopy(const std::filesystem::path& store);
  DryRunCopy(const DryRunCopy&) = delete;
  DryRunCopy& operator=(const DryRunCopy&) = delete;
  ~DryRunCopy();

  [[nodiscard]] Database& db() const { return *m_db; }

private:
  void remove() noexcept;

  std::string m_path;
  std::unique_ptr<Database> m_db;
};

}  // namespace redcause
