#pragma once

#include <map>
#include <set>

#include "model/event.hpp"

namespace redcause {

enum class Relatedness : std::uint8_t {
  close,  ///< The change touches the failing file, the test's own, or a namesake, as pool.py is for test_pool.py.
  near,   ///< It shares the folder, or there is no telling.
  far,
};
BOOST_DESCRIBE_ENUM(Relatedness, close, near, far)

/// The files that a change touches, indexed so that each of many failures is quick to look up.
class ChangedFiles {
public:
  explicit ChangedFiles(const Files& files);

  [[nodiscard]] Relatedness relatedness(const Failure& failure) const;
  /// Wider than `close`: whether it edits any namesake, the test's folder or package, or what all tests may load.
  [[nodiscard]] bool surround(const Failure& failure) const;
  /// Whether the change edits what decides a job's downloads and set-up.
  [[nodiscard]] bool touch_ci_or_dependencies() const { return m_ci_or_dependencies; }
  /// Whether all are documents, and neither the job nor the failure seems to be about documents.
  [[nodiscard]] bool are_unrelated_documents(std::string_view job, const Failure& failure) const;
  [[nodiscard]] bool overlap(const ChangedFiles& other) const;

private:
  bool m_known;
  bool m_ci_or_dependencies;
  bool m_only_documents;
  bool m_has_code = false;
  std::multimap<std::string, std::string> m_by_topic;
  std::set<std::string, std::less<>> m_folders;
  std::set<std::string> m_paths;
};

bool touches_ci_or_dependencies(const Files& changed);

}  // namespace redcause
