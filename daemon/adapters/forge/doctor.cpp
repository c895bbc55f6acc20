#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/bot.hpp"
#include "base/cli/terminal.hpp"

namespace redcause::bot {
namespace {

void warn(const std::string& what, std::string_view problem) {
  print(fmt::format("{} {}: {}\n", styled(Style::yellow, "warn"), printable(what), printable(problem)));
}

void list_troubles(const Config& config, const RepoConfig& repo) try {
  for (const auto& trouble : recent_troubles(config.state, lower(repo.name)))
    warn(fmt::format("{}: {}, at {}", repo.name, trouble.what, rfc3339(trouble.time)), trouble.error);
} catch (const std::exception& error) {
  warn("the bot's state", error.what());
}

class Doctor {
public:
  /// `probe` may give a remark.
  bool check(const std::string& what, const std::function<std::string()>& probe, bool is_optional = false) {
    try {
      const auto remark = probe();
      print(fmt::format("{}   {}{}{}\n", styled(Style::green, "ok"), what, remark.empty() ? "" : ": ",
                        printable(remark)));
      return true;
    } catch (const std::exception& error) {
      if (is_optional) {
        warn(what, error.what());
        return false;
      }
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
      const auto probe = [&] {
        right.probe();
        return "";
      };
      check(fmt::format("{}: {}", repo.name, right.name), probe, right.is_optional);
    }
    if (!repo.status.empty() && forge.kind() != ForgeKind::gitlab) {
      check_protection(forge, repo, project.default_branch);
      for (const auto& branch : repo.trunks) {
        if (branch != project.default_branch) check_protection(forge, repo, branch);
      }
    }
    check_reading(forge, repo);
  }

  [[nodiscard]] bool healthy() const { return m_healthy; }

private:
  void check_protection(Forge& forge, const RepoConfig& repo, const std::string& branch) {
    const auto compare = [&] {
      auto others = forge.required_checks(branch);
      if (others.empty()) return fmt::format("it requires no check, so `{}` only informs", repo.status);
      const bool has_status =
          std::ranges::any_of(others, [&](const std::string& glob) { return glob_matches(glob, repo.status); });
      std::erase(others, repo.status);
      const auto names = join(others, "`, `");
      if (!has_status)
        throw std::runtime_error{
            fmt::format("it requires `{}` but not `{}`, so the status gates nothing", names, repo.status)};
      if (!others.empty()) {
        throw std::runtime_error{fmt::format(
            "it requires `{}` beside `{}`, so a failure there blocks even if it is excused", names, repo.status)};
      }
      return fmt::format("it requires only `{}`", repo.status);
    };
    check(fmt::format("{}: the protection of {}", repo.name, branch), compare, true);
  }

  /// Reads what the bot would, since having the right does not show that the server can answer.
  void check_reading(Forge& forge, const RepoConfig& repo) {
    const auto read_newest = [&] {
      const auto pulls = forge.pulls_updated_since(now() - day);
      if (pulls.empty()) return std::string{"none has changed today"};
      const auto& pull = *std::ranges::max_element(pulls, {}, &Pull::updated_at);
      forge.pull_diff(pull.number);
      const auto pipelines = forge.pipelines_of(pull);
      if (!pipelines.empty()) forge.jobs(pipelines.front());
      return fmt::format("PR {}", pull.number);
    };
    check(repo.name + ": the newest PR's files and jobs", read_newest);
  }

  bool m_healthy = true;
};

}  // namespace

bool check_setup(const Config& config) {
  Doctor doctor;
  doctor.check("the daemon", [&] {
    DaemonClient{config}.check_trust();
    return config.daemon + " takes this user's word";
  });
  for (const auto& forge : config.forges) {
    auto connection = connection_to(config, forge);
    for (const auto& repo : forge.repos) {
      doctor.check(*adapter(connection, forge, repo.name), repo);
      list_troubles(config, repo);
    }
  }
  return doctor.healthy();
}

}  // namespace redcause::bot
