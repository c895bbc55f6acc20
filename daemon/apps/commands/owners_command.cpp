#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"
#include "scan/source/log_archive.hpp"
#include "views/codeowners/reader.hpp"
#include "views/owners.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  std::vector<std::string> paths;
  std::string repo;
  std::string file;
  std::string forge;
  bool json = false;
};

ForgeKind forge_of(const Options& options) {
  const auto* by_place = has(options.file, ".gitlab/") ? "gitlab" : has(options.file, ".gitea/") ? "gitea" : "github";
  const auto forge = enum_named<ForgeKind>(options.forge.empty() ? by_place : options.forge);
  if (!forge)
    throw InputError{fmt::format("--forge is \"{}\"; expected one of {}", options.forge, enum_names<ForgeKind>())};
  return *forge;
}

json::object ask(const Options& options) {
  if (!options.file.empty()) {
    return owners_json({.forge = forge_of(options),
                        .path = printable(options.file),
                        .text = read_text(options.file, max_owners_bytes)},
                       {options.paths.begin(), options.paths.end()});
  }
  if (!options.forge.empty()) throw InputError{"--forge needs --file"};
  return options.settings.client()
      .call(get("/v1/owners", {{"repo", options.repo}, {"paths", join(options.paths, "\n")}}))
      .json.as_object();
}

int show_owners(const Options& options) {
  const auto answer = ask(options);
  const auto& problems = answer.at("problems").as_array();
  if (options.json) {
    print_json(answer);
  } else if (answer.at("file").is_null()) {
    print(fmt::format("No CODEOWNERS is known for {}.\n", printable(field(answer, "repo"))));
  } else {
    for (const auto& each : answer.at("paths").as_array()) {
      const auto owners = owners_field(each.as_object());
      print(fmt::format("{}  {}\n", field(each.as_object(), "path"), owners.empty() ? "(no owner)" : owners));
    }
    if (options.paths.empty()) {
      for (const auto& owner : answer.at("owners").as_array()) print(std::string{owner.as_string()} + '\n');
    }
    for (const auto& each : problems) {
      const auto& bad = each.as_object();
      complain(
          BadLine{bad.at("line").as_int64(), field(bad, "text"), field(bad, "why")}.message(field(answer, "file")));
    }
  }
  return problems.empty() ? exit_done : exit_no;
}

}  // namespace

Command owners_command() {
  const auto options = std::make_shared<Options>();
  Command command{"owners",
                  "Show who owns files, by CODEOWNERS; exit with 1 if that has a bad line",
                  {{"PATH", &options->paths, "Paths from the repository's root (default: list every owner)"},
                   {"--repo", &options->repo, "The repository; needed if there are several"},
                   {"--file", &options->file, "Read this CODEOWNERS in place of the stored one"},
                   {"--forge", &options->forge,
                    "The syntax of --file: github, gitlab or gitea (default: by its folder, else github)"},
                   {"--json", &options->json, "Print JSON"}},
                  [options] { return show_owners(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

}  // namespace redcause
