#include "support/daemon.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "store/open.hpp"
#include "store/stream.hpp"

namespace redcause::test {
namespace {

namespace json = boost::json;

std::string at(int hours, int minutes = 0) {
  return rfc3339(parse_time("2026-03-02T00:00:00Z").value() + hours * hour + minutes * minute);
}

std::string line(json::object event, const json::object& fields) {
  event["repo"] = "acme/app";
  for (const auto& [key, value] : fields) event[key] = value;
  return json::serialize(event) + '\n';
}

json::object run(const std::string& log, int hours) {
  return {{"type", "run"},
          {"job", "test"},
          {"started_at", at(hours, 10)},
          {"finished_at", at(hours, 30)},
          {"conclusion", log.empty() ? "success" : "failure"},
          {"log", log.empty() ? "all is well\n" : log}};
}

}  // namespace

std::string commit(int number, const json::object& fields) {
  return line({{"type", "commit"},
               {"branch", "main"},
               {"sha", fmt::format("c{}", number)},
               {"parent", number > 1 ? fmt::format("c{}", number - 1) : ""},
               {"time", at(number)}},
              fields);
}

std::string change(int pr, const json::object& fields) {
  return line({{"type", "change"},
               {"pr", pr},
               {"head", fmt::format("h{}", pr)},
               {"time", at(0)},
               {"author", fmt::format("user{}", pr)}},
              fields);
}

std::string trunk_run(int number, const std::string& log, const json::object& fields) {
  auto event = run(log, number);
  event.insert({{"id", fmt::format("t{}", number)}, {"commit", fmt::format("c{}", number)}, {"branch", "main"}});
  return line(std::move(event), fields);
}

std::string pull_run(int pr, int base, const std::string& log, const json::object& fields) {
  auto event = run(log, base);
  event.insert({{"id", fmt::format("p{}", pr)},
                {"commit", fmt::format("h{}", pr)},
                {"pr", pr},
                {"base", fmt::format("c{}", base)}});
  return line(std::move(event), fields);
}

std::string failed_test(const std::string& name, const std::string& message) {
  return fmt::format("FAILED tests/test_io.py::{} - {}\n", name, message);
}

json::value Daemon::Answer::json() const {
  return json::parse(body);
}

Daemon::Daemon(const Sandbox& box, const std::string& flags)
    : m_box{box},
      m_process{box.start("mkdir -p logs; exec redcause serve --db store.db --socket api.sock --watch logs " + flags)} {
  if (!eventually([&] { return has(m_process.err(), "redcause: "); }) || get("/v1/repos").status != 200) {
    throw std::runtime_error{"the daemon did not start: " + m_process.err()};
  }
}

Daemon::Answer Daemon::get(const std::string& target, const std::string& flags) const {
  const auto out =
      m_box
          .run(fmt::format("curl -s -m 50 -w '%{{http_code}}' --unix-socket api.sock {} 'http://localhost{}'", flags,
                           target))
          .out;
  const auto body = out.size() - std::min<std::size_t>(out.size(), 3);
  return {std::stoi(out.substr(body)), out.substr(0, body)};
}

Daemon::Answer Daemon::post(const std::string& target, std::string_view body) const {
  m_box.write("request.body", body);
  return get(target, "--data-binary @request.body");
}

std::vector<json::value> Daemon::published(const std::string& type) const {
  if (!m_stream) {
    m_stream.emplace(m_box / "",
                     "exec curl -sN -H 'Last-Event-ID: 0' --unix-socket api.sock http://localhost/v1/stream");
  }
  const auto last = last_stream_id(*open_for_reading(m_box / "store.db"));
  std::string text;
  eventually([&] {
    text = m_stream->out();
    return text.ends_with("\n\n") && (last == 0 || has(text, fmt::format("id: {}\n", last)));
  });
  std::vector<json::value> events;
  std::string_view previous;
  for (const auto each : split(text, "\n")) {
    if (previous == "event: " + type) events.push_back(json::parse(each.substr(each.find(' '))));
    previous = each;
  }
  return events;
}

json::value Daemon::verdict_of(const std::string& run) const {
  Answer answer;
  const bool judged = eventually([&] {
    answer = get("/v1/run?id=" + run);
    return answer.status == 200 && !answer.json().at("verdict").is_null();
  });
  if (!judged) throw std::runtime_error{fmt::format("{} got no verdict: {}\n{}", run, answer.body, m_process.err())};
  return answer.json();
}

}  // namespace redcause::test
