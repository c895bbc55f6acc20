// A checkout of another commit in a temporary folder. It borrows the user's git objects, and writes nothing there.
#pragma once

#include "adapters/experiment/checkout.hpp"
#include "adapters/experiment/process.hpp"

namespace redcause {

class CheckoutCopy {
public:
  /// It is empty until `reset`. Throws if the folder cannot be made.
  explicit CheckoutCopy(const Checkout& original);
  CheckoutCopy(const CheckoutCopy&) = delete;
  CheckoutCopy& operator=(const CheckoutCopy&) = delete;
  ~CheckoutCopy();

  /// Leaves just that commit's files, with its submodules. Throws InputError, saying how to get what is missing.
  void reset(const std::string& commit);
  /// Makes these paths as they are in the original.
  void take_files(const std::vector<std::string>& paths);
  /// Links to the packages that are installed in the original, such as `node_modules`.
  void link_packages();

  [[nodiscard]] const std::filesystem::path& root() const { return m_root; }
  /// With every mention of the original's folder pointing here instead.
  [[nodiscard]] Invocation moved_here(Invocation invocation) const;
  /// The reverse, so that a message reads as it would have in the original.
  [[nodiscard]] std::string moved_back(const std::string& output) const;

private:
  const Checkout& m_original;
  std::filesystem::path m_folder;
  std::filesystem::path m_root;
  Descriptor m_lock;
};

/// Whether the path lies in a folder that a package manager fills.
bool is_installed_package(const std::filesystem::path& path);

/// Removes the copies that this user's killed processes left behind.
void clear_abandoned_copies();

}  // namespace redcause
