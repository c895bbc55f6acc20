#include "adapters/experiment/leaks.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include <fmt/core.h>
#include <sys/stat.h>

#include "adapters/experiment/checkout_copy.hpp"
#include "base/text.hpp"
#include "base/word_list.hpp"
#include "model/verdict.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

/// A larger file is taken for a part of some toolchain.
constexpr std::size_t max_searched_bytes = std::size_t{64} << 20U;

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool is_compiled_source(const fs::path& path) {
  return is_one_of(path.extension().native(),
                   ".c .cc .cpp .cxx .h .hh .hpp .cu .m .mm .s .S .rs .go .java .kt .scala .groovy .cs .fs .swift .zig "
                   ".hs .ml .d .nim .f90 .pyx .proto");
}

/// A native program, object or library, or an archive of Java or .NET code.
bool is_compiled(const fs::path& path) {
  std::string start(4, '\0');
  std::ifstream{path, std::ios::binary}.read(start.data(), std::ssize(start));
  return start == "\177ELF" || is_one_of(path.extension().native(), ".a .rlib .jar .class .dll .wasm");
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

/// Whether a run with the change wrote it. Toolchains check their own caches against the sources.
bool is_left_by_change(const fs::path& path, const Difference& difference, fs::file_time_type copied_at) {
  std::error_code gone;
  if (difference.files.empty() || !is_regular_file(path, gone)) return false;
  const auto written = last_write_time(path, gone);
  return written >= difference.first_run && written < copied_at &&
         std::ranges::none_of(
             path,
             [](const fs::path& part) {
               return is_one_of(
                   part.native(),
                   "__pycache__ site-packages node_modules go-build mod telemetry ccache .ccache sccache .cargo "
                   ".rustup .gradle .m2 .npm .nuget node-compile-cache");
             });
}

/// The changed files whose own version the run never read. Only these can have come in by another way.
class UnreadChanges {
public:
  UnreadChanges(const Difference& difference, const std::set<fs::path>& read, const fs::path& copy) {
    for (const fs::path file : difference.files) {
      if (read.contains(copy / file) || is_one_of(file.extension().native(), ".md .rst .adoc")) continue;
      m_by_name.emplace(fs::path{module_of(file)}.filename(), file);
      if (is_compiled_source(file)) m_sources.push_back(file.filename());
    }
    m_built_anything = std::ranges::any_of(
        read, [&](const fs::path& file) { return is_inside(file, copy) && is_compiled_source(file); });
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

/// The kernel's names for the sockets that listen on these ports.
std::set<std::string> listening_sockets(const std::set<int>& ports) {
  std::set<std::string> sockets;
  for (const auto* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream rows{table};
    for (std::string row; std::getline(rows, row);) {
      const auto columns = split(row, " ");
      if (columns.size() < 10 || columns[3] != "0A") continue;
      const auto port = std::stoi(std::string{columns[1].substr(columns[1].find(':') + 1)}, nullptr, 16);
      if (ports.contains(port)) sockets.insert(fmt::format("socket:[{}]", columns[9]));
    }
  }
  return sockets;
}

/// The name of a server on one of these ports that was started in the checkout, or nothing.
std::string server_of_checkout(const Checkout& checkout, const std::set<int>& ports) {
  const auto sockets = listening_sockets(ports);
  if (sockets.empty()) return {};
  std::error_code gone;
  for (const auto& process : fs::directory_iterator{"/proc", gone}) {
    const auto program = read_symlink(process.path() / "exe", gone);
    if (!is_inside(program, checkout.root()) && !is_inside(read_symlink(process.path() / "cwd", gone), checkout.root()))
      continue;
    for (fs::directory_iterator file{process.path() / "fd", gone}; file != fs::directory_iterator{};
         file.increment(gone)) {
      if (sockets.contains(read_symlink(file->path(), gone))) return program.filename();
    }
  }
  return {};
}

}  // namespace

std::optional<Leak> find_leak(const Checkout& checkout, const Difference& difference, std::span<const FileTrace> traces,
                              const fs::path& copy, fs::file_time_type copied_at) {
  std::set<std::string> opened;
  for (const auto& trace : traces) opened.insert(trace.files().begin(), trace.files().end());
  const auto& trace = traces.back();
  std::set<fs::path> read;
  for (const auto& file : opened) {
    std::error_code absent;
    // A file that the change deletes or adds is absent on one side, and looking for it is still reading it.
    const bool matters_if_absent = is_inside(file, copy) || is_inside(file, checkout.root());
    auto real = matters_if_absent ? fs::weakly_canonical(file, absent) : fs::canonical(file, absent);
    if (!absent) read.insert(std::move(real));
  }
  const UnreadChanges unread{difference, read, copy};
  if (!unread.empty() && !trace.fault().empty()) return Leak{"could not be checked, since " + trace.fault()};
  const auto leak = [](const fs::path& file, std::string_view which) {
    return Leak{fmt::format("used {}, which {}", backticked(file.native()), which), file};
  };
  // Importers look for a file with `stat` or in its folder's list, so the trace does not show that they missed it.
  const bool adds_or_deletes = std::ranges::any_of(difference.files, [&](const std::string& file) {
    std::error_code unknown;
    return exists(copy / file, unknown) != exists(checkout.root() / file, unknown);
  });
  for (const auto& file : read) {
    if (is_inside(file, copy) || is_inside(file, "/proc") || is_inside(file, "/sys") || has(file.native(), "/.git/"))
      continue;
    const bool in_checkout = is_inside(file, checkout.root());
    if (!in_checkout && is_left_by_change(file, difference, copied_at))
      return leak(file, "a run with the change wrote");
    if (in_checkout && std::ranges::binary_search(difference.files, file.lexically_relative(checkout.root()).native()))
      return leak(file, "is the checkout's own");
    if (in_checkout && adds_or_deletes && !unread.empty()) {
      const auto relative = file.lexically_relative(checkout.root());
      std::error_code unknown;
      const bool is_source =
          file.extension() == ".pyc" || fs::is_regular_file(symlink_status(copy / relative, unknown));
      const bool is_linked = fs::is_symlink(symlink_status(copy / *relative.begin(), unknown));
      if (is_source && !is_linked && !is_installed_package(relative)) return leak(file, "is the checkout's own");
    }
    struct stat status{};
    if (unread.empty() || ::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    std::error_code gone;
    if (status.st_mtime < difference.since || last_write_time(file, gone) >= copied_at) continue;
    const bool is_build_output = in_checkout && !is_installed_package(file.lexically_relative(checkout.root())) &&
                                 !exists(file.parent_path() / "pyvenv.cfg") &&
                                 !exists(file.parent_path().parent_path() / "pyvenv.cfg");
    if (is_build_output || unread.may_be_in(file)) return leak(file, "may have been made from the checkout");
  }
  if (const auto server = unread.empty() ? "" : server_of_checkout(checkout, trace.ports()); !server.empty()) {
    return Leak{fmt::format("talked to {}, a server that was started in the checkout", backticked(server))};
  }
  return std::nullopt;
}

std::string find_missing_file(const Checkout& checkout, const Difference& difference, const FileTrace& trace,
                              const fs::path& copy) {
  for (const auto& name : trace.files()) {
    const auto file = fs::path{name}.lexically_normal();
    std::error_code unknown;
    if (!is_inside(file, copy) || exists(file, unknown)) continue;
    const auto relative = file.lexically_relative(copy).native();
    if (relative.starts_with(".git/") || has(lower(relative), "cache") ||
        std::ranges::binary_search(difference.files, relative)) {
      continue;
    }
    if (is_regular_file(checkout.root() / relative, unknown)) return relative;
  }
  return {};
}

std::string first_dependency_list(const std::vector<std::string>& files) {
  const auto found = std::ranges::find_if(files, [](const std::string& file) {
    const auto name = lower(fs::path{file}.filename().native());
    // Cargo, Go, Maven and Gradle fetch what each commit lists as part of the command.
    if (name == "cargo.lock") return false;
    return name.starts_with("requirements") || name.starts_with("dockerfile") || name.ends_with(".lock") ||
           name.ends_with(".gemspec") || has(name, "-lock.") || file.starts_with(".github/workflows/") ||
           is_one_of(name,
                     "package.json pyproject.toml setup.py setup.cfg pipfile environment.yml gemfile composer.json "
                     "conanfile.txt conanfile.py vcpkg.json .tool-versions .python-version .nvmrc .gitlab-ci.yml");
  });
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
