#include <set>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "service/api/routes.hpp"
#include "support/catch.hpp"
#include "support/daemon.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

/// The part of JSON Schema that the document uses. It is stricter in one way: every member must be described.
class Checker {
public:
  explicit Checker(const json::value& document) : m_document{document} {}

  /// What is wrong, or nothing.
  [[nodiscard]] std::string check(const json::value& schema, const json::value& value) const {
    Members described;
    auto error = check(schema.as_object(), value, described);
    if (!error.empty() || described.empty()) return error;
    for (const auto& member : value.as_object()) {
      if (!described.contains(member.key())) return fmt::format(".{} is not described", member.key_c_str());
    }
    return {};
  }

private:
  using Members = std::set<std::string>;

  static bool has_type(const json::value& value, const json::value& type) {
    return type == (value.is_null()     ? "null"
                    : value.is_bool()   ? "boolean"
                    : value.is_string() ? "string"
                    : value.is_array()  ? "array"
                    : value.is_object() ? "object"
                                        : "number") ||
           (type == "integer" && (value.is_int64() || value.is_uint64()));
  }

  static json::array list(const json::object& schema, std::string_view key) {
    const auto* found = schema.if_contains(key);
    return found == nullptr ? json::array{} : found->is_array() ? found->get_array() : json::array(1, *found);
  }

  std::string check(const json::object& schema, const json::value& value, Members& described) const {
    auto parts = list(schema, "allOf");
    if (const auto* name = schema.if_contains("$ref"))
      parts.push_back(m_document.at_pointer(name->as_string().subview(1)));
    std::string error;
    for (const auto& part : parts) error += check(part.as_object(), value, described);
    std::string refusals;
    for (const auto& choice : list(schema, schema.contains("oneOf") ? "oneOf" : "anyOf")) {
      auto trial = described;
      const auto refusal = check(choice.as_object(), value, trial);
      refusals += refusal;
      if (!refusal.empty()) continue;
      refusals.clear();
      described = trial;
      break;
    }
    const auto types = list(schema, "type");
    if ((!types.empty() && std::ranges::none_of(types, [&](const auto& type) { return has_type(value, type); })) ||
        (schema.contains("enum") && std::ranges::count(list(schema, "enum"), value) == 0)) {
      return fmt::format(" is {};", printable(json::serialize(value), 80));
    }
    if (value.is_array() && schema.contains("items")) {
      for (const auto& item : value.get_array()) error += check(schema.at("items"), item);
    }
    return error + refusals + (value.is_object() ? check_members(schema, value.get_object(), described) : "");
  }

  std::string check_members(const json::object& schema, const json::object& object, Members& described) const {
    std::string error;
    for (const auto& name : list(schema, "required")) {
      if (!object.contains(name.as_string())) error += fmt::format(".{} is missing;", name.as_string().c_str());
    }
    const auto* properties = schema.if_contains("properties");
    for (const auto& member : object) {
      const auto* own = properties != nullptr ? properties->as_object().if_contains(member.key()) : nullptr;
      if (own == nullptr) own = schema.if_contains("additionalProperties");
      if (own == nullptr) continue;
      described.insert(member.key());
      if (const auto wrong = check(*own, member.value()); !wrong.empty())
        error += fmt::format(".{}{}", member.key_c_str(), wrong);
    }
    return error;
  }

  const json::value& m_document;
};

/// PR 1 has an upstream failure that is fixed since, a flake that passed on a retry, and a job that is running.
std::string history() {
  return commit(1) + commit(2, {{"pr", 9}}) + commit(3) + trunk_run(1, "") + trunk_run(2, failed_test("test_old")) +
         trunk_run(3, "", {{"log", "test_a (a.B) ... ok (5s)\n"}}) + change(1, {{"files", json::array{"README"}}}) +
         pull_run(1, 2, failed_test("test_old")) +
         pull_run(1, 2, failed_test("test_luck"),
                  {{"id", "f1"}, {"job", "e2e"}, {"finished_at", rfc3339(now() - hour)}}) +
         pull_run(1, 2, "", {{"id", "f2"}, {"job", "e2e"}, {"attempt", 2}}) +
         pull_run(3, 1, "something odd\n", {{"finished_at", rfc3339(now() - hour)}}) +
         pull_run(1, 2, "", {{"id", "d"}, {"job", "docs"}, {"conclusion", nullptr}});
}

constexpr auto ruling =
    R"({"type":"annotation","repo":"acme/app","id":"r","kind":"overrule","run":"p1","verdict":"flaky","by":"me","why":"seen","time":"2026-03-03T00:00:00Z"})";

/// A good request for each operation that needs more than `repo` and `pr`. Its `path` is not used.
HttpRequest example_for(const std::string& operation) {
  const std::map<std::string, HttpRequest> examples{
      {"postEvents", {.body = commit(4)}},
      {"postLog",
       {.query = {{"event", pull_run(2, 2, "x", {{"log", nullptr}})}, {"part", "a"}, {"done", "1"}},
        .body = failed_test("test_old")}},
      {"getOutbox", {.query = {{"channel", "facts"}, {"right", "job"}}}},
      {"postSent", {.body = R"([{"id": 1, "checksum": 1}])"}},
      {"postInbox", {.query = {{"channel", "facts"}}, .body = "{}\n"}},
      {"postLinkReport", {.body = "{}"}},
      {"getRun", {.query = {{"id", "p1"}}}},
      {"getFlake", {.query = {{"test", "tests/test_io.py::test_luck"}}}},
      {"getEvidence", {.query = {{"id", "p1"}}}},
      {"getStrip", {.query = {{"id", "p1"}}}},
      {"getLines", {.query = {{"id", "p1"}}}},
      {"getTiming", {.query = {{"id", "t3"}}}},
      {"getCommit", {.query = {{"sha", "c2"}}}},
      {"getBaseline", {.query = {{"job", "test"}}}},
      {"searchLogs", {.query = {{"regex", "test_old"}}}},
      {"postRuling", {.body = ruling}},
      {"previewRuling", {.query = {{"event", ruling}}}},
  };
  auto request = examples.contains(operation) ? examples.at(operation) : HttpRequest{};
  request.query.insert({{"repo", "acme/app"}, {"pr", "1"}});
  return request;
}

TEST_CASE("The OpenAPI document has every route and no other, and describes real answers") {
  const Sandbox box;
  box.write("hub.toml", "fleet.role = 'hub'");
  const Daemon daemon{box, "--config hub.toml"};
  const auto document = daemon.get("/openapi.json").json();
  const Checker checker{document};
  const auto schema = [](const std::string& name) { return json::value{{"$ref", "#/components/schemas/" + name}}; };
  const auto events = history() + ruling;
  for (const auto line : split(events, "\n")) {
    auto event = json::parse(line).as_object();
    if (event.contains("conclusion") && event.at("conclusion").is_null()) event.erase("conclusion");
    CHECK(checker.check(schema("Event"), event).empty());
  }
  REQUIRE(daemon.post("/v1/events", events).status == 200);

  const auto signature = daemon.get("/v1/windows").json().at_pointer("/windows/0/signature");
  std::set<std::string> served{"get /v1/stream"};
  for (const auto& route : routes()) served.insert(fmt::format("{} {}", lower(route.method), route.path));
  std::set<std::string> described;
  for (const auto& path : document.at("paths").as_object()) {
    for (const auto& method : path.value().as_object()) {
      const auto name = *described.insert(fmt::format("{} {}", method.key_c_str(), path.key_c_str())).first;
      if (name == "get /v1/stream") continue;
      auto request = example_for(method.value().at("operationId").as_string().c_str());
      request.path = path.key();
      request.query["signature"] = signature.as_string();
      box.write("body", request.body);
      // A hub is healthy only just after its link has said that it is up to date.
      if (name == "get /healthz") daemon.post("/v1/fleet/inbox?channel=facts", "{\"caught_up\": true}\n");
      const auto answer =
          daemon.get(request.target(), method.key() == "get" ? "-D headers" : "-D headers --data-binary @body");
      CAPTURE(name, answer.body);
      REQUIRE(answer.status == 200);
      const auto& content = *method.value().at_pointer("/responses/200/content").as_object().begin();
      CHECK_THAT(read_file(box / "headers"), holds(std::string{"Content-Type: "} + content.key_c_str()));
      if (content.key() == "application/json")
        CHECK_THAT(checker.check(content.value().at("schema"), answer.json()), Catch::Matchers::Equals(""));
    }
  }
  CHECK(described == served);

  CHECK(checker.check(schema("Problem"), daemon.get("/v1/pr").json()).empty());
  CHECK(checker.check(schema("Verdict"), daemon.published("verdict").at(0)).empty());
  auto gate = daemon.get("/v1/pr?repo=acme/app&pr=1").json().at("gate");
  gate.as_object()["extra"] = 1;
  CHECK(checker.check(schema("Gate"), gate) == ".extra is not described");
  gate.as_object()["pass"] = "yes";
  CHECK(checker.check(schema("Gate"), gate) == R"(.pass is "yes";)");
}

}  // namespace
}  // namespace redcause::test
