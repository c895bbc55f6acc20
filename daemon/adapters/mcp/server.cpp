#include "adapters/mcp/server.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <stdexcept>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/cli/terminal.hpp"
#include "base/text.hpp"

namespace redcause::mcp {
namespace {

namespace json = boost::json;

constexpr std::size_t max_message_bytes = 1U << 20U;

/// In the current revision of MCP, each request names the revision. The older one agrees on it in a handshake.
constexpr std::string_view current_revision = "2026-07-28";
constexpr std::string_view handshake_revision = "2025-11-25";
constexpr std::string_view revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";

constexpr int parse_error = -32700;
constexpr int invalid_request = -32600;
constexpr int unknown_method = -32601;
constexpr int invalid_params = -32602;
constexpr int unsupported_revision = -32022;

struct RpcError : std::runtime_error {
  RpcError(int number, const std::string& message, json::object details = {})
      : std::runtime_error{message}, code{number}, data(std::move(details)) {}
  int code;
  json::object data;
};

json::array revisions() {
  return {current_revision, handshake_revision};
}

json::object object_in(const json::object& parent, std::string_view name) {
  const auto* value = parent.if_contains(name);
  if (value == nullptr || value->is_null()) return {};
  if (!value->is_object()) throw RpcError{invalid_params, fmt::format(R"("{}" must be an object)", name)};
  return value->get_object();
}

std::string_view string_in(const json::object& parent, std::string_view name, int code = invalid_params) {
  const auto* value = parent.if_contains(name);
  if (value == nullptr || !value->is_string()) throw RpcError{code, fmt::format(R"("{}" must be a string)", name)};
  return value->get_string();
}

void check_revision(const json::object& meta) {
  const auto requested = string_in(meta, revision_key);
  if (requested != current_revision && requested != handshake_revision) {
    throw RpcError{unsupported_revision, "this revision of the protocol is not supported",
                   json::object{{"supported", revisions()}, {"requested", printable(requested, 80)}}};
  }
  if (!meta.contains(capabilities_key))
    throw RpcError{invalid_params, fmt::format(R"("_meta" lacks "{}")", capabilities_key)};
}

/// Keeps one byte more than a message may have, and skips the rest of the line.
std::optional<std::string> read_line() {
  std::string line;
  for (int c = std::getchar(); c != '\n'; c = std::getchar()) {
    if (c == EOF) return line.empty() ? std::nullopt : std::optional{line};
    if (line.size() <= max_message_bytes) line += static_cast<char>(c);
  }
  return line;
}

json::object parse_message(std::string_view line) {
  if (line.size() > max_message_bytes) throw RpcError{invalid_request, "a message may have at most 1 MiB"};
  json::error_code error;
  auto message = json::parse(without_bom(line), error);
  if (error) throw RpcError{parse_error, "the message is not JSON: " + error.message()};
  if (!message.is_object()) throw RpcError{invalid_request, "a message must be one JSON object"};
  return std::move(message.get_object());
}

class Session {
public:
  Session(const std::vector<Tool>& tools, std::string_view program_version)
      : m_tools{tools}, m_identity{{"name", "redcause"}, {"version", program_version}} {}

  /// Notifications and responses get no reply.
  std::optional<json::object> reply_to(std::string_view line) {
    json::object reply{{"jsonrpc", "2.0"}, {"id", nullptr}};
    try {
      const auto message = parse_message(line);
      const auto* id = message.if_contains("id");
      if (message.contains("method") ? id == nullptr : message.contains("result") || message.contains("error"))
        return std::nullopt;
      if (id == nullptr || !(id->is_string() || id->is_int64() || id->is_uint64()))
        throw RpcError{invalid_request, R"("id" must be a string or a whole number)"};
      reply["id"] = *id;
      if (string_in(message, "jsonrpc", invalid_request) != "2.0")
        throw RpcError{invalid_request, R"("jsonrpc" must be "2.0")"};
      auto result = result_of(string_in(message, "method", invalid_request), object_in(message, "params"));
      reply["result"] = std::move(result);
    } catch (const RpcError& error) {
      json::object body{{"code", error.code}, {"message", error.what()}};
      if (!error.data.empty()) body["data"] = error.data;
      reply["error"] = std::move(body);
    }
    return reply;
  }

private:
  json::object result_of(std::string_view method, const json::object& params) {
    json::object result;
    const auto meta = object_in(params, "_meta");
    const bool is_discovery = method == "server/discover";
    if (method == "initialize") {
      m_initialized = true;
      result["protocolVersion"] = handshake_revision;
      result["capabilities"].emplace_object()["tools"].emplace_object();
      result["serverInfo"] = m_identity;
      return result;
    }
    if (!is_discovery && method != "ping" && method != "tools/list" && method != "tools/call")
      throw RpcError{unknown_method, fmt::format(R"(there is no method "{}")", printable(method, 80))};
    const bool is_current = meta.contains(revision_key) || is_discovery || (!m_initialized && method != "ping");
    if (is_current) check_revision(meta);

    if (is_discovery) {
      result["supportedVersions"] = revisions();
      result["capabilities"].emplace_object()["tools"].emplace_object();
    } else if (method == "tools/list") {
      auto& listed = result["tools"].emplace_array();
      for (const auto& tool : m_tools) listed.emplace_back(tool.listing());
    } else if (method == "tools/call") {
      result = tool_named(string_in(params, "name")).call(object_in(params, "arguments"));
    }
    if (!is_current) return result;
    result["resultType"] = "complete";
    result["_meta"].emplace_object()["io.modelcontextprotocol/serverInfo"] = m_identity;
    if (is_discovery || method == "tools/list") {
      result["ttlMs"] = 3'600'000;
      result["cacheScope"] = "private";
    }
    return result;
  }

  [[nodiscard]] const Tool& tool_named(std::string_view name) const {
    const auto tool = std::ranges::find(m_tools, name, &Tool::name);
    if (tool == m_tools.end())
      throw RpcError{invalid_params, fmt::format(R"(there is no tool "{}")", printable(name, 80))};
    return *tool;
  }

  const std::vector<Tool>& m_tools;
  json::object m_identity;
  bool m_initialized = false;
};

}  // namespace

void serve(const std::vector<Tool>& tools, std::string_view program_version) {
  Session session{tools, program_version};
  while (const auto line = read_line()) {
    if (line->size() <= max_message_bytes && trim(*line).empty()) continue;
    if (const auto reply = session.reply_to(*line)) {
      print(json::serialize(*reply) + '\n');
      flush_output();
    }
  }
}

}  // namespace redcause::mcp
