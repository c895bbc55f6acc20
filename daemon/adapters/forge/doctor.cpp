#include <fmt/core.h>

#include "adapters/forge/bot.hpp"
#include "base/cli/terminal.hpp"

namespace redcause::bot {
namespace {

class Doctor {
public:
  /// `probe` may give a remark.
  bool check(const std::string& what, const std::function<std::string()>& probe) {
    try {
      const auto remark = probe();
      print(fmt::format("{}   {}{}{}\n", styled(Style::green, "ok"), what, remark.empty() ? "" : ": ",
                        printable(remark)));
      return true;
    } catch (const std::exception& error) {
      print(fmt::format("{} {}: {}\n", styled(Style::red, "FAIL"), what, printable(error.what())));
      return m_healthy = false;
    }
  }

  void check(Forge& forge, const RepoConfig& repo) {
    Project project;
    const auto find = [&] {
      try {
        project = forge.project();
      } catch (const Refused& refusal) {
        throw std::runtime_error{
            fmt::format("{}; check the name, the url, and that the credentials are current and cover this repository",
                        refusal.what())};
      }
      if (!equal_caseless(project.name, repo.name)) throw std::runtime_error{"it is now called " + project.name};
      return fmt::format("trunk is {}, and comments come from {}", project.default_branch, forge.own_login());
    };
    if (!check(repo.name, find)) return;
    for (const auto& branch : repo.trunks) {
      check(fmt::format("{}: the trunk {}", repo.name, branch), [&] {
        if (forge.history(branch).empty()) throw std::runtime_error{"there is no such branch"};
        return "";
      });
    }
    for (const auto& right : forge.rights(repo, project.default_branch)) {
      check(fmt::format("{}: {}", repo.name, right.name), [&] {
        right.probe();
        return "";
      });
    }
  }

  [[nodiscard]] bool healthy() const { return m_healthy; }

private:
  bool m_healthy = true;
};

}  // namespace

bool examine(const Config& config) {
  Doctor doctor;
  doctor.check("the daemon", [&] {
    DaemonClient{config}.check_trust();
    return config.daemon + " takes this user's word";
  });
  for (const auto& forge : config.forges) {
    auto connection = connection_to(config, forge);
    for (const auto& repo : forge.repos) doctor.check(*adapter(connection, forge, repo.name), repo);
  }
  return doctor.healthy();
}

}  // namespace redcause::bot
