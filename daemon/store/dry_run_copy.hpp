#pragma once

#include "store/database.hpp"

namespace redcause {

/// A copy of everything in a store that judging reads, for trying a change out. It lies beside the store as
/// `DB-dry-run`, and is removed with this object. It lacks the logs' text. To keep it small, scans and verdicts are
/// left empty until they are written, and an empty one is read from the original.
class DryRunCopy {
public:
  explicit DryRunCopy(const std::filesystem::path& store);
  DryRunCopy(const DryRunCopy&) = delete;
  DryRunCopy& operator=(const DryRunCopy&) = delete;
  ~DryRunCopy();

  [[nodiscard]] Database& db() const { return *m_db; }
  [[nodiscard]] std::unique_ptr<Database> open_reader() const;

private:
  void remove() noexcept;

  std::filesystem::path m_store;
  std::string m_path;
  std::unique_ptr<Database> m_db;
};

/// For a connection to a copy: the text that a query with one parameter finds in the original store.
std::optional<std::string> read_original(Database& copy, std::string_view sql, std::int64_t key);

}  // namespace redcause
