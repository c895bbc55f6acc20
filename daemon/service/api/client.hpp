#pragma once

#include <memory>

#include "service/api/http.hpp"
#include "service/engine/service.hpp"

namespace redcause {

class Reclassifier;

/// Calls the routes: through a daemon's socket, or on a store in this process.
/// A write to a store that a daemon holds goes through that daemon, since a second writer would starve it.
class Client {
public:
  /// `socket` may be a URL. With none it opens `config.db`.
  Client(Config config, std::string socket);

  /// Throws InputError or NotFound where the request is at fault, and another exception for other errors.
  Response call(const HttpRequest& request);
  /// Passes on each item of the list named `list`, through all its pages.
  void for_each(HttpRequest request, std::string_view list,
                const std::function<void(const boost::json::object&)>& visit);

  /// The right to write the store, or else nothing, and then all calls go to the daemon that has it.
  std::optional<WriteLock> lock_store();
  [[nodiscard]] const Config& config() const { return m_config; }

private:
  void prefer_daemon_of_hub();

  Config m_config;
  std::string m_socket;
  std::unique_ptr<Service> m_service;
  std::shared_ptr<Reclassifier> m_reclassifier;
  std::unique_ptr<Database> m_reader;
};

}  // namespace redcause
