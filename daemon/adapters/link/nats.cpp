#include "adapters/link/nats.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause::nats {
namespace {

void set_security(natsOptions* options, const Config& config) {
  if (config.tls) check(natsOptions_SetSecure(options, true), "TLS");
  if (!config.ca_file.empty()) {
    check(natsOptions_LoadCATrustedCertificates(options, config.ca_file.c_str()), config.ca_file);
  }
  if (!config.cert_file.empty()) {
    check(natsOptions_LoadCertificatesChain(options, config.cert_file.c_str(), config.key_file.c_str()),
          config.cert_file);
  }
  if (const auto& file = config.credentials_file; !file.empty()) {
    check(natsOptions_SetUserCredentialsFromFiles(options, file.c_str(), nullptr), file);
  }
  if (!config.user.empty()) {
    check(natsOptions_SetUserInfo(options, config.user.c_str(), config.password.c_str()), "user");
  }
}

}  // namespace

void check(natsStatus status, std::string_view what) {
  if (status == NATS_OK) return;
  natsStatus last = NATS_OK;
  const auto* detail = nats_GetLastError(&last);
  std::string_view reason = detail != nullptr && last == status ? detail : natsStatus_GetText(status);
  // It starts with a place in the client's source.
  if (const auto end = reason.find("): "); reason.starts_with('(') && end != std::string_view::npos) {
    reason.remove_prefix(end + 3);
  }
  throw std::runtime_error{fmt::format("{}: {}", what, printable(reason))};
}

std::string stream_name(Channel channel) {
  return channel == Channel::facts ? "REDCAUSE_FACTS" : "REDCAUSE_LOGS";
}

Connection::Connection(const Config& config, jsOptions* options) {
  Owned<natsOptions, natsOptions_Destroy> owned;
  check(natsOptions_Create(owned.out()), "NATS");
  auto* own = owned.get();
  std::vector<const char*> servers;
  servers.reserve(config.servers.size());
  for (const auto& server : config.servers) servers.push_back(server.c_str());
  const auto keep_quiet = [](natsConnection*, natsSubscription*, natsStatus, void*) {};
  for (const auto status :
       {natsOptions_SetServers(own, servers.data(), static_cast<int>(servers.size())),
        natsOptions_SetName(own, ("redcause " + config.name).c_str()), natsOptions_SetAllowReconnect(own, false),
        natsOptions_SetTimeout(own, patience), natsOptions_SetPingInterval(own, patience),
        natsOptions_SetWriteDeadline(own, 6 * patience), natsOptions_SetErrorHandler(own, keep_quiet, nullptr)}) {
    check(status, "NATS options");
  }
  set_security(own, config);
  check(natsConnection_Connect(m_connection.out(), own), "cannot connect to " + join(config.servers, " or "));
  check(natsConnection_JetStream(m_jetstream.out(), get(), options), "JetStream");
}

void Connection::check_open() const {
  if (natsConnection_IsClosed(get())) throw std::runtime_error{"lost the connection to NATS"};
}

std::string Connection::objection() const {
  const char* text = nullptr;
  natsConnection_GetLastError(get(), &text);
  return text == nullptr || *text == 0 ? "" : fmt::format(" ({})", printable(text));
}

}  // namespace redcause::nats
