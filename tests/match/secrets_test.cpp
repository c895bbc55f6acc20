#include <algorithm>

#include "base/random_tokens.hpp"
#include "base/text.hpp"
#include "match/scanned.hpp"
#include "scan/match/builtin.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace redcause::test {
namespace {

/// Lines in which the text between « and » is secret. The marks also keep secret scanners from reporting this file.
const std::vector<std::string> leaks{
    "using ghp_«exampleexampleexample0000» and ghs_«exampleexampleexample1111»",
    "github_pat_«11EXAMPLE0_exampleexampleexample»",
    "glpat-«exampleexampleexample»",
    "posting to https://hooks.slack.com/services/«T0000000/B0000000/exampleexample»",
    "key AKIA«EXAMPLEEXAMPLE00» in use",
    "got eyJ«leGFtcGxlIjox.eyJleGFtcGxlIjoy.c2lnbmF0dXJl»",
    "fatal: unable to access 'https://bot:«opensesame»@example.org/app.git/': 403",
    "postgres://app:«p%40ss:word»@db/app redis://:«opensesame»@[::1]",
    "GET https://example.org/a?page=2&access_token=«opensesame»&b=1",
    "> Authorization: Bearer «opensesame»",
    "curl -H 'authorization: basic «Ym90Om9wZW5zZXNhbWU=»' -H \"PRIVATE-TOKEN: «opensesame»\"",
    "< Set-Cookie: «session=opensesame; Path=/»",
    "+ export DEPLOY_TOKEN=«opensesame» DB_PASSWORD='«open sesame»'",
    "2026-01-02T03:04:05.1234567Z   NPM_TOKEN: «opensesameopensesame»",
    "[INFO] deploy --password «opensesame» --yes",
    "progress\rAPI_KEY=«opensesame»\rdone",
    R"("key": "-----BEGIN PRIVATE KEY-----«\nZXhhbXBsZWV4YW1wbGU=\n»-----END PRIVATE KEY-----")",
    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
    "-----BEGIN RSA PRIVATE KEY-----«»\nProc-Type: 4,ENCRYPTED\n\n«ZXhhbXBsZWV4YW1wbGVleGFtcGxl»\n«ZXhhbQ==»\n"
    "-----END RSA PRIVATE KEY-----\nDone",
    "SSH_PRIVATE_KEY=-----BEGIN RSA PRIVATE KEY-----«»\r«ZXhhbXBsZWV4YW1wbGVleGFtcGxl»\r-----END RSA PRIVATE KEY-----",
    "PASSPHRASE=«correct horse battery»",
    "db.example.org:5432:app:bot:«opensesame»",
    "*:*:*:bot:«opensesame»",
    "+ echo db:7000:app:bot:«opensesame» >> /root/.pgpass",
    "Using token «00112233445566778899aabbccddeeff»",
    "logging in with password '«hunter2000»'",
    "+ docker  login  -u  bot  -p  «opensesame»  example.org",
    "+ curl  --user  bot:«opensesame»  https://example.org/",
    "+ rabbitmqctl  add_user  bot  «opensesame»",
    "echo  «opensesame»  |  docker login --password-stdin",
    "machine  example.org  login  bot  password  «opensesame»",
    "host=db password=«opensesame» dbname=app",
    "12:00:01 -----BEGIN OPENSSH PRIVATE KEY-----«»\r\n12:00:01 «ZXhhbXBsZWV4YW1wbGVleGFtcGxl»\r\n"
    "12:00:01 -----END OPENSSH PRIVATE KEY-----",
};

std::string with_secrets(std::string_view leak, const std::function<std::string(std::string_view)>& shown_as) {
  constexpr std::string_view open = "«";
  constexpr std::string_view close = "»";
  std::string text;
  while (has(leak, open)) {
    const auto start = leak.find(open) + open.size();
    const auto end = leak.find(close);
    text.append(leak.substr(0, start - open.size())).append(shown_as(leak.substr(start, end - start)));
    leak.remove_prefix(end + close.size());
  }
  return text.append(leak) + '\n';
}

std::string printed(std::string_view leak) {
  return with_secrets(leak, [](std::string_view secret) { return std::string{secret}; });
}

std::string redacted(std::string_view leak) {
  return with_secrets(leak, [](std::string_view secret) { return std::string(secret.size(), '*'); });
}

TEST_CASE("secrets are overwritten in place, wherever the reads are cut") {
  Matcher matcher{load_patterns({.builtin = GENERATE(true, false)})};
  for (const auto& leak : leaks) {
    CHECK(Scanned{matcher, printed(leak)}.stored == redacted(leak));
    CHECK(Scanned{matcher, printed(leak), [] { return 1; }}.stored == redacted(leak));
    const auto in_colour = with_secrets(leak, [](std::string_view secret) {
      return "\x1B[1m" + std::string{secret}.insert(secret.size() / 2, "\x1B[0m");
    });
    CHECK(Scanned{matcher, in_colour}.stored == redacted(leak));
  }
}

TEST_CASE("a stored log scans as the original did, and is not changed again") {
  auto library = load_library({});
  library.add({"stars.toml", "[[pattern]]\nid = 'stars'\nregex = 'Bearer \\*{8}'"});
  Matcher matcher{std::make_shared<PatternSet>(library.patterns)};
  std::string log;
  for (const auto& leak : leaks) log += printed(leak) + "main.c:1:2: \x1B[31merror:\x1B[0m oops\n";
  for (const auto& sample : library.samples) log += sample.log + '\n';
  const Scanned first{matcher, log};
  const Scanned second{matcher, first.stored};
  CHECK(first.lines == std::ranges::count(log, '\n'));
  CHECK(second.lines == first.lines);
  CHECK((second.stored == first.stored));
  CHECK(second.matches == first.matches);
  CHECK_THAT(join(first.matches, "\n"), holds("stars > Authorization: Bearer **********"));
}

TEST_CASE("text that only resembles a secret is left alone") {
  Matcher matcher{load_patterns({})};
  const std::string log =
      "GET https://example.org:8443/@scope/app\n"
      "git@example.org:app.git\n"
      "Fetched fix/auth 00112233445566778899aabbccddeeff00112233\n"
      "error: DEPLOY_TOKEN: unbound variable\n"
      "export DEPLOY_TOKEN=$FROM_VAULT\n"
      "error: --password requires an argument\n"
      "-----BEGIN CERTIFICATE-----\nZXhhbXBsZWV4YW1wbGVleGFtcGxl\n";
  CHECK(Scanned{matcher, log}.stored == log);
}

TEST_CASE("tests whose names differ only in a secret keep different names") {
  Matcher matcher{load_patterns({})};
  const std::string line = GENERATE("FAILED tests/test_db.py::test_login[password=«SECRET»] - OSError",
                                    "--- FAIL: TestLogin/password=«SECRET» (0.00s)", "  ● rejects password=«SECRET»");
  const auto stored_with = [&](const char* secret) {
    return Scanned{matcher, with_secrets(line, [&](std::string_view) { return secret; })}.stored;
  };
  const auto first = stored_with("hunter2000");
  CHECK_FALSE(has(first, "hunter"));
  CHECK(first != stored_with("hunter2001"));
  CHECK(Scanned{matcher, first}.stored == first);
}

TEST_CASE("random tokens are hidden from text that leaves the host, and hashes and names are not") {
  for (const auto* leak :
       {"got «Zq7xK9wJ3vQz8LpXn2Rk5TbW» back", "«Zq7xK9/wJ3vQz8LpXn2Rk+5TbW7yHc4MfG9sJd»==",
        "https://example.org/hooks/«k3x9q7zj2w8v5xq1z6kj4n0p»/events", "deploy_«3f786850e387550fdab836ed7e6dc881»"}) {
    CHECK(without_random_tokens(printed(leak)) == redacted(leak));
  }
  for (const std::string kept :
       {"HEAD is now at 3f786850e387550fdab836ed7e6dc881de23001b",
        "sha256:87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7",
        "78924453-3ea4-4aa8-acbf-8ff434a1b2c3", "test_conv2d_NHWC_f16xf32_3x3s2p1", "TestX509v3CRLv2SHA256withRSA2048",
        "Http2FrameCodecBuilderTest.shouldUseTLSv13", "_ZNSt3__16vectorIiNS_9allocatorIiEEE9push_backEOi",
        "build/x86_64-linux-gnu/Qt5/gfx/v8/libQt5WebKit"}) {
    CHECK(without_random_tokens(kept) == kept);
  }
}

TEST_CASE("a word that may be a commit's hash or a token is cut short in code, and kept in links") {
  const std::string hash = "3f786850e387550fdab836ed7e6dc881de23001b";
  CHECK(with_hex_tokens_cut("Client('" + hash + "')") == "Client('3f786850e387…')");
  CHECK(with_hex_tokens_cut("token does not exist [sha: " + hash + "]") == "token does not exist [sha: 3f786850e387…]");
  CHECK(with_hex_tokens_cut("Client('" + hash.substr(0, 38) + "…") == "Client('3f786850e387…");
  for (const auto& kept : {"token " + hash + hash.substr(0, 24), "token " + std::string(40, '1'), "failed at " + hash,
                           "no token\n" + hash, "commit='" + hash + "'", std::string{"token face…"}})
    CHECK(with_hex_tokens_cut(kept) == kept);
  const auto link = " [log](https://example.org/?id=" + hash + ")\n";
  CHECK(with_hex_tokens_cut_in_code("`` ` =" + hash + " ``" + link + "```\n`=" + hash + "\n```" + link) ==
        "`` ` =3f786850e387… ``" + link + "```\n`=3f786850e387…\n```" + link);
}

TEST_CASE("cutting an overlong line leaves no part of a secret") {
  Matcher matcher{load_patterns({})};
  const auto leak = printed(" ghp_«exampleexampleexample0000»");
  for (std::size_t shift = 0; shift < leak.size(); shift += 7) {
    std::string log(shift, ' ');
    while (log.size() < 2 * LineAssembler::max_line) log += leak.substr(0, leak.size() - 1);
    CHECK_FALSE(has(Scanned{matcher, log}.stored, "exam"));
  }
}

TEST_CASE("scan shows no secret in a failure or around it") {
  const Sandbox sandbox;
  sandbox.write("job.log", printed("+ export DEPLOY_TOKEN=«opensesame»\n"
                                   "main.c:1:2: error: cannot fetch https://bot:«opensesame»@example.org/a.h"));
  for (const auto* command : {"redcause scan job.log", "redcause scan --json job.log"}) {
    const auto out = sandbox.run(command).out;
    CHECK_THAT(out, holds("https://bot:**********@example.org") && holds("DEPLOY_TOKEN=**********"));
    CHECK_FALSE(has(out, "sesame"));
  }
}

}  // namespace
}  // namespace redcause::test
