// The real daemon in a sandbox, and events to tell it.
#pragma once

#include <optional>

#include <boost/json/object.hpp>

#include "support/sandbox.hpp"

namespace redcause::test {

/// One line of JSON Lines each, for the repository acme/app. `fields` add to the defaults or replace them.
/// Commit N is "cN" on main, the child of "cN-1", made N hours into 2 March 2026.
std::string commit(int number, const boost::json::object& fields = {});
/// PR N has the head "hN", and an author of its own.
std::string change(int pr, const boost::json::object& fields = {});
/// A run of the job "test" that has failed with `log`, or passed if that is empty. Its id is "tN", or "pN" for a PR.
std::string trunk_run(int number, const std::string& log, const boost::json::object& fields = {});
std::string pull_run(int pr, int base, const std::string& log, const boost::json::object& fields = {});
/// A log's line for a failed test of tests/test_io.py.
std::string failed_test(const std::string& name, const std::string& message = "OSError: short write");

/// Serves `store.db` on `api.sock`, and watches `logs`. It answers by the time that the constructor returns.
class Daemon {
public:
  struct Answer {
    int status = 0;
    std::string body;

    [[nodiscard]] boost::json::value json() const;
  };

  explicit Daemon(const Sandbox& box, const std::string& flags = "");

  /// With curl. `flags` are for it.
  Answer get(const std::string& target, const std::string& flags = "") const;
  Answer post(const std::string& target, std::string_view body) const;
  /// The data of the stream's events of one type, from its beginning up to now.
  [[nodiscard]] std::vector<boost::json::value> published(const std::string& type) const;
  /// Waits for the run to have a verdict, and gives it.
  boost::json::value verdict_of(const std::string& run) const;

  [[nodiscard]] Process& process() { return m_process; }

private:
  const Sandbox& m_box;
  Process m_process;
  mutable std::optional<Process> m_stream;
};

}  // namespace redcause::test
