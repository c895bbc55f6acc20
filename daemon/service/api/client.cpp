#include "service/api/client.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/http/remote.hpp"
#include "base/http/sockets.hpp"
#include "service/api/routes.hpp"
#include "service/batch/reclassify.hpp"
#include "service/engine/outbox.hpp"
#include "service/engine/upgrade.hpp"

namespace redcause {

Client::Client(Config config, std::string socket) : m_config{std::move(config)}, m_socket{std::move(socket)} {}

std::optional<WriteLock> Client::lock_store() {
  if (!m_socket.empty()) return std::nullopt;
  auto lock = WriteLock::try_take(m_config.db);
  if (!lock) m_socket = WriteLock::socket_of_holder(m_config.db);
  if (!lock && m_socket.empty())
    throw StoreError{fmt::format("{}: another redcause is writing this store", m_config.db)};
  return lock;
}

/// Only its daemon knows whether a hub is up to date.
void Client::prefer_daemon_of_hub() {
  if (!m_socket.empty() || load_fleet_config(*m_reader).role != FleetRole::hub) return;
  try {
    if (auto socket = WriteLock::socket_of_holder(m_config.db); !socket.empty() && connect_to_path(socket)) {
      m_socket = std::move(socket);
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a backup has no lock file, and no daemon
  }
}

Response Client::call(const HttpRequest& request) {
  if (m_socket.empty() && !m_reader) m_reader = open_upgraded_for_reading(m_config);
  if (request.path == "/v1/pr" || request.path == "/v1/comment" || request.path == "/v1/doctor") prefer_daemon_of_hub();
  // A preview writes too, and then undoes it.
  if ((request.method != "GET" || request.path == "/v1/rulings/preview") && !m_service) {
    if (auto lock = lock_store()) {
      m_service = std::make_unique<Service>(m_config, std::move(*lock));
      m_reclassifier = std::make_shared<Reclassifier>(*m_service);
    }
  }
  auto response = [&] {
    if (!m_socket.empty()) return call_remote(m_socket, request);
    Context context{*m_reader, m_config, m_service.get()};
    context.reclassifier = m_reclassifier.get();
    return answer({request}, context);
  }();
  if (response.status == 404) throw NotFound{detail_of(response)};
  if (response.status >= 500) throw std::runtime_error{detail_of(response)};
  if (response.status >= 400) throw InputError{detail_of(response)};
  return response;
}

void Client::for_each(HttpRequest request, std::string_view list,
                      const std::function<void(const boost::json::object&)>& visit) {
  request.query.emplace("limit", std::to_string(max_page_items));
  for (;;) {
    const auto response = call(request);
    for (const auto& item : response.json.at(list).as_array()) visit(item.as_object());
    const auto& next = response.json.at("next");
    if (next.is_null()) return;
    request.query["after"] = std::string_view{next.as_string()};
  }
}

}  // namespace redcause
