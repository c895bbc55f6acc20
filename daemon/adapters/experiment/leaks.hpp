// A run at another commit is worthless if some of the checkout's own code got into it. This finds the ways in.
#pragma once

#include <optional>
#include <span>

#include "adapters/experiment/checkout.hpp"
#include "adapters/experiment/file_trace.hpp"

namespace redcause {

struct Leak {
  std::string what;            ///< Ends the sentence "The run at the base ...".
  std::filesystem::path file;  ///< If a file is to blame.
};

/// The runs that were made in a copy of another commit.
struct TracedRuns {
  std::span<const FileTrace> traces;
  std::filesystem::path copy;
  std::filesystem::file_time_type copied_at;
  bool has_setup = false;
};

std::optional<Leak> find_leak(const Checkout& checkout, const Difference& difference, const TracedRuns& runs);

/// A file that the run looked for in vain, and that the checkout has although git does not: something built or set up
/// there. The run may have failed for that alone. Empty if there is none.
std::string find_missing_file(const Checkout& checkout, const Difference& difference, const FileTrace& trace,
                              const std::filesystem::path& copy);

/// The first of these files that says which packages or tools are installed before a command runs; or nothing.
std::string first_dependency_list(const std::vector<std::string>& files);

/// If the leak is a Python module of the checkout, the folder that it is imported from. Otherwise empty.
std::filesystem::path python_import_folder(const Checkout& checkout, const Leak& leak);

}  // namespace redcause
