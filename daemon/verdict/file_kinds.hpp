// What a file in a repository is for, by its path.
#pragma once

#include <string_view>

namespace redcause {

/// Markdown and the like, wherever it lies.
bool is_markup(std::string_view path);

/// Whether it says which packages or tools are installed before a command runs.
bool lists_installed_packages(std::string_view path);

/// Whether it does that, or otherwise decides a job's downloads and set-up.
bool sets_up_jobs(std::string_view path);

/// The file that a test's name starts with, as in "tests/test_io.py::test_flush" or "a.test.ts > adds". Else empty.
std::string_view file_in_name(std::string_view test);

}  // namespace redcause
