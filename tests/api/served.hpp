// A daemon with tokens, and the senders that call it.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {

inline std::string secret(const std::string& name) {
  return name + "-0123456789abcdef";
}

inline std::string token(const Sandbox& box, const std::string& name, const std::string& keys) {
  box.write(name, "\xEF\xBB\xBF" + secret(name) + "\r\n");
  return fmt::format("[[token]]\nfile = '{}'\n{}\n", name, keys);
}

inline std::string with_config(const Sandbox& box, const std::string& text) {
  box.write("conf", text);
  return "--config conf --listen 127.0.0.1:0";
}

inline std::string all_tokens(const Sandbox& box) {
  return token(box, "reader", "") + token(box, "job", "right = 'job'") + token(box, "forge", "right = 'forge'") +
         token(box, "narrow", "right = 'operator'\nrepos = ['acme/*']");
}

/// A daemon on TCP, which knows one failure in acme/app and one in other/app.
struct Served {
  Served(const Sandbox& sandbox, const std::string& config) : box{sandbox}, daemon{box, with_config(box, config)} {
    const auto said = daemon.process().err();
    url = "http://" + std::string{split(std::string_view{said}.substr(said.find("127.0.0.1:")), " \n").front()};
    const auto events =
        pull_run(1, 1, failed_test("test_hidden"), {{"repo", "other/app"}}) + pull_run(1, 1, failed_test("test_ours"));
    REQUIRE(daemon.post("/v1/events", events).status == 200);
  }

  /// With no token if `name` is empty.
  [[nodiscard]] int status(const std::string& name, const std::string& target, const std::string& flags = "") const {
    const auto header = name.empty() ? "" : fmt::format("-H 'Authorization: Bearer {}'", secret(name));
    return std::stoi(box.run(fmt::format("curl -s --noproxy '*' -o answer -w '%{{http_code}}' {} {} '{}{}'", header,
                                         flags, url, target))
                         .out);
  }

  [[nodiscard]] int post(const std::string& name, const std::string& events) const {
    box.write("events", events);
    return status(name, "/v1/events", "--data-binary @events");
  }

  [[nodiscard]] Finished run(const std::string& name, const std::string& command) const {
    return box.run(fmt::format("REDCAUSE_TOKEN={} redcause {}", secret(name),
                               fmt::format(fmt::runtime(command), "--server " + url)));
  }

  const Sandbox& box;
  Daemon daemon;
  std::string url;
};

/// Only root can act as another user.
inline bool can_be_others() {
  if (::geteuid() != 0) WARN("not run, since it needs root");
  return ::geteuid() == 0;
}

/// Goes before a command.
inline std::string as_user(int user) {
  return fmt::format("chmod 755 . && chmod 666 api.sock && setpriv --reuid {0} --regid {0} --clear-groups ", user);
}

inline std::string text_at(const boost::json::value& object, std::string_view key) {
  return std::string{object.at(key).as_string()};
}

}  // namespace redcause::test
