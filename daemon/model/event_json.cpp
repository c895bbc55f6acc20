#include "model/event_json.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "base/json_size.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_field_bytes = 4096;
constexpr std::ptrdiff_t max_values = 200'000;
constexpr int max_count = 1000;
constexpr std::size_t max_reports = 10'000;
constexpr std::size_t max_job_list_bytes = std::size_t{1} << 20U;

enum class Type : std::uint8_t { commit, change, run, annotation, owners };
BOOST_DESCRIBE_ENUM(Type, commit, change, run, annotation, owners)

bool is_time(std::string_view field) {
  return field == "time" || field.ends_with("_at");
}

[[noreturn]] void refuse(std::string_view field, const json::value& value, std::string_view wanted) {
  auto text = json::serialize(value);
  // A secret that is cut short would no longer be recognised.
  text = text.size() > 80 ? fmt::format("{} bytes long", text.size()) : printable(text);
  throw InputError{fmt::format("\"{}\" is {}; expected {}", field, text, wanted)};
}

/// What is hidden goes first, since spaces may lie behind it.
std::string kept_text(std::string_view text) {
  return std::string{trim(printable(text, max_field_bytes))};
}

void read(std::string_view field, const json::value& value, std::string& to) {
  if (value.is_int64() || value.is_uint64()) {
    to = json::serialize(value);  // Forges give ids as numbers.
    return;
  }
  if (!value.is_string()) refuse(field, value, "a string");
  if (value.get_string().size() > max_field_bytes)
    refuse(field, value, fmt::format("at most {} bytes", max_field_bytes));
  to = kept_text(value.get_string());
}

void read(std::string_view field, const json::value& value, bool& to) {
  if (!value.is_bool()) refuse(field, value, "true or false");
  to = value.get_bool();
}

void read(std::string_view field, const json::value& value, std::int64_t& to) {
  if (is_time(field)) {
    const auto time = value.is_string() ? parse_time(value.get_string()) : std::nullopt;
    if (!time) refuse(field, value, "an RFC 3339 time with a zone, such as 2026-03-02T10:00:00Z");
    to = *time != 0 ? *time : 1;  // 0 would be "not given".
    return;
  }
  json::error_code error;
  to = value.to_number<std::int64_t>(error);
  if (value.is_string()) {
    const auto text = trim(value.get_string());
    if (std::from_chars(text.data(), text.data() + text.size(), to).ptr != text.data() + text.size()) to = 0;
  }
  if (to < 1) refuse(field, value, "a whole number from 1 up");
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read(std::string_view field, const json::value& value, Enum& to) {
  const auto found = value.is_string() ? enum_named<Enum>(trim(value.get_string())) : std::nullopt;
  if (!found) refuse(field, value, "one of " + enum_names<Enum>());
  to = *found;
}

void read(std::string_view field, const json::value& value, int& to) {
  if (!value.is_int64() || value.get_int64() < 0 || value.get_int64() > max_count) {
    refuse(field, value, fmt::format("a count of at most {}", max_count));
  }
  to = static_cast<int>(value.get_int64());
}

template <class Struct>
  requires boost::describe::has_describe_members<Struct>::value
void read(std::string_view field, const json::value& value, Struct& to);

template <class T>
void read(std::string_view field, const json::value& value, std::vector<T>& to) {
  if (!value.is_array()) refuse(field, value, std::is_same_v<T, std::string> ? "a list of strings" : "a list");
  for (const auto& item : value.get_array()) read(field, item, to.emplace_back());
}

template <class T>
void read(std::string_view field, const json::value& value, std::optional<T>& to) {
  read(field, value, to.emplace());
}

void read(std::string_view /*field*/, const json::value& /*value*/, std::optional<LogRef>& /*set_by_the_store*/) {}

/// Null and the empty string are how scripts say "not known".
bool is_given(const json::value& value) {
  return !value.is_null() && !(value.is_string() && value.get_string().empty());
}

const json::value* find(const json::object& object, std::string_view field) {
  for (const auto& [key, value] : object) {
    if (equal_caseless(key, field)) return value.is_null() ? nullptr : &value;
  }
  return nullptr;
}

void require(const json::object& object, std::string_view what, std::initializer_list<std::string_view> fields) {
  for (const auto field : fields) {
    const auto* value = find(object, field);
    if (value == nullptr || (value->is_string() && kept_text(value->get_string()).empty())) {
      throw InputError{fmt::format("{} needs \"{}\"", what, field)};
    }
  }
}

template <class Struct>
void read_members(const json::object& object, Struct& to) {
  for (const auto& [key, value] : object) {
    if (!is_given(value)) continue;
    for_each_member<Struct>([&, name = key, &field = value](auto member) {
      if (equal_caseless(name, member.name)) read(member.name, field, to.*member.pointer);
    });
  }
}

template <class Struct>
  requires boost::describe::has_describe_members<Struct>::value
void read(std::string_view field, const json::value& value, Struct& to) {
  if (!value.is_object()) refuse(field, value, "an object");
  read_members(value.get_object(), to);
}

template <class Struct>
Struct read_fact(const json::object& object, Trust sender) {
  Struct fact;
  read_members(object, fact);
  fact.source = std::min(fact.source, sender);
  if constexpr (requires { fact.files; }) {
    if (!is_trusted(sender) && pack(fact).size() > max_job_list_bytes) {
      throw InputError{fmt::format("a job's commit or change may have at most {} MiB", max_job_list_bytes >> 20U)};
    }
  }
  return fact;
}

/// A URL's user and password are secrets, and no link needs them.
void drop_credentials(std::string& url) {
  const auto scheme = url.find("://");
  if (scheme == std::string::npos) return;
  const auto at = url.rfind('@', url.find_first_of("/?#", scheme + 3));
  if (at != std::string::npos && at > scheme) url.erase(scheme + 3, at - scheme - 2);
}

std::vector<std::string> texts(const json::object& object, std::string_view field) {
  const auto* value = find(object, field);
  std::vector<std::string> result;
  if (value == nullptr) return result;
  const auto add = [&](const json::value& item) {
    if (!item.is_string()) refuse(field, item, "a string");
    result.emplace_back(item.get_string());
  };
  if (value->is_array() && field.starts_with("junit")) {
    if (value->get_array().size() > max_reports) refuse(field, *value, fmt::format("at most {} reports", max_reports));
    for (const auto& item : value->get_array()) add(item);
  } else {
    add(*value);
  }
  return result;
}

Event read_run(const json::object& object, Trust sender) {
  require(object, "a run", {"repo", "id", "job", "commit"});
  auto run = read_fact<Run>(object, sender);
  drop_credentials(run.url);
  if (!is_trusted(run.source)) run.aliases.clear();
  if (run.experiments && pack(*run.experiments).size() > max_job_list_bytes) {
    throw InputError{fmt::format("a run's experiments may have at most {} MiB", max_job_list_bytes >> 20U)};
  }
  Event event{.fact = std::move(run), .junit = texts(object, "junit"), .junit_files = texts(object, "junit_file")};
  for (auto& log : texts(object, "log")) event.log = std::move(log);
  for (auto& path : texts(object, "log_file")) event.log_file = std::move(path);
  if (event.log && !event.log_file.empty()) throw InputError{R"(a run takes "log" or "log_file", not both)"};
  return event;
}

Ruling read_ruling(const json::object& object, Trust sender) {
  require(object, "an annotation", {"repo", "id", "kind", "by", "why", "time"});
  auto ruling = read_fact<Ruling>(object, sender);
  drop_credentials(ruling.url);
  const auto what = fmt::format("an annotation of kind {}", name_of(ruling.kind));
  if (ruling.kind == RulingKind::overrule) {
    require(object, what, {"run", "verdict"});
  } else if (ruling.kind == RulingKind::unstable) {
    require(object, what, {"job", "expires_at"});
  } else if (ruling.kind == RulingKind::quarantine) {
    require(object, what, {"test", "expires_at"});
  } else if (ruling.kind == RulingKind::fixed) {
    require(object, what, {"test"});
  } else {
    require(object, what, {"signature", ruling.kind == RulingKind::culprit ? "commit" : "expires_at"});
    const auto signature = from_hex(ruling.signature);
    if (!signature) refuse("signature", *find(object, "signature"), "16 hexadecimal digits");
    ruling.signature = to_hex(*signature);
  }
  return ruling;
}

OwnersFile read_owners(json::object object, Trust sender) {
  require(object, "an owners event", {"repo", "forge", "time"});
  auto text = join(texts(object, "text"), "");
  if (text.size() > max_owners_bytes)
    throw InputError{fmt::format("a CODEOWNERS file may have at most {} MiB", max_owners_bytes >> 20U)};
  // Any other field is one short line.
  for (auto& member : object) {
    if (equal_caseless(member.key(), "text")) member.value() = nullptr;
  }
  auto file = read_fact<OwnersFile>(object, sender);
  file.text = std::move(text);
  if (file.path.empty() && !file.text.empty()) file.path = "CODEOWNERS";
  return file;
}

}  // namespace

Event parse_event(std::string_view text, Trust sender) {
  if (has_more_than(text, ',', max_values - 1))
    throw InputError{fmt::format("an event may hold at most {} values", max_values)};
  json::monotonic_resource memory{text.size() + 2048};
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // Logs are bytes.
  json::error_code error;
  const auto value = json::parse(without_bom(text), error, &memory, options);
  if (error)
    throw InputError{fmt::format("not valid JSON ({}); each event is one object on one line", error.message())};
  if (!value.is_object()) throw InputError{"expected one JSON object for each line"};
  const auto& object = value.get_object();
  require(object, "an event", {"type"});
  Type type{};
  read("type", *find(object, "type"), type);
  switch (type) {
    case Type::commit:
      require(object, "a commit", {"repo", "branch", "sha", "time"});
      return {read_fact<Commit>(object, sender)};
    case Type::change:
      require(object, "a change", {"repo", "pr", "head", "time"});
      return {read_fact<Change>(object, sender)};
    case Type::run: return read_run(object, sender);
    case Type::owners: return {read_owners(object, sender)};
    case Type::annotation: break;
  }
  return {read_ruling(object, sender)};
}

json::object event_json(const Fact& fact) {
  json::value fields;
  std::visit([&](const auto& one) { encode(one, fields); }, fact);
  json::object object;
  object["type"] = name_of(static_cast<Type>(fact.index()));
  for (const auto& [key, value] : fields.get_object()) {
    if (key != "log" && key != "junit") object[key] = is_time(key) ? json::value(rfc3339(value.as_int64())) : value;
  }
  if (const auto* ruling = std::get_if<Ruling>(&fact)) object["kind"] = name_of(ruling->kind);
  if (const auto* file = std::get_if<OwnersFile>(&fact)) object["forge"] = name_of(file->forge);
  return object;
}

}  // namespace redcause
