#include "adapters/experiment/leaks.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>

#include <fmt/core.h>
#include <sys/stat.h>

#include "adapters/experiment/checkout_copy.hpp"
#include "adapters/experiment/servers.hpp"
#include "base/text.hpp"
#include "base/word_list.hpp"
#include "model/verdict.hpp"
#include "verdict/file_kinds.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

/// A larger file is taken for a part of some toolchain.
constexpr std::size_t max_searched_bytes = std::size_t{64} << 20U;

bool is_compiled_source(const fs::path& path) {
  return is_one_of(path.extension().native(),
                   ".c .cc .cpp .cxx .h .hh .hpp .cu .m .mm .s .S .rs .go .java .kt .scala .groovy .cs .fs .swift .zig "
                   ".hs .ml .d .nim .f90 .pyx .proto");
}

bool starts_with(const fs::path& path, std::string_view bytes) {
  std::string start(bytes.size(), '\0');
  std::ifstream{path, std::ios::binary}.read(start.data(), std::ssize(start));
  return start == bytes;
}

/// A native program, object or library, or an archive of Java or .NET code.
bool is_compiled(const fs::path& path) {
  return starts_with(path, "\177ELF") || is_one_of(path.extension().native(), ".a .rlib .jar .class .dll .wasm");
}

bool is_from_distribution(const fs::path& path) {
  return is_inside(path, "/lib") || is_inside(path, "/bin") ||
         (is_inside(path, "/usr") && !is_inside(path, "/usr/local"));
}

/// "shop/cart" for src/shop/cart.py, for its installed copy, and for shop/__pycache__/cart.cpython-311.pyc.
std::string module_of(const fs::path& path) {
  const auto folder =
      path.parent_path().filename() == "__pycache__" ? path.parent_path().parent_path() : path.parent_path();
  const auto name = path.filename().native();
  return folder.filename() / name.substr(0, name.find('.', 1));
}

/// Toolchains check their own caches against the sources.
bool is_in_a_cache(const fs::path& path) {
  return std::ranges::any_of(path, [](const fs::path& part) {
    return is_one_of(part.native(),
                     "__pycache__ site-packages node_modules go-build mod telemetry ccache .ccache sccache .cargo "
                     ".rustup .gradle .m2 .npm .nuget node-compile-cache");
  });
}

/// Files by their real paths, each with the time at which it had last been written when a run first opened it.
using OpenedFiles = std::map<fs::path, fs::file_time_type>;

/// The changed files whose own version the run never read. Only these can have come in by another way.
class UnreadChanges {
public:
  UnreadChanges(const Difference& difference, const OpenedFiles& read, const fs::path& copy) {
    for (const fs::path file : difference.files) {
      if (read.contains(copy / file) || is_markup(file.native())) continue;
      m_by_name.emplace(fs::path{module_of(file)}.filename(), file);
      if (is_compiled_source(file)) m_sources.push_back(file.filename());
    }
    m_built_anything = std::ranges::any_of(read | std::views::keys, [&](const fs::path& file) {
      return is_inside(file, copy) && is_compiled_source(file);
    });
  }

  [[nodiscard]] bool empty() const { return m_by_name.empty(); }

  /// Whether a file from elsewhere may be one of them, installed or compiled.
  [[nodiscard]] bool may_be_in(const fs::path& path) const {
    const fs::path module = module_of(path);
    const auto [first, last] = m_by_name.equal_range(module.filename());
    const bool is_namesake = std::any_of(first, last, [&](const auto& entry) {
      const auto folder = entry.second.parent_path().filename();
      const bool folder_is_not_installed = folder.empty() || is_one_of(folder.native(), "src lib bin scripts");
      return folder_is_not_installed || folder == module.parent_path();
    });
    return is_namesake || (!m_sources.empty() && !is_from_distribution(path) && is_compiled(path) &&
                           (!m_built_anything || names_a_source(path)));
  }

private:
  /// A compiler leaves the names of its sources in what it makes.
  [[nodiscard]] bool names_a_source(const fs::path& path) const {
    std::error_code gone;
    if (file_size(path, gone) > max_searched_bytes) return false;
    const auto bytes = read_file(path, max_searched_bytes);
    return std::ranges::any_of(m_sources, [&](const fs::path& source) {
      return has(bytes, source.native()) || has(bytes, '/' + source.stem().native() + ".class");
    });
  }

  std::multimap<std::string, fs::path> m_by_name;
  std::vector<fs::path> m_sources;
  bool m_built_anything = false;
};

class LeakSearch {
public:
  LeakSearch(const Checkout& checkout, const Difference& difference, const TracedRuns& runs)
      : m_checkout{checkout},
        m_difference{difference},
        m_runs{runs},
        m_opened{opened_files()},
        m_unread{difference, m_opened, runs.copy},
        m_adds_or_deletes{
            std::ranges::any_of(difference.files, [&](const auto& file) { return is_on_one_side(file); })} {}

  [[nodiscard]] std::optional<Leak> find() const {
    const auto& trace = m_runs.traces.back();
    if (!m_unread.empty() && !trace.fault().empty()) return Leak{"could not be checked, since " + trace.fault()};
    for (const auto& [file, written] : m_opened) {
      if (is_beyond_suspicion(file)) continue;
      if (is_left_by_change(file) || is_shared_database(file, written))
        return used(file, "a run with the change wrote");
      if (is_changed_file(file) || is_source_beside_a_change(file)) return used(file, "is the checkout's own");
      if (may_be_made_from_change(file)) return used(file, "may have been made from the checkout");
    }
    for (const auto& name : trace.probed()) {
      const auto file = fs::path{name}.lexically_normal();
      if (is_beyond_suspicion(file)) continue;
      if (is_left_by_change(file)) return used(file, "a run with the change wrote");
      if (is_changed_file(file) && is_on_one_side(in_checkout(file))) return used(file, "is the checkout's own");
    }
    return through_a_server(trace);
  }

private:
  static Leak used(const fs::path& file, std::string_view which) {
    return {fmt::format("used {}, which {}", backticked(file.native()), which), file};
  }

  [[nodiscard]] OpenedFiles opened_files() const {
    OpenedFiles opened;
    for (const auto& trace : m_runs.traces) {
      for (const auto& [file, written] : trace.files()) {
        std::error_code absent;
        // A file that the change deletes or adds is absent on one side, and looking for it is still reading it.
        const bool matters_if_absent = is_inside(file, m_runs.copy) || is_inside(file, m_checkout.root());
        auto real = matters_if_absent ? fs::weakly_canonical(file, absent) : fs::canonical(file, absent);
        if (!absent) opened.try_emplace(std::move(real), written);
      }
    }
    return opened;
  }

  /// Its path from the checkout's root, or nothing if it lies elsewhere.
  [[nodiscard]] fs::path in_checkout(const fs::path& file) const {
    return is_inside(file, m_checkout.root()) ? file.lexically_relative(m_checkout.root()) : fs::path{};
  }

  [[nodiscard]] bool is_on_one_side(const fs::path& relative) const {
    std::error_code unknown;
    return exists(m_runs.copy / relative, unknown) != exists(m_checkout.root() / relative, unknown);
  }

  [[nodiscard]] bool is_beyond_suspicion(const fs::path& file) const {
    return is_inside(file, m_runs.copy) || is_inside(file, "/proc") || is_inside(file, "/sys") ||
           has(file.native(), "/.git/");
  }

  [[nodiscard]] bool is_while_change_ran(fs::file_time_type time) const {
    return !m_difference.files.empty() && time >= m_difference.first_run && time < m_runs.copied_at;
  }

  [[nodiscard]] bool is_left_by_change(const fs::path& file) const {
    std::error_code gone;
    return in_checkout(file).empty() && is_regular_file(file, gone) &&
           is_while_change_ran(last_write_time(file, gone)) && !is_in_a_cache(file);
  }

  /// Whether it is an SQLite file that a run with the change wrote. The base's run writes it too, so only its time when
  /// it was opened shows that.
  [[nodiscard]] bool is_shared_database(const fs::path& file, fs::file_time_type written) const {
    std::error_code gone;
    return may_share_state() && is_while_change_ran(written) && !is_in_a_cache(file) && is_regular_file(file, gone) &&
           starts_with(file, "SQLite format 3");
  }

  [[nodiscard]] bool is_changed_file(const fs::path& file) const {
    return std::ranges::binary_search(m_difference.files, in_checkout(file).native());
  }

  /// An importer such as Python's lists a folder instead of opening each candidate, so the trace does not show whether
  /// it looked for a file that the change adds or deletes.
  [[nodiscard]] bool is_source_beside_a_change(const fs::path& file) const {
    const auto relative = in_checkout(file);
    if (relative.empty() || !m_adds_or_deletes || m_unread.empty()) return false;
    std::error_code unknown;
    const bool is_source =
        file.extension() == ".pyc" || fs::is_regular_file(symlink_status(m_runs.copy / relative, unknown));
    const bool is_linked = fs::is_symlink(symlink_status(m_runs.copy / *relative.begin(), unknown));
    return is_source && !is_linked && !is_installed_package(relative);
  }

  [[nodiscard]] bool may_be_made_from_change(const fs::path& file) const {
    struct stat status{};
    if (m_unread.empty() || ::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    std::error_code gone;
    if (status.st_mtime < m_difference.since || last_write_time(file, gone) >= m_runs.copied_at) return false;
    const auto relative = in_checkout(file);
    const bool is_build_output = !relative.empty() && !is_installed_package(relative) &&
                                 !exists(file.parent_path() / "pyvenv.cfg") &&
                                 !exists(file.parent_path().parent_path() / "pyvenv.cfg");
    return is_build_output || m_unread.may_be_in(file);
  }

  /// A `--setup` is trusted to make databases and images afresh.
  [[nodiscard]] bool may_share_state() const {
    return !m_runs.has_setup && !std::ranges::all_of(m_difference.files, is_markup);
  }

  [[nodiscard]] std::optional<Leak> through_a_server(const FileTrace& trace) const {
    if (const auto name = m_unread.empty() ? "" : server_of_checkout(m_checkout, trace); !name.empty())
      return Leak{fmt::format("talked to {}, a server that was started in the checkout", backticked(name))};
    if (const auto kind = may_share_state() ? server_with_state(trace) : ""; !kind.empty())
      return Leak{fmt::format("talked to {}, which may hold what was made with the change", kind)};
    return std::nullopt;
  }

  const Checkout& m_checkout;
  const Difference& m_difference;
  const TracedRuns& m_runs;
  OpenedFiles m_opened;
  UnreadChanges m_unread;
  bool m_adds_or_deletes;
};

}  // namespace

std::optional<Leak> find_leak(const Checkout& checkout, const Difference& difference, const TracedRuns& runs) {
  return LeakSearch{checkout, difference, runs}.find();
}

std::string find_missing_file(const Checkout& checkout, const Difference& difference, const FileTrace& trace,
                              const fs::path& copy) {
  auto sought = trace.probed();
  for (const auto& [name, written] : trace.files()) sought.insert(name);
  for (const auto& name : sought) {
    const auto file = fs::path{name}.lexically_normal();
    std::error_code unknown;
    if (!is_inside(file, copy) || exists(file, unknown)) continue;
    const auto relative = file.lexically_relative(copy).native();
    if (relative.starts_with(".git/") || has(lower(relative), "cache") ||
        std::ranges::binary_search(difference.files, relative)) {
      continue;
    }
    // Ignore a file that the first run built and this one only asked about: a build checks for its own outputs, and the
    // base's run may have stopped before making them.
    const auto original = checkout.root() / relative;
    const bool was_there_before = last_write_time(original, unknown) < difference.first_run;
    if (is_regular_file(original, unknown) && (was_there_before || trace.files().contains(name))) return relative;
  }
  return {};
}

std::string first_dependency_list(const std::vector<std::string>& files) {
  const auto found = std::ranges::find_if(files, lists_installed_packages);
  return found != files.end() ? *found : "";
}

fs::path python_import_folder(const Checkout& checkout, const Leak& leak) {
  const auto extension = leak.file.extension();
  if (!is_inside(leak.file, checkout.root()) || (extension != ".py" && extension != ".pyc")) return {};
  auto folder = leak.file.parent_path();
  while (folder != checkout.root() && (folder.filename() == "__pycache__" || exists(folder / "__init__.py"))) {
    folder = folder.parent_path();
  }
  return is_installed_package(folder.lexically_relative(checkout.root())) ? fs::path{} : folder;
}

}  // namespace redcause
