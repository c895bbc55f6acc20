#include "adapters/experiment/checkout_copy.hpp"

#include <algorithm>
#include <fstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folder_prefix = "redcause-copy-";

/// A copy is in use for as long as its folder is locked.
Descriptor try_lock(const fs::path& folder) {
  Descriptor lock{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor{};
}

void remove_folder(const fs::path& folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (!error) return;
  // Some tools, such as Go, leave folders that are not writable.
  run_captured({"chmod", "-R", "u+rwx", folder});
  fs::remove_all(folder, error);
}

/// A hook's variables would make git use the user's repository and index.
void forget_repository(Invocation& invocation) {
  for (const auto* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}) {
    invocation.variables.erase(name);
  }
}

ProcessResult git_in(const fs::path& folder, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"});
  auto invocation = Invocation::here(std::move(words));
  invocation.folder = folder;
  forget_repository(invocation);
  return run_process(invocation, {});
}

void write_file(const fs::path& path, const std::string& text) {
  if (!(std::ofstream{path} << text << std::flush)) throw std::runtime_error{with_errno(path.native())};
}

/// `git worktree` and `git clone` would be shorter, but one writes to the original and the other copies a shallow one.
void borrow_repository(const Checkout& original, const fs::path& root) {
  const auto facts = original.git({"rev-parse", "--show-object-format", "--git-common-dir"}).out;
  const auto lines = split(facts, "\n");
  const auto repository = original.root() / lines.at(1);
  fs::create_directories(root);
  const auto made = git_in(root, {"init", "--quiet", "--template=", fmt::format("--object-format={}", lines.at(0))});
  if (!made.passed) throw std::runtime_error{"git init failed: " + printable(made.output)};
  write_file(root / ".git/objects/info/alternates", (repository / "objects").native() + '\n');
  if (exists(repository / "shallow")) fs::copy_file(repository / "shallow", root / ".git/shallow");
  if (exists(repository / "lfs")) fs::create_directory_symlink(repository / "lfs", root / ".git/lfs");
  // Builds take their version from tags.
  write_file(root / ".git/packed-refs",
             original.git({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"}).out);
}

void check_out(const Checkout& original, const fs::path& root, const std::string& commit) {
  if (exists(root / ".git")) {
    git_in(root, {"clean", "--quiet", "-ffdx"});
  } else {
    borrow_repository(original, root);
  }
  const auto done = git_in(root, {"checkout", "--quiet", "--force", "--detach", commit});
  if (!done.passed || has(done.output, "error:")) {
    throw InputError{fmt::format("cannot check out {} from {}; if the clone is shallow or partial, fetch it whole: {}",
                                 commit, original.root().native(), printable(trim(done.output), 200))};
  }
  if (!exists(root / ".gitmodules")) return;
  for (const auto& entry : original.git_list({"ls-tree", "-r", "-z", commit})) {
    constexpr std::string_view submodule_mode = "160000 commit ";
    if (!entry.starts_with(submodule_mode)) continue;
    const auto tab = entry.find('\t');
    const auto wanted = entry.substr(submodule_mode.size(), tab - submodule_mode.size());
    const auto path = entry.substr(tab + 1);
    const Checkout submodule{original.root() / path};
    // One that the user has left empty stays so.
    if (is_directory(submodule.root()) && fs::is_empty(submodule.root())) continue;
    if (!exists(submodule.root() / ".git") || submodule.git({"cat-file", "-e", wanted}).status != 0) {
      throw InputError{fmt::format("the submodule {0} lacks the commit {1}; get it with `git -C {0} fetch origin {1}`",
                                   printable(path), wanted)};
    }
    check_out(submodule, root / path, wanted);
  }
}

/// Replaces a folder's path where it stands whole, and not as a part of a longer one.
std::string with_folder_replaced(const std::string& text, const std::string& from, const std::string& to) {
  const auto is_in_name = [](char c) { return is_alnum(c) || c == '_' || c == '-' || c == '.'; };
  std::string result;
  std::size_t copied = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + from.size())) {
    const auto end = at + from.size();
    const bool follows_option = at >= 2 && text[at - 2] == '-';  // As in -I/path.
    if (is_in_name(text[end]) || (at > 0 && is_in_name(text[at - 1]) && !follows_option)) continue;
    result.append(text, copied, at - copied).append(to);
    copied = end;
  }
  return result.append(text, copied);
}

}  // namespace

CheckoutCopy::CheckoutCopy(const Checkout& original) : m_original{original} {
  auto name = (canonical(fs::temp_directory_path()) / folder_prefix).native() + "XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error{with_errno("cannot make " + name)};
  m_folder = name;
  m_lock = try_lock(m_folder);
  // Some tools name a project after its folder.
  m_root = m_folder / (original.root().has_filename() ? original.root().filename() : "checkout");
}

CheckoutCopy::~CheckoutCopy() {
  remove_folder(m_folder);
}

void CheckoutCopy::reset(const std::string& commit) {
  check_out(m_original, m_root, commit);
}

void CheckoutCopy::take_files(const std::vector<std::string>& paths) {
  for (const auto& path : paths) {
    const auto from = m_original.root() / path;
    // Where a link has replaced a folder, the folder's old paths lead out of the copy.
    if (const auto folder = (m_root / path).parent_path(); fs::weakly_canonical(folder) != folder) continue;
    fs::remove_all(m_root / path);
    if (!exists(symlink_status(from))) continue;
    fs::create_directories((m_root / path).parent_path());
    fs::copy(from, m_root / path, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

void CheckoutCopy::link_packages() {
  for (const auto& entry : m_original.ignored()) {
    if (!entry.ends_with('/')) continue;
    const auto folder = fs::path{entry}.parent_path();
    const auto target = m_original.root() / folder;
    std::error_code absent;
    if (is_installed_package(folder.filename()) || exists(target / "pyvenv.cfg")) {
      fs::create_directory_symlink(target, m_root / folder, absent);
      // Give the files beside it the original's times. If they looked newer than the packages, `make` would install
      // those again, through the link and so into the user's checkout.
      for (const auto& beside : fs::directory_iterator{target.parent_path(), absent}) {
        const auto copy = (m_root / folder).parent_path() / beside.path().filename();
        if (is_regular_file(symlink_status(copy))) last_write_time(copy, beside.last_write_time(absent), absent);
      }
    }
  }
}

Invocation CheckoutCopy::moved_here(Invocation invocation) const {
  forget_repository(invocation);
  const auto move = [&](std::string& text) { text = with_folder_replaced(text, m_original.root(), m_root); };
  std::ranges::for_each(invocation.words, move);
  for (auto& [name, value] : invocation.variables) move(value);
  invocation.folder = (m_root / invocation.folder.lexically_relative(m_original.root())).lexically_normal();
  if (!invocation.folder.has_filename()) invocation.folder = invocation.folder.parent_path();
  invocation.variables["PWD"] = invocation.folder;
  // Do not share a target folder: Cargo would later reuse what is built here when it runs in the original.
  const auto shared_target = invocation.variables.find("CARGO_TARGET_DIR");
  if (shared_target != invocation.variables.end() && !shared_target->second.starts_with(m_root.native())) {
    shared_target->second = m_root / "target";
  }
  return invocation;
}

std::string CheckoutCopy::moved_back(const std::string& output) const {
  return with_folder_replaced(output, m_root, m_original.root());
}

bool is_installed_package(const fs::path& path) {
  return std::ranges::any_of(path, [](const fs::path& part) {
    return part == "node_modules" || part == "site-packages" || part == "dist-packages" || part == "vendor";
  });
}

void clear_abandoned_copies() {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator{fs::temp_directory_path(error), error}) {
    if (!entry.path().filename().native().starts_with(folder_prefix)) continue;
    // An empty one may be about to be locked by its maker.
    if (fs::is_empty(entry.path(), error) || error) continue;
    const auto lock = try_lock(entry.path());
    if (lock && status_of(lock).st_uid == ::geteuid()) remove_folder(entry.path());
  }
}

}  // namespace redcause
