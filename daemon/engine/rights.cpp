#include "engine/rights.hpp"

#include <algorithm>
#include <array>

#include <pwd.h>
#include <unistd.h>

namespace redcause {

Source source_of_user(uid_t user, const Config& config) {
  if (user == 0 || user == ::geteuid()) return Source::operator_;
  const auto is_user = [&](const std::string& name) {
    std::array<char, 4096> room{};
    passwd entry{};
    passwd* found = nullptr;
    ::getpwnam_r(name.c_str(), &entry, room.data(), room.size(), &found);
    return found != nullptr ? found->pw_uid == user : name == std::to_string(user);
  };
  return std::ranges::any_of(config.trusted_users, is_user) ? Source::forge : Source::job;
}

}  // namespace redcause
