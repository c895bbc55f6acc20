// The user's git checkout. Nothing here writes to it, or to its repository.
#pragma once

#include <algorithm>
#include <filesystem>

#include "base/program.hpp"
#include "base/time.hpp"

namespace redcause {

class Checkout {
public:
  /// The one that holds the current folder. Throws InputError if there is none, or it has no commit.
  Checkout();
  /// A submodule's.
  explicit Checkout(std::filesystem::path root) : m_root{std::move(root)} {}

  [[nodiscard]] const std::filesystem::path& root() const { return m_root; }
  [[nodiscard]] ProgramResult git(std::vector<std::string> words) const;
  [[nodiscard]] std::string git_line(std::vector<std::string> words) const;
  /// For a command that ends each item with a NUL.
  [[nodiscard]] std::vector<std::string> git_list(std::vector<std::string> words) const;

  /// The full id of the commit that the user named with `flag`. Throws InputError, saying how to get it.
  [[nodiscard]] std::string commit_named(const std::string& revision, std::string_view flag) const;
  /// Where HEAD left trunk, or left `named` if that is given. Throws InputError, saying how to go on.
  [[nodiscard]] std::string merge_base(const std::string& named) const;
  /// Whether HEAD is on trunk itself, with no remote to tell which of its commits are the user's.
  [[nodiscard]] bool is_on_unpublished_trunk() const;

  /// Paths from the root.
  [[nodiscard]] std::vector<std::string> changed_between(const std::string& from, const std::string& to) const;
  [[nodiscard]] std::vector<std::string> uncommitted(bool with_untracked) const;
  /// Ignored files, and ignored folders with a slash at their end.
  [[nodiscard]] std::vector<std::string> ignored() const;
  /// A clause to end a message with, if the clone is shallow.
  [[nodiscard]] std::string advice_if_shallow() const;

private:
  [[nodiscard]] std::vector<std::string> trunk_refs() const;

  std::filesystem::path m_root;
};

/// What differs between the commit that is tried and the checkout.
struct Difference {
  std::vector<std::string> files;
  std::vector<std::string> uncommitted;  ///< Those of `files` that differ from HEAD.
  Time since = 0;                        ///< Nothing older can have been made from it.
  /// When the command was first run with the change, if it was.
  std::filesystem::file_time_type first_run = std::filesystem::file_time_type::max();
};

/// From `base` to the files as they stand.
Difference difference_from(const Checkout& checkout, const std::string& base, std::vector<std::string> uncommitted,
                           std::filesystem::file_time_type first_run = std::filesystem::file_time_type::max());

/// By their names alone.
inline bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace redcause
